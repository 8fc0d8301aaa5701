"""The passage of a text that best shows why it matched, with the matches marked."""

from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from catalog.fulltext.words import WORD

SHOWN = 38  # words
_LEAD = 8
_MAX_OCCURRENCES = 200  # of each phrase, that are considered
_LONGEST = 120  # characters of one word, with what follows it


class SnippetPart(NamedTuple):
    text: str
    is_match: bool


class _Occurrence(NamedTuple):
    start: int  # in words
    end: int
    phrase: str


def snippet(written: str, words: str, phrases: list[str], shown: int = SHOWN) -> list[SnippetPart]:
    """Return the best passage of `written`, in parts. `words` is `spaced(written)`."""
    found = sorted(each for phrase in phrases for each in islice(_occurrences(words, phrase), _MAX_OCCURRENCES))
    total = words.count(" ") - 1
    first = max(0, min(_best_start(found, shown - _LEAD) - _LEAD, total - shown))
    near = [each for each in found if each.end > first and each.start < first + shown]
    marked = {number for each in near for number in range(each.start, each.end)}
    spans = [match.span() for match in islice(WORD.finditer(written), first, first + shown)]
    if not spans:
        return [SnippetPart(written[:_LONGEST], False)] if written else []
    parts = [SnippetPart("… " if first else written[: spans[0][0]][-_LONGEST:], False)]
    for number, ((start, end), following) in enumerate(zip(spans, [*spans[1:], None], strict=True), first):
        last = written[end:] if number + 1 >= total else " …"
        gap = written[end : following[0]] if following else last
        parts.append(SnippetPart(written[start:end][:_LONGEST], number in marked))
        parts.append(SnippetPart(gap[:_LONGEST], bool(following) and {number, number + 1} <= marked))
    runs = groupby((part for part in parts if part.text), lambda part: part.is_match)
    return [SnippetPart("".join(part.text for part in run), is_match) for is_match, run in runs]


def _occurrences(words: str, phrase: str) -> Iterator[_Occurrence]:
    length = phrase.count(" ") - 1
    number = done = 0
    at = words.find(phrase)
    while at >= 0:
        number += words.count(" ", done, at)
        yield _Occurrence(number, number + length, phrase)
        done = at
        at = words.find(phrase, at + 1)


def _best_start(found: list[_Occurrence], width: int) -> int:
    """Return the first position from which the most different phrases are in sight."""

    def variety(index: int) -> int:
        end = found[index].start + width
        return len({each.phrase for each in found[index : index + width] if each.end <= end})

    return found[max(range(len(found)), key=variety)].start if found else 0
