"""Keeping a capture's structure in the database, so that its pages can be listed, sorted and followed."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import timedelta
from time import monotonic

from django.db import transaction
from django.db.models import Count, F, Max, Q, QuerySet
from django.utils import timezone

from acquisition.models import Capture
from core.batches import batches
from core.jobs import enqueue_on_commit
from core.text import printable
from preservation.models.packages import MappedPage, PageMap
from preservation.packages import tasks
from preservation.packages.selection import Selection, rows_of
from preservation.records import RecordReader
from preservation.structure.graph import HEAD_BYTES, Structure, said_by

AT_ONCE = 200  # resources: a larger capture is left to a worker
MAX_LISTED = 200  # of each kind, for one page
LEASE, KEPT = timedelta(minutes=5), timedelta(days=30)

log = logging.getLogger(__name__)


class _ClaimLostError(Exception):
    """The capture has changed, or this process stalled and another has taken over."""


def pages_of(capture: Capture) -> QuerySet[MappedPage] | None:
    """None while they are being worked out."""
    totals = capture.resources.aggregate(count=Count("pk"), last=Max("pk"))
    stamp = f"{totals['count']}-{totals['last']}"
    page_map, is_new = PageMap.objects.get_or_create({"stamp": stamp}, capture=capture)
    own = PageMap.objects.filter(pk=capture.pk)
    if is_changed := page_map.stamp != stamp:
        own.update(stamp=stamp, made_at=None, held_until=None, attempt=F("attempt") + 1)
    if totals["count"] <= AT_ONCE and (is_changed or not page_map.made_at):
        _map(own.get())
    elif is_new or is_changed:
        enqueue_on_commit(tasks.map_structures)
    return page_map.pages.select_related("resource") if own.exclude(made_at=None).exists() else None


def map_waiting() -> None:
    for page_map in list(_unclaimed()):
        _map(page_map)


def discard_old() -> None:
    PageMap.objects.filter(made_at__lt=timezone.now() - KEPT).delete()


def _unclaimed() -> QuerySet[PageMap]:
    return PageMap.objects.filter(Q(held_until=None) | Q(held_until__lt=timezone.now()), made_at=None)


def _map(page_map: PageMap) -> None:
    attempt, renewed = page_map.attempt + 1, monotonic()
    mine = _unclaimed().filter(pk=page_map.pk, attempt=page_map.attempt)
    if not mine.update(attempt=attempt, held_until=timezone.now() + LEASE):
        return

    def keep_claim(**changes: object) -> None:
        nonlocal renewed
        renewed = monotonic()
        if not PageMap.objects.filter(pk=page_map.pk, attempt=attempt).update(
            held_until=timezone.now() + LEASE, **changes
        ):
            raise _ClaimLostError

    try:
        with suppress(_ClaimLostError):
            page_map.pages.all().delete()
            for pages in batches(_pages(page_map, lambda: keep_claim() if monotonic() - renewed > 10 else None), 500):
                with transaction.atomic():
                    keep_claim()
                    MappedPage.objects.bulk_create(pages)
            keep_claim(made_at=timezone.now())
    except OSError as error:  # it is tried again when the lease runs out
        log.warning("The structure of %s cannot be read now (%s).", page_map, error)


def _pages(page_map: PageMap, heartbeat: Callable[[], None]) -> Iterator[MappedPage]:
    capture = page_map.capture
    structure = Structure(Selection(capture.site.collection, capture=capture), capture, most_uncaptured=MAX_LISTED)
    titles = {}
    with closing(RecordReader()) as reader:
        for row in rows_of(list(capture.resources.order_by("file", "offset").values_list("pk", flat=True))):
            if wanted := max(structure.bytes_wanted(row), HEAD_BYTES * (row.pk in structure.pages)):
                structure.read(row, reply := reader.reply(row, wanted))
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
