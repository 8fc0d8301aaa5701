"""Telling Gleanery's own words on a page from what people typed: ours are those that were offered for translation."""

import re
from contextvars import ContextVar
from gettext import NullTranslations
from html import unescape
from typing import Any

from django.conf import settings
from django.utils.translation import trans_real

_NOT_READ = re.compile(r"<(script|textarea|select|nav|svg)\b.*?</\1>|<[^>]*>", re.DOTALL)
_GAP = re.compile(r"%(?:\(\w+\))?[.\d]*[sdfg]|\{[^}]*\}|<[^>]*>")
_SHORTEST_PHRASE = 3  # words. Anything shorter could be part of a name

_asked: ContextVar[set[str]] = ContextVar("asked")


class _Recorder(NullTranslations):
    """English has no catalogue, so every message reaches this fallback."""

    def gettext(self, message: str) -> str:
        _asked.get(set()).add(message)
        return message

    def ngettext(self, singular: str, plural: str, n: int) -> str:
        return self.gettext(singular if n == 1 else plural)


def start_recording(**kwargs: Any) -> None:
    """Begin to note the messages of a request."""
    english = trans_real.translation(settings.LANGUAGE_CODE)
    if not vars(english).get("is_recorded"):
        vars(english)["is_recorded"] = True
        english.add_fallback(_Recorder())
    _asked.set(set())


def own_texts_in(markup: str) -> list[str]:
    """Return the parts of this request's messages that the markup shows, in its order."""
    pieces = {_tidy(piece) for message in _asked.get(set()) for piece in _GAP.split(message)} - {""}
    phrases = [piece for piece in pieces if len(piece.split()) >= _SHORTEST_PHRASE]
    found = []
    for text in dict.fromkeys(map(_tidy, _NOT_READ.sub("\0", markup).split("\0"))):
        found += [text] if text in pieces else sorted((each for each in phrases if each in text), key=text.find)
    return found


def _tidy(text: str) -> str:
    return " ".join(unescape(text).split())
