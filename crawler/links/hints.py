"""What a link's markup says that it does, where its words do not. Only a capture that has signed in heeds it."""

import re
from collections.abc import Mapping
from functools import lru_cache

from selectolax.lexbor import LexborNode

MAX_MARKUP = 1000
SIGN_OUT = "Sign out"
DELETE = "Delete"

_SIGN_OUT_NAME = re.compile(r"(?<![a-z])(?:log|sign)[_-]?(?:out|off)(?![a-z])", re.IGNORECASE)
_ICON_NAMES = re.compile(r'(?:class|id|data-[\w-]*(?:icon|feather|lucide)|<use[^>]*href|<img[^>]*src)="([^"]*)"')
_LEAVING_ICON = re.compile(r"right-from-bracket|box-arrow-right|exit.to.app|power-off|⏻")
_DELETING_ICON = re.compile(r"(?<![a-z])(?:trash|delete|remove)(?![a-z])|🗑")
_CONFIRMATION = re.compile(r"\bconfirm\s*\(")
_HARMLESS_QUESTION = re.compile(r"leav|extern|download", re.IGNORECASE)


def hint_of(anchor: LexborNode, attributes: Mapping[str, str | None], words: str) -> str:
    """Return the words that a link would have if it said what it does, or nothing. `words` are those that it has."""
    if len(attributes) > 1:
        if _names_sign_out(attributes.get("class")) or _names_sign_out(attributes.get("id")):
            return SIGN_OUT
        handler = attributes.get("onclick")
        if handler and _CONFIRMATION.search(handler) and not _HARMLESS_QUESTION.search(handler):
            return DELETE
    if any(map(str.isalnum, words)):
        return ""
    icons = " ".join([words, *_ICON_NAMES.findall((anchor.html or "")[:MAX_MARKUP])])
    if _SIGN_OUT_NAME.search(icons) or _LEAVING_ICON.search(icons):
        return SIGN_OUT
    return DELETE if _DELETING_ICON.search(icons) else ""


@lru_cache(1024)
def _names_sign_out(names: str | None) -> bool:
    return bool(names and _SIGN_OUT_NAME.search(names))
