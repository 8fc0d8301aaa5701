"""Which archived pages answer a question, for one viewer.

Matches are put to the access decision before anything is counted, ranked or cut short.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from itertools import islice

from django.db.models import DateTimeField, OuterRef, Q, QuerySet, Subquery, TextChoices, TextField
from django.db.models.lookups import IsNull
from django.utils.translation import gettext_lazy as _

from access.policy.decision import Viewer, none_of, visible_collections, visible_resources
from access.policy.rules import site_rules, start_of, today
from catalog.fulltext.feed_items import without_repeats
from catalog.fulltext.matches import Matches, matches_of, scores
from catalog.fulltext.syntax import AllOf, Node, Phrase
from catalog.models import Text, TextCopy
from collection.models import Collection, Site
from core.batches import batches
from core.db.id_lists import Unpacked, among, ids_of
from core.db.prepared import Prepared, Slot

MAX_PAGES = 500
MAX_WITHOUT_WORDS = 1000  # pages, which need neither the index nor ranking
MAX_VERSIONS = 4000  # of all pages together
_AT_ONCE = 600  # so that one round is enough though some are closed
_ALWAYS = datetime(1900, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)


class Order(TextChoices):
    BEST = "best", _("Best match")
    NEWEST = "newest", _("Newest")
    OLDEST = "oldest", _("Oldest")


@dataclass
class Question:
    query: Node | None = None  # none: every page that passes the filters
    collection: Collection | None = None
    sites: QuerySet[Site] | None = None
    since: date | None = None
    until: date | None = None  # inclusive
    kind: str = ""
    order: str = Order.BEST

    @property
    def phrases(self) -> list[str]:
        parts = self.query.parts if isinstance(self.query, AllOf) else filter(None, [self.query])
        return [f" {' '.join(part.words) if isinstance(part, Phrase) else part.word} " for part in parts]  # type: ignore[union-attr]

    @property
    def period(self) -> tuple[datetime, datetime]:
        start = start_of(self.since) if self.since else _ALWAYS[0]
        end = start_of(self.until + timedelta(days=1)) if self.until else _ALWAYS[1]
        return start, end


@dataclass
class Found:
    pages: list[list[TextCopy]]  # for each URL, a copy of each of its matching versions; the one to show comes first
    is_whole: bool  # or else more pages may match


def find(question: Question, viewer: Viewer) -> Found:
    is_oldest = question.order == Order.OLDEST
    versions: dict[int, list[TextCopy]] = defaultdict(list)
    limit = MAX_PAGES if question.phrases else MAX_WITHOUT_WORDS
    is_whole = True
    for seen, copy in enumerate(_visible_matches(question, viewer)):
        if seen == MAX_VERSIONS or (len(versions) == limit and copy.page not in versions):
            is_whole = False
            break
        versions[copy.page].append(copy)
    pages = [sorted(copies, key=_time, reverse=not is_oldest) for copies in versions.values()]
    pages.sort(key=lambda copies: _time(copies[0]), reverse=not is_oldest)
    if pages and question.phrases and question.order == Order.BEST:
        score = scores([copies[0] for copies in pages], question.phrases)
        pages.sort(key=lambda copies: -score.get(copies[0].pk, 0))
    return Found(without_repeats(pages, question.phrases) if question.phrases else pages, is_whole)


def _time(copy: TextCopy) -> tuple[datetime, int]:
    return copy.at, copy.pk


def _visible_matches(question: Question, viewer: Viewer) -> Iterator[TextCopy]:
    matches = matches_of(question.phrases, _filters(question, viewer), by_title=question.order == Order.BEST)
    candidates = _candidates(matches, question.order)
    first = list(islice(candidates, _AT_ONCE))
    copies = _visible(first, question, viewer)
    yield from copies
    if len(first) == _AT_ONCE and len(copies) < _AT_ONCE / 2:  # as in an archive that is mostly for the reading room
        tried = set(first)
        matches = matches.passing(_on_open_site(viewer))
        candidates = (pk for pk in _candidates(matches, question.order) if pk not in tried)
    for ids in batches(candidates, _AT_ONCE):
        yield from _visible(ids, question, viewer)


def _visible(ids: list[int], question: Question, viewer: Viewer) -> list[TextCopy]:
    """Return, in the same order, a copy of each of these texts that has one which the viewer may replay."""
    if not ids:
        return []
    statement = _statement(viewer, today(), question.order == Order.OLDEST)
    since, before = question.period
    copies = {copy.text_id: copy for copy in statement(ids=json.dumps(ids), since=since, before=before)}
    return [copies[pk] for pk in ids if pk in copies]


def _candidates(matches: Matches, order: str) -> Iterator[int]:
    must_choose = order == Order.BEST and len(matches.ids) > MAX_PAGES  # fewer are all ranked, however they come
    return matches.in_order(oldest_first=order == Order.OLDEST, together_first=must_choose)


def _filters(question: Question, viewer: Viewer) -> list[Q]:
    """Return filters on Text. Leaving out unlaunched collections only spares the decision some work."""
    unlaunched = Collection.objects.exclude(pk__in=visible_collections(viewer)).exclude(pk__in=viewer.staff_of)
    tests = []
    if question.collection:
        tests.append(Q(collection=question.collection))
    elif ids := ids_of(unlaunched):
        tests.append(~Q(collection__in=ids))
    if question.sites is not None:
        tests.append(Q(site__in=among(ids_of(question.sites))))
    if question.kind:
        tests.append(Q(kind=question.kind))
    elif not question.phrases:
        tests.append(~Q(kind=""))
    if question.since or question.until:
        tests.append(Q(last_at__gte=question.period[0], first_at__lt=question.period[1]))
    return tests


def _on_open_site(viewer: Viewer) -> Q:
    """Return a filter on Text that spares the decision work. It reads every site, so it pays if many are closed."""
    is_open = Q(none_of(site_rules(viewer).values())) | Q(collection__in=viewer.staff_of) | Q(pk=viewer.preview_site)
    return Q(site__in=among(ids_of(Site.objects.filter(is_open))))


@lru_cache(256)
def _statement(viewer: Viewer, day: date, is_oldest: bool) -> Prepared[TextCopy]:
    """Prepare the query for each text's newest or oldest copy in the period that the viewer may replay."""
    # As a join or as EXISTS, PostgreSQL may put every resource to the decision, again for each text.
    if_visible = Subquery(visible_resources(viewer).filter(pk=OuterRef("pk")).values("pk")[:1])
    copies = TextCopy.objects.filter(
        IsNull(if_visible, False),
        text=OuterRef("pk"),
        at__gte=Slot("since", DateTimeField()),
        at__lt=Slot("before", DateTimeField()),
    )
    first = copies.order_by("at" if is_oldest else "-at").values("pk")[:1]
    texts = Text.objects.filter(pk__in=Unpacked(Slot("ids", TextField())))
    holders = texts.values(holder=Subquery(first))[:_AT_ONCE]  # with no limit, PostgreSQL works each out twice
    return Prepared(TextCopy.objects.filter(pk__in=holders))
