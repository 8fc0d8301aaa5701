"""An erasure's second step: a file gives way to one without the erased records. Callers hold `stores_locked`."""

import errno
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import groupby
from typing import IO

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.index.renderings import announce
from acquisition.models import BorrowedPayload, Capture, ExternalFile, ImportedRendering, Resource, WarcFile, WarcImport
from acquisition.patches.orders import folders_of
from acquisition.signals import content_erased
from core.batches import batches
from crawler.content.renderings import PICTURES, TEXTS
from crawler.log import read_log
from crawler.outlinks import read_requisites
from crawler.warc.checksums import checksums_of
from preservation.erasure import built_links, external_files, leftovers
from preservation.erasure.shared_payloads import own_copy
from preservation.erasure.warc_rewrite import Cuts, RecordPosition, Swap
from preservation.models import Copy, ErasedRecord, Erasure, FileEvent, StoredFile
from preservation.models.packages import PageMap
from preservation.stores.copies import good_copy, scratch_file, write_copies
from preservation.stores.folders import written_whole
from preservation.stores.inventory import add_files
from preservation.stores.registry import StoreRegistry
from preservation.stores.removal import retire


def replacement_name(name: str) -> str:
    """Return the next name in the series a.warc.gz, a-r1.warc.gz, a-r2.warc.gz."""
    parts = re.fullmatch(r"(.*?)(?:-r(\d{1,6}))?((?:\.w?arc)?(?:\.gz)?)", name, re.IGNORECASE | re.DOTALL)
    assert parts  # every part is optional
    return f"{parts[1]}-r{int(parts[2] or 0) + 1}{parts[3]}"


def causes_of(warc: WarcFile) -> QuerySet[ErasedRecord]:
    """Return the records to be cut from it, and those of unfinished erasures in its capture's other files."""
    nearby = Q(capture__in=Capture.objects.filter(Q(pk=warc.capture_id or 0) | Q(imports=warc.source_id or 0)))
    return ErasedRecord.objects.filter(Q(file=warc) | (nearby & Q(erasure__finished_at=None)))


def quoting_pages(warc: WarcFile) -> list[Resource]:
    """Return the file's rendered pages, if their links may have been built from what was erased from the capture."""
    erased = ErasedRecord.objects.filter(capture=warc.capture_id or 0)
    with suppress(*built_links.DAMAGE):  # then we cannot tell
        if warc.source_id or not (erased.exists() and _may_be_quoted(warc, erased)):
            return []
    return built_links.rendered_pages(warc)


