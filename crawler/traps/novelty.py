"""Whether a response brings anything that the capture has not seen."""

import re
from collections.abc import Hashable, Iterable, Iterator
from enum import IntEnum
from itertools import filterfalse, islice, pairwise

from crawler.fetcher import Exchange
from crawler.traps.addresses import hint_in, words_in

NEW_LETTERS = 8
NEW_LETTERS_IN_A_VIEW = 80  # a print or reply page may word its own heading
NEW_NUMBER_PAIRS = 7  # more than a clock and a visitor counter bring
READ_CHARACTERS = 1_000_000
REMEMBERED = 150_000

_BREAKS = (". ", ": ", "? ", "! ", " - ", " | ", "“", "”", '"')
_WORD = re.compile(r"[a-z]*+\d[a-z\d]*+|([^\W\d_]+)")  # numbers and tokens match as nothing
_NUMBER = re.compile(r"(?<!\w)\d++(?:[.,]\d++)*+(?!\w)")
_DATE_PART = re.compile(r"(?:[0-5]?\d|[12]\d{3})(?:\.(?:[0-3]?\d|[12]\d{3}))*")
# In other languages the names of months and days count as new, but only until each has been seen.
DATE_WORD = re.compile(
    r"(jan|feb|m[aä]r|apr|ma[yi]|ju[nl]|aug|sept?|o[ck]t|nov|de[cz])(uary?|ruary?|ch|z|il|[eyi]|ust|ember|ober)?"
    r"|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|(mon|diens|donners|frei|sams|sonn)tag|mittwoch|[ap]m"
    r"|janvier|février|mars|avril|juin|juillet|août|(septem|octo|novem|décem|septiem|octu|noviem|diciem)bre"
    r"|(lun|mar|mercre|jeu|vendre|same)di|dimanche|enero|febrero|marzo|abril|mayo|ju[nl]io|agosto"
    r"|lunes|martes|miércoles|jueves|viernes|sábado|domingo"
)


class Yield(IntEnum):
    NOTHING = 0
    LITTLE = 1  # only dates, counters, tokens, or words from its own address
    NEW = 2


class Recent:
    """A set of hashes that forgets what it has not met for long, so that its memory is bounded."""

    def __init__(self) -> None:
        self._young: set[int] = set()
        self._old: set[int] = set()

    def unseen(self, things: Iterable[Hashable]) -> set[int]:
        """Return the hashes of the things that are new, and remember them."""
        if len(self._young) > REMEMBERED:
            self._young, self._old = set(), self._young
        new = set(map(hash, things)) - self._young
        self._young |= new
        return new - self._old if self._old else new

    def is_new(self, thing: Hashable) -> bool:
        return hash(thing) not in self._young and bool(self.unseen([thing]))


def is_file_on_disk(exchange: Exchange) -> bool:
    """Recognise a static file by its ETag, made from its time and size. It shows no clock, so its digest will do."""
    parts = exchange.header("etag").removeprefix("W/").strip('"').split("-")
    return len(parts) > 1 and f"{exchange.size:x}" in parts and bool(exchange.header("last-modified"))


class Novelty:
    def __init__(self) -> None:
        self._lines, self._phrases, self._gists, self._files = Recent(), Recent(), Recent(), Recent()

    def of_file(self, digest: str) -> Yield:
        return Yield.NEW if self._files.is_new(digest) else Yield.NOTHING

    def of_page(self, url: str, text: str, requisites: Iterable[str], *, by_numbers: bool, has_views: bool) -> Yield:
        """Judge what a page brings. With `has_views` it links to a print or other view, which may quote any of it."""
        # A requisite counts by its name: a trap may change its folder or query. New content counts later.
        names = self._files.unseen(requisite.rpartition("/")[2] for requisite in requisites if "?" not in requisite)
        text = text[:READ_CHARACTERS]
        lines = text.split("\n")
        new = self._lines.unseen(lines)
        if not new:
            return Yield.NEW if names else Yield.NOTHING
        fresh = (line for line in lines if hash(line) in new)
        phrases = self._new_phrases(fresh, len(lines) if has_views else 10)
        needed = NEW_LETTERS_IN_A_VIEW if hint_in(url) else NEW_LETTERS
        if self._has_new_words(phrases, words_in(url), needed) or names:
            return Yield.NEW
        return Yield.NEW if by_numbers and self._has_new_numbers(text) else Yield.LITTLE

    def _new_phrases(self, lines: Iterator[str], at_once: int) -> Iterator[str]:
        """Yield the phrases that are new. Only the lines that the caller reaches are split up and remembered."""
        while batch := list(islice(lines, at_once)):
            text = "\n".join(batch)
            for mark in _BREAKS:
                text = text.replace(mark, "\n")
            phrases = dict.fromkeys(map(str.strip, text.split("\n")))
            new = self._phrases.unseen(phrases)
            yield from (phrase for phrase in phrases if hash(phrase) in new)

    def _has_new_words(self, phrases: Iterable[str], own_words: set[str], needed: int) -> bool:
        letters = 0
        for number, phrase in enumerate(phrases):
            words = _WORD.findall(phrase[:400].lower())
            gist = "".join(filterfalse(DATE_WORD.fullmatch, filterfalse(own_words.__contains__, words)))
            if self._gists.is_new(gist):
                letters += len(gist)
            if letters >= max(needed, 100) or number > 3000:  # a page that is plainly new need not be read to its end
                break
        return letters >= needed

    def _has_new_numbers(self, text: str) -> bool:
        """Return whether the numbers are new, since tables of results differ in nothing else."""
        numbers = (number for number in _NUMBER.findall(text) if not _DATE_PART.fullmatch(number))
        return len(self._gists.unseen(pairwise(numbers))) >= NEW_NUMBER_PAIRS
