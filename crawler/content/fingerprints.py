"""A page's fingerprint: the same whenever only its dates, counters and tokens differ.

QA and appraisal store fingerprints. A change here, or in the visible text, needs a migration that empties theirs.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from itertools import pairwise

from crawler.traps.novelty import DATE_WORD

GROUPS = 8
CHANGED_GROUPS = 4  # a counter or two that nothing gives away cannot reach so many; a list of results does
MIN_TABLE_ROWS = 2  # with figures: a single one may lay out a page and its counter

_DATE = re.compile(
    r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]\.?m\b\.?)?(?:\s?(?:z|utc|gmt|[a-z]{1,2}[sd]t|cet)\b)?(?:\s?[+-]\d\d:?\d\d)?"
    r"|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}t?|\b(?:19|20)\d\d\b|\b\d\d?(?:st|nd|rd|th)\b"
    r"|\b(?:\d+|an?|one|a few) (?:second|sec|minute|min|hour|day|week|month|year)s?\b(?: ago)?"
    r"|\b(?:just now|today|yesterday|tomorrow|good (?:morning|afternoon|evening))\b"
)
_TOKEN = re.compile(
    r"(?<![\w-])(?:(?=[\w+/=-]{0,200}\d)(?=[\w+/=-]{0,200}[A-Za-z])[\w+/=-]{6,}"  # letters and digits
    r"|(?:[a-z]*+[A-Z]++[a-z]++){3}\w*|[a-f]{8,}\b|[A-Za-z]{26,})",
    re.ASCII,
)
_LABELLED_TOKEN = re.compile(r"\b(session|token|nonce|csrf|request|ray|trace|build)([ _-]?id)?\s?[:=#]\s?\S+")
COUNTER = re.compile(
    r"visit|besuch|\b(?:page)?view|\bhits?\b|counter|\blikes?\b|comment|\bshares?\b|follower|online|guest|reader|download"
    r"|generated|rendered|served|quer(?:y|ies)|updated|modified|uptime|°"
)
_MARK = re.compile(r"[\d:=#İ]")  # the dotted I becomes two characters in lower case
_TIME_WORD = re.compile(
    r"^(?:(?:second|sec|minute|min|hour|day|week|month|year)s?|now|today|yesterday|tomorrow|morning|afternoon|evening)$"
)
_WORD = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
SENTENCE_WORDS = 7


def brief_hash(text: str, size: int = 8) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=size).hexdigest()


def fingerprint_of(lines: Iterable[str]) -> str:
    """Return a hash of the words, then one of each group of lone numbers. Empty for a page without text.

    The order of the lines does not count, since lists are often shuffled. Numbers in sentences and tables are words.
    """
    phrases: set[str] = set()
    figures: list[str] = []
    rows: list[tuple[list[str], list[str]]] = []
    for line in lines:
        words, numbers = steady_parts(line)
        phrases.add(" ".join(words))
        if numbers and "\t" in line:
            rows.append((words, numbers))
        elif len(words) >= SENTENCE_WORDS:
            phrases.add(" ".join(words + numbers))
        else:
            figures += numbers
    for words, numbers in rows:
        if len(rows) >= MIN_TABLE_ROWS:
            phrases.add(" ".join(words + numbers))
        else:
            figures += numbers
    phrases.discard("")
    if not (phrases or figures):
        return ""
    groups = (brief_hash(" ".join(figures[start::GROUPS]), 1) for start in range(GROUPS))
    return brief_hash("\n".join(sorted(phrases)), 4) + "".join(groups)


def differ(one: str, other: str) -> bool:
    changed_groups = sum(one[at : at + 2] != other[at : at + 2] for at in range(8, 8 + 2 * GROUPS, 2))
    return one[:8] != other[:8] or changed_groups >= CHANGED_GROUPS


def steady_parts(line: str) -> tuple[list[str], list[str]]:
    """Return a line's words and its numbers, without dates, counters and tokens."""
    if not _MARK.search(line) and all(map(_is_plain, set(_WORD.findall(line)))):  # as most lines of prose are
        return _WORD.findall(line.lower()), []
    return _sifted(line)


@lru_cache(20_000)
def _is_plain(word: str) -> bool:
    """Return whether a word can be no part of a date or a token."""
    return not (_TOKEN.search(word) or DATE_WORD.fullmatch(word.lower()) or _TIME_WORD.search(word.lower()))


def _sifted(line: str) -> tuple[list[str], list[str]]:
    line = _LABELLED_TOKEN.sub(" ", _TOKEN.sub(" ", line).lower())
    words: list[str] = []
    numbers: list[str] = []
    for label, cell in pairwise(["", *line.split("\t")]):
        if not (label and cell.isdecimal()):  # in a column of figures, 2002 is no year
            cell = _DATE.sub(" ", cell)
        written = _WORD.findall(cell)
        kept = [word for word in written if not DATE_WORD.fullmatch(word)]
        found = _NUMBER.findall(cell)
        if found and COUNTER.search(f"{label} {cell}"):
            kept = [word.removesuffix("s") for word in kept]  # "1 comment" becomes "2 comments"
        elif len(kept) == len(written):  # beside the name of a month, a number is a day
            numbers += found
        words += kept
    return words, numbers
