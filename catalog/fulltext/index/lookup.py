"""Which texts match a query, and how well. Closed texts are among them, and a score depends on its text alone."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from django.db.models import Min

from catalog.fulltext import words
from catalog.fulltext.index import former
from catalog.fulltext.index.postings import (
    BODY,
    IN_TITLE,
    PLACE,
    SHIFT,
    START_BITS,
    TEXTS,
    WEIGHT,
    Block,
    pair_key,
    runs_in,
    stem_key,
    weights,
    word_key,
)
from catalog.fulltext.index.visibility import View
from catalog.fulltext.inflections import stems
from catalog.fulltext.syntax import AllOf, AnyOf, InTitle, Node, Not, OnSites, Phrase, Prefix, Word
from catalog.models import Postings, Segment, Text
from core.db.blobs import blobs_by_id
from core.db.id_lists import among
from core.db.time_limits import TooSlowError, shared_work

_TOGETHER = 600  # added to a score if the words are next to each other, and again if they are so in the title
_FORMER_WEIGHT = 500  # of any match in the former index, and three times as much more in a title
_TRIES = 5

Leaf = Word | Phrase | Prefix


class _ReplacedError(Exception):
    """A segment was replaced while it was being read."""


class _Segment(NamedTuple):
    id: int
    bits: int
    texts: np.ndarray
    ids: np.ndarray  # of its texts
    languages: list[str]
    language_numbers: np.ndarray  # of its texts, in `languages`

    def block_id(self, key: int) -> int:
        return self.id << START_BITS | key >> (64 - self.bits)


@dataclass(frozen=True)
class Index:
    segments: dict[int, _Segment]  # by their stamps
    languages: list[str]  # the first is "", which stands for any that is unknown
    language_of: np.ndarray  # by a text's id. It is -1 for a text in no segment, as for the last.

    def language_numbers(self, texts: np.ndarray) -> np.ndarray:
        return self.language_of.take(texts, mode="clip")


_lock = threading.Lock()
_latest = Index({}, [""], np.full(1, -1, np.int16))


def is_rebuilding() -> bool:
    return Text.objects.filter(segment=None).exists() or Segment.objects.exclude(edition=words.EDITION).exists()


def scores_of(query: Node | None, view: View, *, is_ranked: bool) -> tuple[np.ndarray, Index]:
    """Return the score of each of the view's stretches, which is 0 unless it matches, and the index that was read."""
    for _try in range(_TRIES):
        first_waiting = _first_waiting()  # asked first, so that none slips between the two
        index = _current()
        if query is None:
            return np.ones(len(view.text), np.int32), index
        try:
            return _Lookup(query, index, view, first_waiting=first_waiting, is_ranked=is_ranked).of_stretches(), index
        except _ReplacedError:
            continue
    raise TooSlowError


def _first_waiting() -> int | None:
    """Return the lowest id of a text that only the former index has. They leave it in order."""
    waiting = Text.objects.filter(segment=None)
    return waiting.aggregate(first=Min("pk"))["first"] if waiting.exists() else None


def _current() -> Index:
    global _latest
    with _lock, shared_work():
        for _try in range(_TRIES):
            stamps = dict(Segment.objects.values_list("stamp", "pk"))
            if stamps.keys() == _latest.segments.keys():
                return _latest
            segments = {stamp: each for stamp, each in _latest.segments.items() if stamp in stamps}
            for row in Segment.objects.filter(pk__in=among(stamps[stamp] for stamp in stamps.keys() - segments.keys())):
                texts = np.frombuffer(row.texts, TEXTS)
                codes, numbers = np.unique(texts["language"], return_inverse=True)
                languages = [code.decode() for code in codes]
                segments[row.stamp] = _Segment(row.pk, row.bits, texts, texts["id"].astype(np.intp), languages, numbers)
            _latest = _index_of(segments)
            if segments.keys() == stamps.keys():
                return _latest
    raise TooSlowError