def replace_file(stores: StoreRegistry, warc: WarcFile) -> None:
    """Cut its erased records, and give its borrowing revisits their own payloads.

    A record stays while a revisit in another file borrows from it. Raises OSError, and then the file is as it was.
    """
    old = warc.stored
    borrowed = list(BorrowedPayload.objects.filter(resource__file=warc).select_related("resource", "file"))
    lent = warc.lent.exclude(resource__file=warc).values("offset")
    records = list(warc.uncut_records.exclude(offset__in=lent))
    causes = causes_of(warc)
    cause_ids = set(causes.values_list("pk", flat=True))
    erasures = list(Erasure.objects.filter(pk__in=causes.values("erasure")))
    name = replacement_name(warc.name)
    path = settings.CAPTURES_DIR / name
    quoting = quoting_pages(warc)
    leftovers.scrub_capture(warc, {record.url for record in records}, quoting)
    if quoting and not cause_ids:  # an earlier release left their links, and more has been made of them since
        with transaction.atomic():
            content_erased.send(Resource, resources=[], capture_ids={warc.capture_id})
    with _best_copy(stores, old) as (content, is_whole), scratch_file() as spool:
        swaps = _own_copies(stores, content, borrowed, spool)
        unlinked = built_links.without_outlinks(content, quoting, spool)
        cuts = _cuts_for(warc, content, records, [*swaps.values(), *unlinked])
        if not cuts.ranges and not borrowed:
            with transaction.atomic():
                _follow_renderings(warc, cuts)
                _note_waiting(warc, cause_ids)
            return
        has_erased = len(cuts.ranges) > len(swaps)
        originals = leftovers.originals_holding(warc) if has_erased else []
        externals = external_files.externals_holding(warc, originals) if has_erased else ExternalFile.objects.none()
        copied = external_files.copy_the_rest(stores, externals, warc)
        with written_whole(path) as target:
            cuts.copy(content, target)
    with path.open("rb") as written:
        sums = checksums_of(written)
    detail = _("It replaces %(name)s (SHA-256 %(sha256)s), and lacks what was erased.")
    if not has_erased:
        detail = _("It replaces %(name)s (SHA-256 %(sha256)s), and holds content that it shared with an erased record.")
    detail %= {"name": warc, "sha256": warc.sha256}
    if not is_whole:
        detail += " " + _("No store had a whole copy, so it was made from a damaged one.")
    new = StoredFile(name=name, kind=StoredFile.Kind.WARC, size=sums.size, sha256=sums.sha256, warc_id=warc.pk)
    new.awaits_papers = old.awaits_papers
    with transaction.atomic():
        if not WarcFile.objects.filter(pk=warc.pk).update(name=name, **sums._asdict()):
            path.unlink()  # it was deleted meanwhile
            return
        for some in batches(records):
            ErasedRecord.objects.filter(pk__in=[each.pk for each in some]).update(file=None)
        _settle(borrowed, swaps)
        for rows in (warc.resources.all(), warc.spans.all(), warc.uncut_records.all(), warc.lent.all()):
            _shift(rows, cuts)
        _follow_renderings(warc, cuts)
        _note_waiting(warc, cause_ids)
        WarcImport.objects.filter(pk=warc.source_id or 0, stored_as=warc.name).update(stored_as=name)
        WarcImport.objects.filter(pk__in=[each.source_id for each in originals]).update(stored_as="")
        for file in (old, *originals):
            retire(file, erasures or [None])
        external_files.give_up(stores, externals, copied, erasures)
        add_files(stores, [(new, timezone.now())])
        FileEvent.objects.create(warc=warc, name=name, kind=FileEvent.Kind.REDACTION, detail=detail)
    if not warc.uncut_records.exists():
        write_copies(stores, new)  # before the old file is removed, so that what stays is never in one place alone


def _note_waiting(warc: WarcFile, seen_causes: set[int]) -> None:
    """Mark the file as cleared, unless records or revisits still wait, or more was erased meanwhile."""
    file = WarcFile.objects.filter(pk=warc.pk)
    file.update(awaits_erasure=True)  # waits for a transaction that is marking it
    has_new_causes = not seen_causes.issuperset(causes_of(warc).values_list("pk", flat=True))
    is_borrowing = BorrowedPayload.objects.filter(resource__file=warc).exists()
    file.update(awaits_erasure=has_new_causes or is_borrowing or warc.uncut_records.exists())


def _follow_renderings(warc: WarcFile, cuts: Cuts) -> None:
    """Drop or move the rows of the file's imported renderings. Their pages were read without them meanwhile."""
    rows = list(warc.renderings.values_list("pk", "offset", "page"))
    for some in batches(pk for pk, offset, _page in rows if cuts.removes(offset)):
        ImportedRendering.objects.filter(pk__in=some).delete()
    _shift(warc.renderings.all(), cuts)
    announce(page for _pk, _offset, page in rows)


def _own_copies(
    stores: StoreRegistry, content: IO[bytes], borrowed: list[BorrowedPayload], spool: IO[bytes]
) -> dict[int, Swap]:
    """Return a response for each borrowing revisit whose payload can be read, by the id of its resource."""
    swaps = {}
    for lender, loans in groupby(sorted(borrowed, key=lambda loan: loan.file_id), lambda loan: loan.file):
        stored = StoredFile.objects.filter(warc=lender).first()
        if not stored:
            raise OSError(errno.EAGAIN, _("a file that it shares content with is not yet in the stores"))
        with _best_copy(stores, stored) as (lending, _is_whole):
            for loan in loans:
                if swap := own_copy(content, loan.resource.offset, loan.resource.length, lending, loan.offset, spool):
                    swaps[loan.pk] = swap
    return swaps


