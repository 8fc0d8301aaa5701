"""A page's print: the same whenever only its dates, counters and tokens differ."""

import re
from collections.abc import Iterable
from hashlib import blake2b

from crawler.traps.novelty import DATE_WORD

Print = str  # a hash of the words, then one of each group of numbers

GROUPS = 8
CHANGED_GROUPS = 4  # a counter or two that nothing gives away cannot reach so many; a table of results does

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
_COUNTER = re.compile(
    r"visit|besuch|view|\bhits?\b|counter|\blikes?\b|comment|\bshares?\b|follower|online|guest|reader|download"
    r"|generated|rendered|served|quer(?:y|ies)|updated|modified|uptime|°"
)
_WORD, _NUMBER = re.compile(r"[^\W\d_]+"), re.compile(r"\d+(?:[.,]\d+)*")
_SENTENCE_WORDS = 7


def brief_hash(text: str, size: int = 8) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=size).hexdigest()


def fingerprint_of(lines: Iterable[str]) -> Print:
    """Empty for a page without text. The order of its lines does not count, since lists are often shuffled."""
    phrases: set[str] = set()
    figures: list[str] = []
    for line in lines:
        line = _TOKEN.sub(" ", line).lower()
        line = _DATE.sub(" ", _LABELLED_TOKEN.sub(" ", line))
        written = _WORD.findall(line)
        words = [word for word in written if not DATE_WORD.fullmatch(word)]
        numbers = _NUMBER.findall(line)
        if numbers and _COUNTER.search(line):
            words = [word.removesuffix("s") for word in words]  # "1 comment" becomes "2 comments"
        elif len(words) == len(written):  # beside the name of a month, a number is a day
            (words if len(words) >= _SENTENCE_WORDS else figures).extend(numbers)
        phrases.add(" ".join(words))
    if not (phrases := phrases - {""}) and not figures:
        return ""
    groups = (brief_hash(" ".join(figures[start::GROUPS]), 1) for start in range(GROUPS))
    return brief_hash("\n".join(sorted(phrases)), 4) + "".join(groups)


def differ(one: Print, other: Print) -> bool:
    changed_groups = sum(one[at : at + 2] != other[at : at + 2] for at in range(8, 8 + 2 * GROUPS, 2))
    return one[:8] != other[:8] or changed_groups >= CHANGED_GROUPS
