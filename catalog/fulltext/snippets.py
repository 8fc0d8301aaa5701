"""The passage of a text that best shows why it matched, with the matches marked."""

from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from catalog.fulltext.words import WORD

SHOWN = 38  # words
_LEAD = 8
_PLACES = 200  # of each phrase, that are considered
_LONGEST = 120  # characters of one word, with what follows it


class SnippetPart(NamedTuple):
    text: str
    is_match: bool


class _Place(NamedTuple):
    start: int  # in words
    end: int
    phrase: str


def snippet(written: str, words: str, phrases: list[str], shown: int = SHOWN) -> list[SnippetPart]:
    """`words` is `spaced(written)`."""
    places = sorted(place for phrase in phrases for place in islice(_places(words, phrase), _PLACES))
    total = words.count(" ") - 1
    first = max(0, min(_best_start(places, shown - _LEAD) - _LEAD, total - shown))
    near = [place for place in places if place.end > first and place.start < first + shown]
    marked = {number for place in near for number in range(place.start, place.end)}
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


def _places(words: str, phrase: str) -> Iterator[_Place]:
    length, number, done = phrase.count(" ") - 1, 0, 0
    at = words.find(phrase)
    while at >= 0:
        number += words.count(" ", done, at)
        yield _Place(number, number + length, phrase)
        done, at = at, words.find(phrase, at + 1)


def _best_start(places: list[_Place], width: int) -> int:
    """The first place from which the most different phrases are in sight."""

    def variety(index: int) -> int:
        return len(
            {place.phrase for place in places[index : index + width] if place.end <= places[index].start + width}
        )

    return places[max(range(len(places)), key=variety)].start if places else 0
