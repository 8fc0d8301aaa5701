"""Links in the text of scripts and JSON. Only strings that are very likely addresses count."""

import re
from collections.abc import Iterator
from itertools import islice

from crawler.frontier import Hop
from crawler.links.found import MAX_REFERENCES, Found

MAX_LENGTH = 1000

_REQUISITES = "gif|jpe?g|png|webp|avif|svg|ico|css|m?js|json|woff2?|ttf|otf|mp[34]|webm|ogg|m4[av]|m3u8|vtt|swf|wasm"
_PAGES = "[sx]?html?|php|aspx?|jsp|cfm|pdf|docx?|xlsx?"
_ADDRESS = re.compile(
    rf"(?:(?:https?:)?//[^/]+/)?[\w~%@,=:/.-]*[\w)-]\.(?:(?P<requisite>{_REQUISITES})|{_PAGES})(?:[?#].*)?",
    re.IGNORECASE,
)
# Each pattern begins with fixed text, which is found many times faster than a choice is.
_STRING_END = re.compile(
    rf"""\.(?i:{_REQUISITES}|{_PAGES})(?:[?#][^\s"'`<>{{}}|^*?#]{{0,{MAX_LENGTH}}}+)?\\*+(?=["'`])"""
)
_MODULE = r"""\s*+["']((?:\.{0,2}|https?:/)/[^\s"']{1,1000}+)["'](?!\s*\+)"""
_IMPORTS = [re.compile(start + _MODULE) for start in (r"import\s*+\(?", "from")]
_PLACE = r"""\s*+["']([^\s"'<>{}]{1,1000}+)["'](?!\s*\+)"""
_NAVIGATIONS = [
    re.compile(start + _PLACE)
    for start in (r"location(?:(?:\.href)?\s*+=|\.(?:assign|replace)\()", r"window\.open\s*+\(")
]
_ESCAPE = re.compile(r"\\+(?:(?:u00|x)([2-7][0-9a-fA-F])|(/)|$)")


def extract(text: str, found: Found, page: str = "") -> None:
    """Add the addresses in a script. Most are relative to `page`, the page that loads the script's file."""
    imported = dict.fromkeys(reference for pattern in _IMPORTS for reference in pattern.findall(text))
    for reference in imported:
        found.add(reference, Hop.EMBED)
    for pattern in _NAVIGATIONS:
        for reference in pattern.findall(text):
            found.add(_unescaped(reference), Hop.INFERRED, page)
    for string in _file_names(text):
        if string not in imported:
            guess(_unescaped(string), found, page)


def guess(text: str, found: Found, page: str = "") -> None:
    """Add `text` if it looks like the address of a file."""
    address = len(text) <= 2 * MAX_LENGTH and _ADDRESS.fullmatch(text)
    if not address:
        return
    if "/" not in text and text.endswith(".js") and not text.islower():  # a name such as Node.js
        return
    found.add(text, Hop.SPECULATIVE if address["requisite"] else Hop.INFERRED, page)


def _file_names(text: str) -> Iterator[str]:
    """Yield the quoted strings that end like a file's name, except those that are only part of an address."""
    for end in islice(_STRING_END.finditer(text), MAX_REFERENCES):
        quote = text.rfind(text[end.end()], max(0, end.start() - MAX_LENGTH), end.start())
        joined = text[max(0, quote - 3) : quote].rstrip().endswith("+") or end[0].endswith("=")
        if quote >= 0 and not joined:
            yield text[quote + 1 : end.end()]


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else escape[2] or "", text)
