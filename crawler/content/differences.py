"""What differs between two texts, less dates, counters and the order of lines.

Sentences are matched by hashing, and single words only within a budget, so the time grows with the texts' length.
The results are stored, so a change here needs a migration that empties `Change` and marks every site as stale.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from crawler.content.fingerprints import CHANGED_GROUPS, COUNTER, SENTENCE_WORDS, steady_parts

SAME, OLD, NEW = "same", "old", "new"
MAX_WORDS = 50_000  # of one text; the rest is not compared
MAX_SENTENCES = 10_000
MAX_LETTERS = 500_000
MAX_SENTENCE_WORDS = 150  # a longer one is cut in parts
WORD_PAIRS = 1_000_000  # the budget for marking single words. After it, changed sentences are marked whole
LOOK_AHEAD = 8  # old sentences, among which a new one's earlier wording is sought

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # each sign counts as a word
_WORD = re.compile(rf"(?:[^\s{_UNSPACED}]{{1,100}}|[{_UNSPACED}])\s*")
_SENTENCE_END = re.compile(r"(?<=[^\W\d_]{4}[.!?]) (?=[^\da-z])|(?<=[。！？])")  # not after "Nov." or "5."
_AMOUNT = re.compile(r"[%$€£¥]")
_DEADLINE = re.compile(r"\b(?:by|before|until|within|over|in|after) (20\d\d\b|(?:\d+|one|a) years?\b(?! ago))")
_MAY = re.compile(r"\bmay\b")
_TALLY = re.compile(r"\d|^no ")


class Run(NamedTuple):
    side: str  # SAME, OLD or NEW
    text: str


class Passage(NamedTuple):
    """A sentence or line. An unchanged one may still differ in a date, so it has the old side's text too."""

    runs: list[Run]
    as_before: str = ""

    @property
    def is_changed(self) -> bool:
        return any(run.side != SAME for run in self.runs)

    @property
    def before(self) -> list[Run]:
        return [Run(SAME, self.as_before)] if self.as_before else [run for run in self.runs if run.side != NEW]

    @property
    def after(self) -> list[Run]:
        return [run for run in self.runs if run.side != OLD]


class _Sentence(NamedTuple):
    text: str
    gist: str  # what must differ for it to have changed
    figures: str  # lone numbers, which may be counters


def words_of(text: str) -> list[str]:
    """Return the words, each with the space that follows it."""
    return _WORD.findall(text)


def words_on(side: str, passages: Iterable[Passage]) -> int:
    return sum(len(words_of(run.text)) for passage in passages for run in passage.runs if run.side == side)


class Room:
    """The limits of one text, which may come in parts."""

    def __init__(self) -> None:
        self.is_exceeded = False  # so that the text's end is left out
        self._sentences = 0
        self._words = 0
        self._letters = 0

    def sentences_of(self, lines: Iterable[str]) -> Iterator[str]:
        """Cut lines into what `compare` takes, for as long as there is room."""
        for line in lines:
            for sentence in [line] if "\t" in line else _SENTENCE_END.split(line):
                words = words_of(sentence)
                for start in range(0, len(words), MAX_SENTENCE_WORDS):
                    if self._words >= MAX_WORDS or self._letters >= MAX_LETTERS or self._sentences >= MAX_SENTENCES:
                        self.is_exceeded = True
                        return
                    part = words[start : start + MAX_SENTENCE_WORDS]
                    text = "".join(part).strip()
                    self._sentences += 1
                    self._words += len(part)
                    self._letters += len(text)
                    yield text


def compare(old: Iterable[str], new: Iterable[str]) -> list[Passage]:
    """Return the new text's passages in order, with those that went in their former places."""
    before, after = _telling([_sentence(text) for text in old], [_sentence(text) for text in new])
    partners = _partners([each.gist for each in before], [each.gist for each in after])
    kept = set(partners.values())
    went_after: dict[int, list[str]] = defaultdict(list)
    anchor = -1
    for index, sentence in enumerate(before):
        if index in kept:
            anchor = index
        else:
            went_after[anchor].append(sentence.text)

    marker = _Marker()
    passages: list[Passage] = []
    came: list[str] = []
    anchor = -1
    for index, sentence in enumerate(after):
        if index in partners:
            passages += marker.passages(went_after[anchor], came)
            anchor = partners[index]
            came = []
            passages.append(Passage([Run(SAME, sentence.text)], before[anchor].text))
        else:
            came.append(sentence.text)
    return [*passages, *marker.passages(went_after[anchor], came)]


