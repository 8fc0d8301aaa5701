"""Cutting text into words. It is done here and not by the database, so that both databases find the same."""

import re
import unicodedata
from functools import lru_cache

from core.text import folded, printable

EDITION = 1  # of the rules in this module. An index that was made by other rules is rebuilt.
MAX_LETTERS = 60  # of one word

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"  # each sign is a word
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # which \w leaves out
WORD = re.compile(rf"(?:[^\W_{_UNSPACED}]++|[{_MARKS}]++)++|[{_UNSPACED}]")
_INVISIBLE = re.compile("[\xad\u200b\u2060\ufeff\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069]")
_QUOTES = re.compile('["“”„«»]')


def tidy(text: str) -> str:
    """Return the text as it is shown."""
    visible = _INVISIBLE.sub("", printable(text.replace("\f", " ")))
    return " ".join(unicodedata.normalize("NFC", visible).split())


def spaced(text: str) -> str:
    """Return tidy text as it is searched: a plain word for each match of WORD, with a space on either side."""
    words = (word[:MAX_LETTERS].lower() if word.isascii() else _plain(word) for word in WORD.findall(text))
    return " ".join(["", *words, ""])


def phrases_in(question: str) -> list[str]:
    """Return the `spaced` phrases that a page must hold. Words form one in quotation marks, or joined as in e-mail."""
    parts = _QUOTES.split(tidy(question))
    runs = (run for index, part in enumerate(parts) for run in ([part] if index % 2 else part.split()))
    return [phrase for phrase in dict.fromkeys(map(spaced, runs)) if phrase.strip()]


def language_of(text: str) -> str:
    """Return the ISO 639-2/B code of a written text's language, or "" if it cannot be told."""
    return ""


def stems(words: list[str], language: str) -> list[str]:
    """Return what each of these folded words shares with its inflections."""
    return words


def together(phrases: list[str]) -> str:
    """Join the phrases into one."""
    return "".join(phrases).replace("  ", " ")


@lru_cache(20_000)
def _plain(word: str) -> str:
    letters = "".join(c for c in folded(word[:MAX_LETTERS]) if c.isalnum() or not c.isascii())
    return letters or "\ufffd"
