"""Which archived pages answer a question, for one viewer.

Matches are put to the access decision before anything is counted, ranked or cut short.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from django.db.models import DateTimeField, OuterRef, QuerySet, Subquery, TextChoices, TextField
from django.utils.translation import gettext_lazy as _

from access.decision import Viewer, visible_collections, visible_resources
from access.prepared import Prepared, Slot
from access.rules import start_of, today
from catalog.fulltext import index
from catalog.fulltext.ranking import scores
from catalog.idlists import Unpacked, among, ids_of
from catalog.models import Copy, Text
from collection.batches import batches
from collection.models import Collection, Site

MOST_PAGES = 1000
MOST_VERSIONS = 4000  # of all pages together
_AT_ONCE = 1050
_FEW = 5000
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
    for batch in batches(_candidates(question, viewer), _AT_ONCE):
        if ids := index.confirmed(batch, question.phrases):
            copies = {copy.text_id: copy for copy in statement(ids=json.dumps(ids), since=since, before=before)}
            yield from (copies[pk] for pk in ids if pk in copies)


def _candidates(question: Question, viewer: Viewer) -> list[int]:
    """The likeliest first, since there may be too many to rank: matches in the title, then the last indexed."""
    texts, is_descending = _filtered(question, viewer), question.order != Order.OLDEST
    if not question.phrases:
        return sorted(ids_of(texts), reverse=is_descending)
    matches = index.matching(question.phrases)
    allowed = set(ids_of(texts.filter(pk__in=among(matches)) if len(matches) < _FEW else texts))
    ids = sorted(filter(allowed.__contains__, matches), reverse=is_descending)
    if len(ids) > MOST_PAGES and question.order == Order.BEST:
        titled = set(index.matching(question.phrases, in_title=True))
        ids.sort(key=titled.__contains__, reverse=True)
    return ids


def _filtered(question: Question, viewer: Viewer) -> QuerySet[Text]:
    """Leaving out dark collections only spares the decision some work."""
    collections = {*visible_collections(viewer).values_list("pk", flat=True), *viewer.staff_of}
    texts = Text.objects.filter(
        collection__in=collections & {question.collection.pk} if question.collection else collections
    )
    if question.sites is not None:
        texts = texts.filter(site__in=among(ids_of(question.sites)))
    if question.kind:
        texts = texts.filter(kind=question.kind)
    if question.since or question.until:
        texts = texts.filter(last_at__gte=question.period[0], first_at__lt=question.period[1])
    return texts


@lru_cache(256)
def _statement(viewer: Viewer, day: date, is_oldest: bool) -> Prepared[Copy]:
    """For each text, its newest or oldest copy in the period among those that the viewer may replay."""
    holders = visible_resources(viewer).filter(
        text_copy__text=OuterRef("pk"),
        text_copy__at__gte=Slot("since", DateTimeField()),
        text_copy__at__lt=Slot("before", DateTimeField()),
    )
    first = holders.order_by("text_copy__at" if is_oldest else "-text_copy__at").values("pk")[:1]
    texts = Text.objects.filter(pk__in=Unpacked(Slot("ids", TextField())))
    return Prepared(Copy.objects.filter(pk__in=texts.values(holder=Subquery(first))))
