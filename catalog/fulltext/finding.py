"""Which archived pages answer a question, for one viewer.

Matches are put to the access decision before anything is counted, ranked or cut short.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING

from django.db.models import DateTimeField, OuterRef, Q, QuerySet, Subquery, TextChoices, TextField
from django.db.models.lookups import IsNull
from django.utils.translation import gettext_lazy as _

from access.decision import Viewer, visible_collections, visible_resources
from access.prepared import Prepared, Slot
from access.rules import start_of, today
from catalog.fulltext import index
from catalog.fulltext.ranking import scores
from catalog.fulltext.words import together
from catalog.idlists import Lists, Unpacked, among, ids_of, numbers
from catalog.models import Copy, Text
from collection.batches import batches
from collection.models import Collection, Site

if TYPE_CHECKING:
    import numpy as np

MOST_PAGES = 1000
MOST_VERSIONS = 4000  # of all pages together
_AT_ONCE = 1200  # so that one round is enough though some are closed
_FEW = 3000  # texts, which are quicker to fetch one by one than to find by reading them all
_ALWAYS = datetime(1900, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)


class Order(TextChoices):
    BEST = "best", _("Best match")
    NEWEST = "newest", _("Newest")
    OLDEST = "oldest", _("Oldest")


@dataclass
class Question:
    phrases: list[str] = field(default_factory=list)  # none: every page that passes the filters
    collection: Collection | None = None
    sites: QuerySet[Site] | None = None
    since: date | None = None
    until: date | None = None  # inclusive
    kind: str = ""
    order: str = Order.BEST

    @property
    def period(self) -> tuple[datetime, datetime]:
        return (
            start_of(self.since) if self.since else _ALWAYS[0],
            start_of(self.until + timedelta(days=1)) if self.until else _ALWAYS[1],
        )


@dataclass
class Found:
    pages: list[list[Copy]]  # for each URL, a copy of each of its matching versions; the one to show comes first
    is_whole: bool  # or else more pages may match


def find(question: Question, viewer: Viewer) -> Found:
    is_oldest = question.order == Order.OLDEST
    versions: dict[int, list[Copy]] = defaultdict(list)
    is_whole = True
    for seen, copy in enumerate(_visible_matches(question, viewer)):
        if seen == MOST_VERSIONS or (len(versions) == MOST_PAGES and copy.page not in versions):
            is_whole = False
            break
        versions[copy.page].append(copy)
    pages = [sorted(copies, key=_time, reverse=not is_oldest) for copies in versions.values()]
    pages.sort(key=lambda copies: _time(copies[0]), reverse=not is_oldest)
    if pages and question.phrases and question.order == Order.BEST:
        score = scores([copies[0] for copies in pages], question.phrases)
        pages.sort(key=lambda copies: -score.get(copies[0].pk, 0))
    return Found(pages, is_whole)


def _time(copy: Copy) -> tuple[datetime, int]:
    return copy.at, copy.pk


def _visible_matches(question: Question, viewer: Viewer) -> Iterator[Copy]:
    statement = _statement(viewer, today(), question.order == Order.OLDEST)
    since, before = question.period
    for ids in batches(_candidates(question, viewer), _AT_ONCE):
        copies = {copy.text_id: copy for copy in statement(ids=json.dumps(ids), since=since, before=before)}
        yield from (copies[pk] for pk in ids if pk in copies)


def _candidates(question: Question, viewer: Viewer) -> Iterator[int]:
    """The likeliest texts first, since there may be too many to rank. No text's turn depends on which others match."""
    import numpy as np

    phrases, tests = question.phrases, _filters(question, viewer)
    texts = Text.objects.filter(*tests)
    direction = 1 if question.order == Order.OLDEST else -1
    if not phrases:
        yield from np.sort(numbers(*Lists(texts, "pk")()))[::direction].tolist()
        return
    is_ranked = question.order == Order.BEST
    ids, weights = index.matching(phrases, in_title=phrases if is_ranked else ())
    if tests:
        passing = Lists(texts.filter(pk__in=among(ids.tolist())) if len(ids) < _FEW else texts, "pk")
        passes = np.isin(ids, numbers(*passing()))
        ids, weights = ids[passes], weights[passes]
    order = np.lexsort((ids, weights))[::direction]
    ids, weights = ids[order], weights[order]
    if is_ranked and len(phrases) > 1 and len(ids) > MOST_PAGES:  # fewer are all ranked, in whatever order they come
        titled = np.count_nonzero(weights > (len(phrases) - 1) * index.TITLE_STEP)
        yield from ids[:titled].tolist()
        yield from _together_first(ids[titled:], phrases)
    else:
        yield from index.confirmed(ids.tolist(), phrases)


def _together_first(ids: "np.ndarray", phrases: list[str]) -> Iterator[int]:
    import numpy as np

    whole, taken = [together(phrases)], []
    for pk in index.confirmed(ids[np.isin(ids, index.matching(whole)[0])].tolist(), whole):
        taken.append(pk)
        yield pk
    yield from index.confirmed(ids[~np.isin(ids, taken)].tolist(), phrases)


def _filters(question: Question, viewer: Viewer) -> list[Q]:
    """On Text. Leaving out dark collections only spares the decision some work."""
    dark = Collection.objects.exclude(pk__in=visible_collections(viewer)).exclude(pk__in=viewer.staff_of)
    tests = []
    if question.collection:
        tests.append(Q(collection=question.collection))
    elif ids := ids_of(dark):
        tests.append(~Q(collection__in=ids))
    if question.sites is not None:
        tests.append(Q(site__in=among(ids_of(question.sites))))
    if question.kind:
        tests.append(Q(kind=question.kind))
    if question.since or question.until:
        tests.append(Q(last_at__gte=question.period[0], first_at__lt=question.period[1]))
    return tests


@lru_cache(256)
def _statement(viewer: Viewer, day: date, is_oldest: bool) -> Prepared[Copy]:
    """For each text, its newest or oldest copy in the period among those that the viewer may replay."""
    # As a join or as EXISTS, PostgreSQL may put every resource to the decision, again for each text.
    if_visible = Subquery(visible_resources(viewer).filter(pk=OuterRef("pk")).values("pk")[:1])
    copies = Copy.objects.filter(
        IsNull(if_visible, False),
        text=OuterRef("pk"),
        at__gte=Slot("since", DateTimeField()),
        at__lt=Slot("before", DateTimeField()),
    )
    first = copies.order_by("at" if is_oldest else "-at").values("pk")[:1]
    texts = Text.objects.filter(pk__in=Unpacked(Slot("ids", TextField())))
    holders = texts.values(holder=Subquery(first))[:_AT_ONCE]  # with no limit, PostgreSQL works each out twice
    return Prepared(Copy.objects.filter(pk__in=holders))
