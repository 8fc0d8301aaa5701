"""Cutting text into words. It is done here and not by the database, so that both databases find the same."""

import re
import unicodedata
from functools import lru_cache

import regex

from core.characters import APOSTROPHES
from core.text import folded, printable

EDITION = 2  # of the rules here and in inflections.py. An index that was made by other rules is rebuilt.
MAX_LETTERS = 60  # of one word

_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Myanmar}\p{Khmer}ーｰ]&&[\p{L}\p{M}\p{Nl}]]"
_VOICED = "[\uff9e\uff9f]"  # the marks of half-width kana
_FIRST = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}--[{APOSTROPHES}\N{{ARABIC TATWEEL}}]]"
_FURTHER = rf"[[\p{{L}}\p{{N}}\p{{M}}\p{{Default_Ignorable_Code_Point}}]--{_UNSPACED}--[{APOSTROPHES}]]"
# In scripts without spaces, each sign is a word. The first choice is only a short cut.
WORD = regex.compile(rf"[a-zA-Z0-9]++(?![^\x00-\x7f])|{_FIRST}{_FURTHER}*+|{_UNSPACED}{_VOICED}?", regex.V1)
_ASCII_WORD = re.compile("[a-z0-9]+")
_UNSPACED_SIGN = regex.compile(_UNSPACED, regex.V1)
_INVISIBLE = re.compile("[\xad\u200b\u2060\ufeff\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069]")


def tidy(text: str) -> str:
    """Return the text as it is shown."""
    visible = _INVISIBLE.sub("", printable(text.replace("\f", " ")))
    return " ".join(unicodedata.normalize("NFC", visible).split())


def spaced(text: str) -> str:
    """Return tidy text as it is searched: a plain word for each match of WORD, with a space on either side."""
    return " ".join(["", *words_in(text), ""])


def words_in(text: str) -> list[str]:
    """Return a plain word for each match of WORD."""
    if text.isascii():
        return [word[:MAX_LETTERS] for word in _ASCII_WORD.findall(text.lower())]
    return [word[:MAX_LETTERS].lower() if word.isascii() else _plain(word) for word in WORD.findall(text)]


def is_unspaced(word: str) -> bool:
    """Return whether the word is a sign of a script that is written without spaces."""
    return bool(_UNSPACED_SIGN.match(word))


@lru_cache(20_000)
def _plain(word: str) -> str:
    letters = "".join(c for c in folded(word[: 4 * MAX_LETTERS]) if c.isalnum() or not c.isascii())
    return letters[:MAX_LETTERS] or "\ufffd"
