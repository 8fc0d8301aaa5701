"""All the pages that answer a question, in order. Import it where it is used: numpy is slow to load."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import cached_property

import numpy as np

from access.policy.decision import Viewer
from catalog.fulltext import feed_items
from catalog.fulltext.facets import Facets
from catalog.fulltext.forms_of_words import has_words
from catalog.fulltext.index import lookup
from catalog.fulltext.index.copies import EPOCH, KINDS, milliseconds
from catalog.fulltext.index.postings import runs_in, spread
from catalog.fulltext.index.visibility import Sites, View, view_for
from catalog.fulltext.question import Match, Order, Question
from catalog.models import Text
from core.db.id_lists import ids_of

_FRONT_PAGE = 300  # added to a front page's score; a deeper page gets a part of it
_BY_DEPTH = _FRONT_PAGE // np.arange(1, 257, dtype=np.int32)
_FEW = 2000  # pages, which are sorted outright
_TITLES_READ = 2000  # of the pages that feeds may repeat

Key = Callable[[np.ndarray], np.ndarray]  # gives what some pages are sorted by


class Found:
    """A slice of it gives each page as a copy of each of its matching versions. The one to show comes first."""

    def __init__(
        self, question: Question, viewer: Viewer, *, is_ranked: bool, seen: tuple[View, Sites] | None = None
    ) -> None:
        self.question = question
        self.view: View
        self.sites: Sites
        self.view, self.sites = seen or view_for(viewer)
        self.is_whole = question.query is None or not lookup.is_rebuilding()
        self._is_ranked = is_ranked and question.query is not None and question.order == Order.BEST
        self._scores, index = lookup.scores_of(question.query, self.view, is_ranked=self._is_ranked)
        self.facets = Facets(viewer, self.view, self.sites, index, question.collection)
        self.first, self.last = self._within_period()  # of each of the view's stretches
        is_match = (self._scores > 0) & self._passes_filters()
        self.stretches = self._without_repeats(is_match)
        self.starts, self.sizes = runs_in(self.view.page.take(self.stretches))  # of each page, in `stretches`

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, part: slice) -> list[list[Match]]:
        start, stop, _step = part.indices(len(self))
        pages = _sliced(np.arange(len(self)), self._keys(), start, stop)
        return [self._versions(page) for page in pages.tolist()]

    def rows(self) -> np.ndarray:
        """Return where every matching copy is in the view."""
        first = self.first[self.stretches]
        return spread(first, self.last[self.stretches] - first + 1)

    def copies(self) -> Iterator[Match]:
        rows = self.rows()
        for start in range(0, len(rows), _FEW):
            yield from self._matches(rows[start : start + _FEW])

    def _within_period(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the first and last copy of each stretch that are in the period. With none, the last comes first."""
        view = self.view
        if not (self.question.since or self.question.until) or not len(view.first):
            return view.first, view.last
        since, before = map(milliseconds, self.question.period)
        early, not_late = (np.add.reduceat(view.at < edge, view.first, dtype=np.int32) for edge in (since, before))
        return view.first + early, view.first + not_late - 1

    def _passes_filters(self) -> np.ndarray:
        question = self.question
        passes = self.first <= self.last
        choices = {"collection": question.collection.slug if question.collection else "", **question.choices}
        for key, value in choices.items():
            if value:
                passes &= self.facets.named(key).having(value)
        if question.kind:
            passes &= self.view.kind == KINDS.index(question.kind)
        if question.sites is not None:
            passes &= np.isin(self.view.site, ids_of(question.sites))
        return passes

    def _without_repeats(self, is_match: np.ndarray) -> np.ndarray:
        """Return the matches, less the feeds that add nothing. A feed is judged by its newest matching version."""
        view = self.view
        stretches = np.flatnonzero(is_match)
        is_feed = view.kind.take(stretches) == KINDS.index(Text.Kind.FEED)
        if not (self.question.query and has_words(self.question.query) and is_feed.any()):
            return stretches
        starts, sizes = runs_in(view.page[stretches])
        newest = stretches[starts + sizes - 1]
        feeds = self._latest(newest[is_feed[starts + sizes - 1]], feed_items.FEEDS_EXAMINED)
        is_neighbour = np.isin(view.site[newest], view.site[feeds]) & (view.kind[newest] == KINDS.index(Text.Kind.HTML))
        pages = self._latest(newest[is_neighbour], _TITLES_READ)
        repeats = feed_items.repeats(view.text[feeds].tolist(), view.text[pages].tolist(), self.question.query)
        return stretches[~np.isin(view.page[stretches], view.page[feeds[np.array(repeats, bool)]])]

    def _latest(self, stretches: np.ndarray, count: int) -> np.ndarray:
        return stretches[np.argsort(-self.view.at[self.last[stretches]], kind="stable")[:count]]

    @cached_property
    def _shown(self) -> np.ndarray:
        """Return the stretch by which each page is shown and sorted."""
        return self.stretches[self.starts if self.question.order == Order.OLDEST else self.starts + self.sizes - 1]

    def _keys(self) -> list[Key]:
        view = self.view
        ends, sign = (self.first, 1) if self.question.order == Order.OLDEST else (self.last, -1)

        def by_score(pages: np.ndarray) -> np.ndarray:
            shown = self._shown if len(pages) == len(self) else self._shown[pages]
            return -self._scores.take(shown) - _BY_DEPTH.take(view.depth.take(shown))

        def by_time(pages: np.ndarray) -> np.ndarray:
            return sign * view.at[ends[self._shown[pages]]]

        def by_id(pages: np.ndarray) -> np.ndarray:
            return sign * view.copies["resource"][view.rows[ends[self._shown[pages]]]]

        return [by_score, by_time, by_id] if self._is_ranked else [by_time, by_id]

    def _versions(self, page: int) -> list[Match]:
        stretches = self.stretches[self.starts[page] : self.starts[page] + self.sizes[page]]
        rows = self.first[stretches] if self.question.order == Order.OLDEST else self.last[stretches][::-1]
        by_text: dict[int, Match] = {}
        for match in self._matches(rows):
            by_text.setdefault(match.text_id, match)
        return list(by_text.values())

    def _matches(self, rows: np.ndarray) -> Iterator[Match]:
        at = self.view.rows[rows]
        columns = (
            self.view.copies[name][at].tolist() for name in ("resource", "capture", "site", "text", "page", "at")
        )
        for resource, capture, site, text, page, time in zip(*columns, strict=True):
            yield Match(resource, capture, site, text, page, EPOCH + timedelta(milliseconds=time))


def _sliced(items: np.ndarray, keys: list[Key], start: int, stop: int) -> np.ndarray:
    """Return a slice of the items as they would be sorted, without sorting the rest. The last key has no ties."""
    start = max(start, 0)
    stop = min(stop, len(items))
    if start >= stop:
        return items[:0]
    if len(items) <= max(_FEW, stop - start):
        return items[np.lexsort([key(items) for key in reversed(keys)])][start:stop]
    values = keys[0](items)
    ordered = np.sort(values)
    low = ordered[start]
    high = ordered[stop - 1]
    before = int(ordered.searchsorted(low))
    groups = [(values == low, keys[1:] or keys)]
    if high > low:
        groups += [((values > low) & (values < high), keys), (values == high, keys[1:] or keys)]
    parts = []
    for is_member, further in groups:
        members = items[is_member]
        parts.append(_sliced(members, further, start - before, stop - before))
        before += len(members)
    return np.concatenate(parts)
