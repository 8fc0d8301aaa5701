"""The jobs that keep changes up to date."""

import logging
import time
from contextlib import suppress

from django.db import IntegrityError
from django.db.models import Q
from django.utils import timezone

from access.models import Span
from acquisition.models import Capture, Resource
from acquisition.sweeps import Sweep, change_of, stretch, within
from catalog.fulltext.indexer import captures_need_the_machine
from catalog.models import Unrendered
from core.db.id_lists import among, ids_of
from core.jobs import periodic, repeat, stopping
from core.locks import locked
from crawler.shortages import raise_if_shortage
from research.changes import timelines, versions, wordings
from research.models import CaptureSummary, Change, StaleSite, Wording

ROUND_SECONDS = 1  # of reading, and again of comparing, after which captures get their turn
REVIEWED = 100_000  # wordings in each hour

log = logging.getLogger(__name__)


@periodic(seconds=15, exclusive=True)
def work_out_changes() -> None:
    """Work out what is waiting. While captures wait too, do one round, so that a long crawl cannot starve this."""
    _look_for_work()
    while _do_a_round() and not stopping.is_set() and not captures_need_the_machine():
        _look_for_work()


@periodic(seconds=3600)
def review_wordings() -> None:
    """Follow a change in how words are folded, and delete the wordings that nothing holds."""
    repeat(wordings.fold_again)
    with stretch("wordings", Wording.objects.all(), REVIEWED) as bounds:
        versions.forget(Wording.objects.filter(within("pk", *bounds)))


def catch_up() -> None:
    """Work out all that is waiting. If a worker is at it, this waits its turn."""
    with locked(work_out_changes.name):
        _look_for_work()
        while _do_a_round():
            pass


def _look_for_work() -> None:
    sweep = Sweep("changes of captures", Capture, sorted(ids_of(Unrendered.objects.all())))
    with suppress(IntegrityError):  # a capture was discarded meanwhile, and the next run takes the rest
        versions.notice(sweep.narrow(Capture.objects.all()))
        sweep.finish()
    dated = Span.objects.filter(timelines.DATED).order_by("pk")
    spans = list(dated.values_list("low", "high", "parameter", "since", "before", "level"))
    with change_of("spans of changes", spans) as has_changed:
        if has_changed:
            # Where a span has gone, the audiences' changes still differ.
            sites = set(ids_of(Change.objects.filter(Q(for_public=False) | Q(for_staff=False)), "site"))
            for low, high in {span[:2] for span in spans}:
                covered = Resource.objects.filter(key__gte=low, key__lt=high)
                sites.update(covered.values_list("capture__site", flat=True).distinct())
            StaleSite.objects.bulk_create(StaleSite(site_id=pk, since=versions.BEGINNING) for pk in sites)


def _do_a_round() -> bool:
    """Read some captures, and compare some sites' versions. Return whether anything was done."""
    has_done = False
    for step in (_read_a_capture, _compare_a_site):
        deadline = time.monotonic() + ROUND_SECONDS
        while time.monotonic() < deadline and not stopping.is_set() and step():
            has_done = True
    return has_done


def _read_a_capture() -> bool:
    summary = versions.next_due()
    if not summary:
        return False
    try:
        versions.read_capture(summary)
    except IntegrityError:
        log.info("Pages of %s were erased while they were read. The next run takes the rest.", summary.capture)
        return False
    except (OSError, ValueError) as error:  # a damaged crawl log must not hold up the other captures
        raise_if_shortage(error)
        log.warning("The changes in %s cannot be worked out yet: %r", summary.capture, error)
        CaptureSummary.objects.filter(pk=summary.pk).update(due_at=timezone.now() + versions.RETRY_AFTER)
    return True


def _compare_a_site() -> bool:
    first = StaleSite.objects.select_related("site").order_by("pk").first()
    if not first:
        return False
    marks = dict(StaleSite.objects.filter(site=first.site).values_list("pk", "since"))
    try:
        is_done = timelines.work_out(first.site, min(marks.values(), default=first.since))
    except (IntegrityError, Wording.DoesNotExist):
        log.info("Pages of %s were erased while they were compared. The next run takes the rest.", first.site.url)
        return False
    if is_done:
        StaleSite.objects.filter(pk__in=among(marks)).delete()
    return is_done
