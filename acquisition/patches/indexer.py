"""Adding what a patch fetched to its capture's files and index."""

import logging
import shutil

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.captures.sign_ins import follow_outcome
from acquisition.index.error_pages import is_named_as_file, is_page
from acquisition.index.loader import holds_renderings, resource_from
from acquisition.models import Capture, Patch, Repair, Resource
from acquisition.repairs import memory
from acquisition.repairs.ending import conclude
from acquisition.signals import capture_patched
from acquisition.warc_files import register_file
from acquisition.worker.capture_thread import fault_message
from collection.timeline import note
from core.web.pieces import moment
from crawler.index import Entry, read_index
from crawler.patching import Wanted
from crawler.shortages import raise_if_shortage

MAX_REDIRECTS = 10

log = logging.getLogger(__name__)


def index_waiting() -> None:
    for patch in Patch.objects.filter(state=Patch.State.INDEXING).select_related("capture"):
        try:
            _end(patch, patch.message)
        except (OSError, ValueError) as error:  # damaged files must not hold up other patches
            raise_if_shortage(error)
            log.exception("%s could not be indexed", patch)
            _end(patch, fault_message(error))


@transaction.atomic
def _end(patch: Patch, problem: str) -> None:
    """End a patch in one transaction, which it is small enough for. Of two processes that try, one finds it done."""
    capture = Capture.objects.select_for_update().get(pk=patch.capture_id)
    repair = Repair.objects.filter(patch=Patch.objects.select_for_update().get(pk=patch.pk)).first()
    if repair and repair.is_discarded:
        problem = repair.why_off
    if capture.state != Capture.State.FINISHED:
        problem = _("The capture was deleted meanwhile.")
    entries = [] if problem else list(read_index(patch.folder))
    state = Patch.State.FAILED if problem else Patch.State.FINISHED
    waiting = Patch.objects.filter(pk=patch.pk, state=Patch.State.INDEXING)
    if not waiting.update(state=state, finished_at=timezone.now(), lease_until=None):
        return
    summary = conclude(repair, is_kept=not problem) if repair else _summary(patch, entries)
    message = problem or summary
    Patch.objects.filter(pk=patch.pk).update(message=message)
    files = {name: register_file(capture, patch.folder / name) for name in sorted({e.filename for e in entries})}
    Resource.objects.bulk_create((resource_from(entry, capture.pk, files[entry.filename]) for entry in entries), 500)
    Capture.objects.filter(pk=capture.pk).update(
        url_count=F("url_count") + len(entries), byte_count=F("byte_count") + sum(entry.size for entry in entries)
    )
    if entries and holds_renderings(patch.folder):
        Capture.objects.filter(pk=capture.pk).update(has_renderings=True)
    text = _("The patch of the capture of %s failed.") if problem else _("The capture of %s was patched.")
    note([capture.site_id], patch.requested_by, "patched", f"{text % moment(capture.at)} {message}")
    follow_outcome(capture, patch.folder)
    capture_patched.send(Capture, capture=capture, has_grown=bool(entries))
    if repair:
        memory.remember(repair)
    transaction.on_commit(lambda: _remove_unused_folders(patch, keep_last=not problem))


def _summary(patch: Patch, entries: list[Entry]) -> str:
    answers = {entry.url: entry for entry in entries}
    held = Resource.objects.filter(capture=patch.capture_id, status__range=(200, 299), mime__contains="html")
    pages_held = set(held.values_list("url", flat=True))
    got = sum(_is_obtained(Wanted(*each), answers, pages_held) for each in patch.wanted)
    text = ngettext("%(got)d of %(all)d URL obtained.", "%(got)d of %(all)d URLs obtained.", len(patch.wanted))
    return text % {"got": got, "all": len(patch.wanted)}


def _is_obtained(wanted: Wanted, answers: dict[str, Entry], pages_held: set[str]) -> bool:
    """Return whether a URL was answered, and not by an error or by another web page in place of a file."""
    answer = answers.get(wanted.url)
    for _hop in range(MAX_REDIRECTS):
        if answer and answer.redirect in answers:
            answer = answers[answer.redirect]
    if not answer or answer.status >= 400:
        return False
    needs_file = is_named_as_file(wanted.url) or wanted.url in pages_held
    return not (wanted.referrer and needs_file and is_page(answer))


def _remove_unused_folders(patch: Patch, *, keep_last: bool) -> None:
    for folder in patch.folder.parent.glob(f"patch-{patch.pk}-*"):
        if not (keep_last and folder == patch.folder):
            shutil.rmtree(folder, ignore_errors=True)
