"""Links in the text of scripts and JSON. Only strings that are very likely addresses count."""

import re

from crawler.frontier import Hop
from crawler.links.found import Found

_REQUISITES = "gif|jpe?g|png|webp|avif|svg|ico|css|m?js|json|woff2?|ttf|otf|mp[34]|webm|ogg|m4[av]|m3u8|vtt|swf|wasm"
_PAGES = "[sx]?html?|php|aspx?|jsp|cfm|pdf|docx?|xlsx?"
_ADDRESS = re.compile(
    rf"(?:(?:https?:)?//[^/]+/)?[\w~%@,=:/.-]*[\w)-]\.(?:(?P<requisite>{_REQUISITES})|{_PAGES})(?:[?#].*)?",
    re.IGNORECASE,
)
_STRING = re.compile(r"""["'`]([^\s"'`<>{}|^*.]{0,500}+\.[^\s"'`<>{}|^*]{2,1000}+)(?=["'`])""")  # with a dot in it
_EXTENSION = re.compile(rf"\.(?:{_REQUISITES}|{_PAGES})\b", re.IGNORECASE)
_IMPORT = re.compile(r"""(?:import\s*+\(?|from)\s*+["']((?:\.{0,2}|https?:/)/[^\s"']{1,1000}+)["'](?!\s*\+)""")
_NAVIGATION = re.compile(
    r"""(?:location(?:\.href)?\s*+=|(?:location\.(?:assign|replace)|window\.open)\s*+\()"""
    r"""\s*+["']([^\s"'<>{}]{1,1000}+)["'](?!\s*\+)"""
)
_ESCAPE = re.compile(r"\\+(?:u00([2-7][0-9a-fA-F])|x([2-7][0-9a-fA-F])|(/)|$)")


def extract(text: str, found: Found, page: str = "") -> None:
    """`page` is the one that loads a script file: most of a script's addresses are relative to that."""
    imported = set(_IMPORT.findall(text))
    for reference in imported:
        found.add(reference, Hop.EMBED)
    for reference in _NAVIGATION.findall(text):
        found.add(_unescaped(reference), Hop.INFERRED, page)
    for string in _STRING.finditer(text):
        if not _EXTENSION.search(string[1]) or string[1] in imported:
            continue
        # Part of an address that is put together at run time is no address.
        joined = text[max(0, string.start() - 3) : string.start()].rstrip().endswith("+")
        if not joined and not string[1].endswith("="):
            guess(_unescaped(string[1]), found, page)


def guess(text: str, found: Found, page: str = "") -> None:
    """Add `text` if it looks like the address of a file."""
    if len(text) > 2000 or not (address := _ADDRESS.fullmatch(text)):
        return
    if "/" not in text and text.endswith(".js") and not text.islower():  # a name such as Node.js
        return
    found.add(text, Hop.SPECULATIVE if address["requisite"] else Hop.INFERRED, page)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(code, 16)) if (code := escape[1] or escape[2]) else escape[3] or "", text)
