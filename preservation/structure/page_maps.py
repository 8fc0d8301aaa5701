"""Keeping a capture's structure in the database, so that its pages can be listed, sorted and followed."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, F, Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.content import RecordReader
from acquisition.models import Capture
from core.batches import batches
from core.jobs import enqueue_on_commit
from core.leases import Lease, LeaseLostError, RetryPolicy, same_attempt
from core.text import printable
from preservation.models.packages import MappedPage, PageMap
from preservation.packages.selection import Selection, rows_of
from preservation.structure.graph import HEAD_BYTES, Structure, said_by

AT_ONCE = 200  # resources: a larger capture is left to a worker
MAX_LISTED = 200  # of each kind, for one page
LEASE = Lease(timedelta(minutes=5), "held_until")
RETRY = RetryPolicy(max_tries=3, first_pause=timedelta(minutes=1))
KEPT = timedelta(days=30)
FAILURE_KEPT = timedelta(days=1)  # the files may have been repaired by then

log = logging.getLogger(__name__)


def pages_of(capture: Capture) -> QuerySet[MappedPage] | None:
    """Return the capture's pages, or None while they are being read. Raise ValidationError if that was given up."""
    totals = capture.resources.aggregate(count=Count("pk"), last=Max("pk"))
    stamp = f"{totals['count']}-{totals['last']}"
    page_map, is_new = PageMap.objects.get_or_create({"stamp": stamp}, capture=capture)
    own = PageMap.objects.filter(pk=capture.pk)
    is_changed = page_map.stamp != stamp
    if is_changed:
        LEASE.release(own, stamp=stamp, made_at=None, tries=0, attempt=F("attempt") + 1)
    if totals["count"] <= AT_ONCE:
        for unclaimed in _unclaimed().filter(pk=capture.pk):
            _map(unclaimed)
    elif is_new or is_changed:
        enqueue_on_commit("preservation.packages.tasks.map_structures")
    if own.exclude(made_at=None).exists():
        return page_map.pages.select_related("resource")
    if _given_up().filter(pk=capture.pk).exists():
        raise ValidationError(_("The pages could not be read. Tell your administrator, and try again tomorrow."))
    return None


def map_waiting() -> None:
    for page_map in list(_unclaimed()):
        _map(page_map)


def discard_old() -> None:
    PageMap.objects.filter(made_at__lt=timezone.now() - KEPT).delete()
    _given_up().filter(held_until__lt=timezone.now() - FAILURE_KEPT).delete()


def _unclaimed() -> QuerySet[PageMap]:
    return LEASE.free(PageMap.objects.filter(made_at=None, tries__lt=RETRY.max_tries))


def _given_up() -> QuerySet[PageMap]:
    return LEASE.expired(PageMap.objects.filter(made_at=None, tries__gte=RETRY.max_tries))


def _map(page_map: PageMap) -> None:
    if not LEASE.claim_attempt(_unclaimed(), page_map, tries=page_map.tries + 1):
        return
    held = same_attempt(page_map)
    try:
        page_map.pages.all().delete()
        for pages in batches(_pages(page_map, LEASE.heartbeat(held)), 500):
            with transaction.atomic():
                LEASE.renew(held)
                MappedPage.objects.bulk_create(pages)
        LEASE.finish(held, made_at=timezone.now())
    except LeaseLostError:
        pass
    except Exception as error:  # one capture must not hold up the others
        log.warning("The structure of %s could not be read: %r", page_map, error)
        LEASE.postpone(held, RETRY.pause_after(page_map.tries))


def _pages(page_map: PageMap, heartbeat: Callable[[], None]) -> Iterator[MappedPage]:
    capture = page_map.capture
    structure = Structure(Selection(capture.site.collection, capture=capture), capture, max_uncaptured=MAX_LISTED)
    titles = {}
    with closing(RecordReader()) as reader:
        for row in rows_of(list(capture.resources.order_by("file", "offset").values_list("pk", flat=True))):
            if wanted := max(structure.bytes_wanted(row), HEAD_BYTES if row.pk in structure.pages else 0):
                reply = reader.reply(row.location, row.original_location, wanted)
                structure.read(row, reply)
                if row.pk in structure.pages:
                    titles[row.pk] = printable(said_by(reply).title[:300])
            heartbeat()
    order = list(structure.by_depth())
    inbound: dict[int, list[int]] = defaultdict(list)
    counts: Counter[int] = Counter()
    for page, _depth in order:
        for target in structure.links(page):
            counts[target] += 1
            if counts[target] <= MAX_LISTED:
                inbound[target].append(page)
    for position, (pk, depth) in enumerate(order):
        requisites, links = structure.requisites(pk), list(structure.links(pk))
        missing = list(dict.fromkeys(url for each in (pk, *requisites) for url in structure.missing.get(each, ())))
        lists: dict[str, list] = {"requisites": requisites, "missing": missing, "links": links, "inbound": inbound[pk]}
        lists["outside"] = structure.outside.get(pk, [])
        yield MappedPage(
            map=page_map,
            resource_id=pk,
            position=position,
            title=titles.get(pk, ""),
            depth=depth,
            requisite_count=len(requisites),
            missing_count=len(missing),
            link_count=len(links),
            inbound_count=counts[pk],
            lists={name: items[:MAX_LISTED] for name, items in lists.items()},
        )