def _settle(borrowed: list[BorrowedPayload], swaps: dict[int, Swap]) -> None:
    for loan in borrowed:
        row = Resource.objects.filter(pk=loan.pk)
        if swap := swaps.get(loan.pk):
            row.update(length=swap.size)
            # It was erased meanwhile, and the next replacement must cut all of it.
            ErasedRecord.objects.filter(file=loan.resource.file_id, offset=swap.offset).update(length=swap.size)
        else:  # its payload was damaged in every store
            row.update(is_orphan=True)
        PageMap.objects.filter(capture=loan.resource.capture_id).delete()
        BorrowedPayload.objects.filter(pk=loan.pk).delete()


def _cuts_for(warc: WarcFile, content: IO[bytes], records: list[ErasedRecord], swaps: list[Swap]) -> Cuts:
    causes = causes_of(warc)
    renderings: tuple[str, ...] = ()
    if causes.exists():
        renderings = (*PICTURES, *TEXTS) if _may_be_quoted(warc, causes) else PICTURES  # any screenshot may show it
    kept = [RecordPosition(*row) for row in warc.resources.values_list("offset", "length", "url")]
    kept += [RecordPosition(r.offset, r.length, r.url) for r in set(warc.uncut_records.all()) - set(records)]
    erased = [RecordPosition(each.offset, each.length, each.url) for each in records]
    return Cuts(content, erased, kept, renderings, _untouched_pages(warc, causes), swaps)


def _untouched_pages(warc: WarcFile, causes: QuerySet[ErasedRecord]) -> set[str]:
    """Return the URLs that an import holds only in captures from which nothing was erased."""
    if not warc.source_id or causes.filter(capture=None, status__gt=0).exists():
        return set()
    shown = ImportedRendering.objects.filter(file=warc).values("page")  # these may have come in another import
    own = Resource.objects.filter(file__source=warc.source_id).values("pk")
    urls = Resource.objects.filter(pk__in=own.union(shown)).values_list("url", flat=True)
    touched = Resource.objects.filter(capture__in=causes.values("capture")).values_list("url", flat=True)
    return set(urls).difference(touched, causes.values_list("url", flat=True))


def _may_be_quoted(warc: WarcFile, causes: QuerySet[ErasedRecord]) -> bool:
    """Return whether rendered text may quote what is erased: anything but a page that is no frame or fragment."""
    if not warc.capture or causes.exclude(mime__contains="html").exists():
        return True
    lines = (line for folder in folders_of(warc.capture) for line in read_log(folder, "loads-pages"))
    if any("loads-pages" in line.annotations for line in lines):
        return True
    urls = set(causes.values_list("url", flat=True))
    lists = (requisites for folder in folders_of(warc.capture) for _page, requisites in read_requisites(folder))
    return set(map(urls.isdisjoint, lists)) != {True}  # with no list, we cannot tell


def _shift(rows: QuerySet, cuts: Cuts) -> None:
    moved = defaultdict(list)
    for pk, offset in rows.values_list("pk", "offset"):
        moved[cuts.shift_at(offset)].append(pk)
    moved.pop(0, None)
    for shift, ids in moved.items():
        for some in batches(ids):
            rows.model.objects.filter(pk__in=some).update(offset=F("offset") - shift)


@contextmanager
def _best_copy(stores: StoreRegistry, file: StoredFile) -> Iterator[tuple[IO[bytes], bool]]:
    """Yield a copy and whether it is whole. A damaged one will do, but not while a good one may be out of reach."""
    with ExitStack() as stack:
        if content := stack.enter_context(good_copy(stores, file)):
            yield content, True
            return
        copies = list(file.copies.filter(store__in=stores.readable).select_related("store"))
        if any(copy.state == Copy.State.GOOD for copy in copies):
            raise OSError(errno.EAGAIN, _("no good copy is in reach"))
        spool = stack.enter_context(scratch_file())
        for copy in (copy for copy in copies if copy.state == Copy.State.DAMAGED):
            with suppress(FileNotFoundError), stores.storage(copy.store).open(file.name) as damaged:
                shutil.copyfileobj(damaged, spool)
                break
        else:
            raise FileNotFoundError(errno.ENOENT, _("every copy is missing; put one back from a backup"))
        yield spool, False