def reworded(old: str, new: str) -> list[Run]:
    """Mark the words that differ in two short texts. The time grows with the product of their lengths."""
    before = words_of(old + " ")
    after = words_of(new + " ")
    matcher = SequenceMatcher(None, [word.strip() for word in before], [word.strip() for word in after], autojunk=False)
    runs = []
    for tag, i, j, k, m in matcher.get_opcodes():
        sides = [(SAME, after[k:m])] if tag == "equal" else [(OLD, before[i:j]), (NEW, after[k:m])]
        runs += [Run(side, "".join(words).strip()) for side, words in sides if words]
    return runs


def are_alike(old: str, new: str) -> bool:
    """Return whether two sentences share enough words to be read as one that was reworded."""
    before = {word.strip() for word in words_of(old.lower())}
    after = {word.strip() for word in words_of(new.lower())}
    return 5 * len(before & after) >= len(before) + len(after) > 0


def _sentence(text: str) -> _Sentence:
    words, numbers = steady_parts(text)
    lowered = text.lower()
    is_counter = bool(COUNTER.search(lowered))
    if is_counter and len(words) <= 3 and not numbers and _TALLY.search(lowered):
        return _Sentence(text, "", "")
    # The fingerprint takes these for dates, but they are the heart of a promise.
    if not is_counter and len(words) >= 3:
        words = [*words, *_DEADLINE.findall(lowered)]
        if not any(map(str.isdigit, text)):
            words += _MAY.findall(text)
    is_prose = len(words) >= SENTENCE_WORDS or (len(words) >= 3 and text.endswith("."))
    if is_prose or (words and "\t" in text) or _AMOUNT.search(text):
        return _Sentence(text, " ".join(words + numbers), "")
    return _Sentence(text, " ".join(words), " ".join(numbers))


def _telling(before: list[_Sentence], after: list[_Sentence]) -> list[list[_Sentence]]:
    """Drop what is only a date or a counter. Lone numbers count if many differ, as in a list of results."""
    old, new = (Counter((each.gist, each.figures) for each in side if each.figures) for side in (before, after))
    sides = [before, after]
    if min((old - new).total(), (new - old).total()) >= CHANGED_GROUPS:
        sides = [[each._replace(gist=f"{each.gist} {each.figures}".strip()) for each in side] for side in sides]
    return [[each for each in side if each.gist] for side in sides]


def _partners(before: Sequence[str], after: Sequence[str]) -> dict[int, int]:
    """Return the old position of each new one that has an equal. Of several, those with equal neighbours pair first."""
    partners: dict[int, int] = {}
    for context in (1, 0):
        taken = set(partners.values())
        free: dict[tuple[str, ...], deque[int]] = defaultdict(deque)
        for index in range(len(before)):
            if index not in taken:
                free[tuple(before[max(index - context, 0) : index + 1])].append(index)
        for index in range(len(after)):
            equals = free.get(tuple(after[max(index - context, 0) : index + 1]))
            if equals and index not in partners:
                partners[index] = equals.popleft()
    return partners


class _Marker:
    """Marks single words, for as long as one comparison's budget lasts."""

    def __init__(self) -> None:
        self._budget = WORD_PAIRS

    def passages(self, went: list[str], came: list[str]) -> Iterator[Passage]:
        """Yield the passages for a place at which some sentences went and others came."""
        position = 0
        fresh: list[Passage] = []
        for new in came:
            ahead = range(position, min(position + LOOK_AHEAD, len(went)))
            found = next((index for index in ahead if are_alike(went[index], new)), None)
            if found is None or not self._spend(went[found], new):
                fresh.append(Passage([Run(NEW, new)]))
                continue
            yield from (Passage([Run(OLD, old)]) for old in went[position:found])
            yield from fresh
            yield Passage(reworded(went[found], new))
            position = found + 1
            fresh = []
        yield from (Passage([Run(OLD, old)]) for old in went[position:])
        yield from fresh

    def _spend(self, old: str, new: str) -> bool:
        before = [word.strip() for word in words_of(old)]
        repeats = max(Counter(before).values())  # each of which makes the matcher look again
        self._budget -= len(before) * len(words_of(new)) * repeats
        return self._budget >= 0
