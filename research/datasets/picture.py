"""Choosing the links that a collection's page draws, and giving those that are still open."""

import sys
import time
from collections import Counter, defaultdict
from datetime import timedelta
from itertools import chain
from typing import NamedTuple

from django.db.models import Exists, OuterRef
from django.utils import timezone

from access.policy.decision import PUBLIC, listed, visible_collections, visible_resources
from access.policy.listings import shown_in
from acquisition.links.site_matching import recommends
from acquisition.models import Resource
from catalog.models import Unrendered
from collection.models import Collection, Site
from core.db.id_lists import among, ids_of
from core.jobs import stopping
from research.datasets.closures import Closures
from research.datasets.links import Link, Node, links_in
from research.datasets.selection import Selection
from research.datasets.subjects import Subject
from research.models import LinkPicture

MAX_TARGETS = 10
MAX_SITES = 20
MAX_LINKS = 40
MAX_PAGES = 100  # counted for one link
OWN_WEIGHT = 2  # a link to one of the collection's sites counts for this many to others
PAUSE = timedelta(minutes=5)
PAUSE_FACTOR = 100  # so that drawing takes a hundredth of one core at most


class Drawn(NamedTuple):
    """A link as it was in the capture where most pages had it. It is stored as a list."""

    source: int
    target: int | str  # a site of the collection, or another's address
    pages: list[int]  # their resources
    is_as_sent: bool = False  # whether the links that a browser made were left out


class Arrow(NamedTuple):
    source: Site
    target: Site | str
    pages: int


class _StoppedError(Exception):
    """The worker has been told to stop. What has been read is kept."""


def next_due() -> Collection | None:
    waiting = LinkPicture.objects.filter(due_at__gt=timezone.now())
    return visible_collections(PUBLIC).exclude(pk__in=waiting.values("pk")).order_by("pk").first()


def redraw(collection: Collection) -> None:
    """Choose the links again, if the collection has changed."""
    began = time.monotonic()
    # An erasure deletes the row, and so discards what was being drawn.
    picture, _is_new = LinkPicture.objects.update_or_create({"due_at": timezone.now() + PAUSE}, collection=collection)
    digest = Closures().content_digest(Subject([collection]))
    if digest == picture.content_digest:
        return
    try:
        links = _chosen(Selection(Subject([collection]), progress=_unless_stopping))
    except _StoppedError:
        return
    pause = max(PAUSE, timedelta(seconds=PAUSE_FACTOR * (time.monotonic() - began)))
    unchanged = LinkPicture.objects.filter(pk=picture.pk, due_at=picture.due_at)
    unchanged.update(links=links, content_digest=digest, due_at=timezone.now() + pause)


def arrows_of(collection: Collection) -> list[Arrow]:
    """Return the picture's links, counting only the pages and sites that are open to the public now."""
    stored = LinkPicture.objects.filter(collection=collection).values_list("links", flat=True).first()
    links = [Drawn(*link) for link in stored or ()]
    if not links:
        return []
    pages = among({pk for link in links for pk in link.pages})
    visible = set(ids_of(visible_resources(PUBLIC).filter(pk__in=pages, is_orphan=False)))
    # In these, a browser may have made links of something that has closed since they were drawn.
    is_unrendered = Exists(Unrendered.objects.filter(pk=OuterRef("capture")))
    quoting = set(ids_of(Resource.objects.filter(is_unrendered, pk__in=pages)))
    ids = {end for link in links for end in (link.source, link.target) if isinstance(end, int)}
    sites = (
        Site.objects.filter(listed(PUBLIC), shown_in(collection), merged_into=None)
        .select_related("producer", "record")
        .in_bulk(ids)
    )
    arrows = []
    for link in links:
        target = sites.get(link.target) if isinstance(link.target, int) else link.target
        count = len(visible.intersection(link.pages))
        is_trusted = link.is_as_sent or quoting.isdisjoint(link.pages)
        if count and is_trusted and target and link.source in sites:
            arrows.append(Arrow(sites[link.source], target, count))
    return arrows


def _chosen(selection: Selection) -> list[Drawn]:
    """Return the links among the sites that most others link to, and those that link to most of them."""
    targets_of: dict[int, set[int | str]] = defaultdict(set)
    for link in links_in(selection):
        targets_of[link.site.pk].add(_end(link.target))
    scores = Counter(chain.from_iterable(targets_of.values()))
    for end in list(scores):
        if isinstance(end, int):
            scores[end] *= OWN_WEIGHT
        elif not recommends(f"http://{end}/", "", ""):
            del scores[end]
    chosen = set(sorted(scores, key=lambda end: (-scores[end], str(end)))[:MAX_TARGETS])
    reach = {pk: len(targets & chosen) for pk, targets in targets_of.items() if pk not in chosen}
    sources = sorted((pk for pk in reach if reach[pk]), key=lambda pk: (-reach[pk], pk))
    chosen.update(sources[: MAX_SITES - len(chosen)])

    strongest: dict[tuple[int, int | str], Link] = {}
    for link in links_in(selection, [end for end in chosen if isinstance(end, int)]):
        pair = (link.site.pk, _end(link.target))
        if pair[1] in chosen and (pair not in strongest or len(link.pages) >= len(strongest[pair].pages)):
            strongest[pair] = link
    pairs = sorted(strongest, key=lambda pair: (-len(strongest[pair].pages), -scores[pair[1]], str(pair)))
    return [
        Drawn(*pair, strongest[pair].pages[:MAX_PAGES], strongest[pair].capture_id in selection.as_sent)
        for pair in pairs[:MAX_LINKS]
    ]


def _end(node: Node) -> int | str:
    return node.site_id or sys.intern(node.key)


def _unless_stopping(percent: int) -> None:
    if stopping.is_set():
        raise _StoppedError