def _index_of(segments: dict[int, _Segment]) -> Index:
    languages = sorted({"", *(code for segment in segments.values() for code in segment.languages)})
    language_of = np.full(max((each.ids.max() for each in segments.values()), default=0) + 2, -1, np.int16)
    for segment in segments.values():
        language_of[segment.ids] = np.array(list(map(languages.index, segment.languages)))[segment.language_numbers]
    return Index(segments, languages, language_of)


class _Lookup:
    """Scores are combined by text, and then given to the stretches once. Only `site:` needs them by stretch sooner."""

    def __init__(self, query: Node, index: Index, view: View, *, first_waiting: int | None, is_ranked: bool) -> None:
        self._query = query
        self._is_by_stretch = _names_sites(query)
        self._text_limit = max(view.text_limit, len(index.language_of))
        self._size = len(view.text) if self._is_by_stretch else self._text_limit
        self._index = index
        self._segments = list(index.segments.values())
        self._view = view
        self._first_waiting = first_waiting
        self._is_ranked = is_ranked

    def of_stretches(self) -> np.ndarray:
        scores = self.scores(self._query)
        return (scores if self._is_by_stretch else scores.take(self._view.text)).astype(np.int32, copy=False)

    def scores(self, node: Node) -> np.ndarray:
        match node:
            case OnSites(ids):
                return np.isin(self._view.site, list(ids)).astype(np.int16)
            case Not(part):
                return (self.scores(part) == 0).astype(np.int16)
            case AnyOf(parts):
                total = np.zeros(self._size, np.int32)
                for part in parts:
                    total += self.scores(part)
                return total
            case AllOf(parts):
                return self._of_all(parts)
            case InTitle(leaf):
                return self._of_leaf(leaf, in_title=True)
            case _:
                return self._of_leaf(node, in_title=False)

    def _of_all(self, parts: tuple[Node, ...]) -> np.ndarray:
        total = np.zeros(self._size, np.int32)
        has_all = np.ones(len(total), bool)
        for part in parts:
            scores = self.scores(part)
            total += scores
            has_all &= scores > 0
        sought = [part for part in parts if not isinstance(part, Not | OnSites)]
        total //= max(len(sought), 1)
        runs = [
            (part.word,) if isinstance(part, Word) else part.words for part in sought if isinstance(part, Word | Phrase)
        ]
        if self._is_ranked and len(runs) > 1 and has_all.any():
            bonus = self._by_text()
            for segment, numbers, in_title, in_body in self._occurrences(sum(runs, ())):
                bonus[segment.ids[numbers]] = _TOGETHER * (in_title > 0) + _TOGETHER * (in_body > 0)
            total += self._placed(bonus)
        np.maximum(total, 1, out=total)
        total *= has_all
        return total

    def _of_leaf(self, leaf: Leaf, *, in_title: bool) -> np.ndarray:
        scores = self._by_text()
        if self._first_waiting:
            self._add_waiting(scores, leaf, self._first_waiting, in_title=in_title)
        if isinstance(leaf, Phrase) and len(leaf.words) > 1:
            for segment, numbers, titled, in_body in self._occurrences(leaf.words):
                weight = weights(titled, in_body, segment.texts.take(numbers), len(leaf.words))
                scores[segment.ids[numbers]] = weight * (titled > 0) if in_title else weight
        else:
            for segment, found in self._entries(leaf):
                entries = found[found & IN_TITLE > 0] if in_title else found
                ids = segment.ids.take(entries >> SHIFT)
                if isinstance(leaf, Prefix):  # a text may have several such words
                    np.maximum.at(scores, ids, (entries & WEIGHT).astype(scores.dtype))
                else:
                    scores[ids] = entries & WEIGHT
        return self._placed(scores)

    def _by_text(self) -> np.ndarray:
        return np.zeros(self._text_limit, np.int16)

    def _placed(self, by_text: np.ndarray) -> np.ndarray:
        return by_text.take(self._view.text) if self._is_by_stretch else by_text

    def _add_waiting(self, scores: np.ndarray, leaf: Leaf, lowest: int, *, in_title: bool) -> None:
        text = leaf.word if isinstance(leaf, Word) else leaf.start if isinstance(leaf, Prefix) else " ".join(leaf.words)
        for is_title in [True] if in_title else [False, True]:
            found = former.holding(text, is_prefix=isinstance(leaf, Prefix), in_title=is_title, lowest=lowest)
            ids = np.array(found, np.intp)
            ids = ids[(ids < len(scores)) & (self._index.language_numbers(ids) < 0)]
            scores[ids] = _FORMER_WEIGHT * (4 if is_title else 1)
        if not Text.objects.filter(segment=None).exists():  # the former index may have gone
            raise _ReplacedError

    def _entries(self, leaf: Leaf) -> Iterator[tuple[_Segment, np.ndarray]]:
        if not isinstance(leaf, Word):
            key = word_key(leaf.start if isinstance(leaf, Prefix) else leaf.words[0])
            for segment, block in self._blocks(key, self._segments):
                yield segment, block.entries_from(leaf.start) if isinstance(leaf, Prefix) else block.entries(key)
            return
        by_stem = defaultdict(set)
        for language in self._index.languages:
            by_stem[stems([leaf.word], language)[0]].add(language)
        for stem, languages in by_stem.items():
            key = stem_key(stem)
            for segment, block in self._blocks(key, [each for each in self._segments if languages & {*each.languages}]):
                entries = block.entries(key)
                if not languages.issuperset(segment.languages):
                    has_stem = np.array([language in languages for language in segment.languages])
                    entries = entries[has_stem[segment.language_numbers[entries >> SHIFT]]]
                yield segment, entries

    def _occurrences(self, phrase: tuple[str, ...]) -> Iterator[tuple[_Segment, np.ndarray, np.ndarray, np.ndarray]]:
        """Yield the numbers of each segment's texts that hold a phrase, and how often in their titles and bodies."""
        pairs = list(pairwise(phrase))
        starts: dict[int, np.ndarray] = {}
        segments = self._segments
        for offset in sorted({*range(0, len(pairs), 2), len(pairs) - 1}):  # every other pair covers all the words
            key = pair_key(*pairs[offset])
            for segment, block in self._blocks(key, segments):
                places = block.entries(key)
                starts[segment.id] = _common(starts[segment.id], places, offset) if offset else places
            segments = [segment for segment in segments if len(starts[segment.id])]
        for segment in segments:
            numbers = starts[segment.id] >> SHIFT
            firsts, totals = runs_in(numbers)
            titled = numbers[(starts[segment.id] & PLACE) < BODY]
            numbers = numbers[firsts].astype(np.intp)
            in_title = np.bincount(titled, minlength=len(segment.ids))[numbers]
            yield segment, numbers, in_title, totals - in_title

    def _blocks(self, key: int, segments: list[_Segment]) -> list[tuple[_Segment, Block]]:
        """Return the block of each segment that would hold a key."""
        ids = [segment.block_id(key) for segment in segments]
        found = blobs_by_id(Postings, "data", ids)
        if len(found) < len(ids):
            raise _ReplacedError
        return [(segment, Block(found[pk])) for segment, pk in zip(segments, ids, strict=True)]


def _names_sites(node: Node) -> bool:
    if isinstance(node, AllOf | AnyOf):
        return any(map(_names_sites, node.parts))
    return _names_sites(node.part) if isinstance(node, Not) else isinstance(node, OnSites)


def _common(starts: np.ndarray, places: np.ndarray, offset: int) -> np.ndarray:
    """Return the starts that one of the places follows at this distance. Both are sorted."""
    if len(places) < len(starts):
        wanted = places[(places & PLACE) >= offset] - offset
        return wanted[starts.take(starts.searchsorted(wanted), mode="clip") == wanted]
    wanted = starts + offset
    return starts[places.take(places.searchsorted(wanted), mode="clip") == wanted]
