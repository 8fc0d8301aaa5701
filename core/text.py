"""Text from people and from crawled pages, made fit to compare and to store."""

import re
from collections.abc import Sequence

from django.utils.translation import gettext as _

from core.characters import plain_characters

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def folded(text: str) -> str:
    """Return the text without case, accents, repeated spaces or variant characters, for comparing and sorting.

    Names and keywords are stored in this form, so a change to it needs a migration that folds them again.
    """
    if not text.isascii():
        text = plain_characters(text)
    return " ".join(text.lower().split())


def printable(text: str) -> str:
    """Return the text without the characters that XML or PostgreSQL cannot hold."""
    return _NOT_IN_XML.sub("", text)


def one_line(text: str) -> str:
    """Return printable text with single spaces. In a mail header, a line break would begin another header."""
    return " ".join(printable(text).split())


def some_of(things: Sequence[object], most: int = 20) -> str:
    """Return their names for a message: the first few, and how many more there are."""
    names = "; ".join(map(str, things[:most]))
    return _("%(names)s; and %(more)d more") % {"names": names, "more": len(things) - most} if things[most:] else names
