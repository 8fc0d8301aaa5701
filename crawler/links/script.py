"""Links in the text of scripts and JSON. Only strings that are very likely addresses count."""

import re
from collections.abc import Iterator
from itertools import islice

from crawler.frontier import Hop
from crawler.links import pictures
from crawler.links.found import MAX_REFERENCES, Found

MAX_LENGTH = 1000

_REQUISITES = (
    "gif|jpe?g|png|webp|avif|svg|ico|css|m?js|json|woff2?|ttf|otf|mp[34d]|webm|ogg|m4[av]|m3u8|vtt|srt|swf|wasm"
)
_PROGRAMS = "php|aspx?|jsp|cfm"
_PAGES = f"[sx]?html?|{_PROGRAMS}|pdf|docx?|xlsx?"
_ADDRESS = re.compile(
    r"(?:(?:https?:)?//[^/]+/)?[\w~%@,=:/.-]*[\w)-]"
    rf"\.(?:(?P<requisite>{_REQUISITES})|(?P<program>{_PROGRAMS})|{_PAGES})(?:[?#].*)?",
    re.IGNORECASE,
)
_RESIZED = re.compile(r"(?:https?:/)?/[^\s?#{}]*\?(?:[^\s{}]*&)?(?:w|width)=[0-9]{2,4}(?:&[^\s{}]*)?")

# Each pattern begins with fixed text, which is found many times faster than a choice is.
_STRING_END = re.compile(
    rf"""\.(?i:{_REQUISITES}|{_PAGES})(?:[?#](?:[^\s"'`<>{{}}|^?#]|\{{\w{{1,6}}\}}){{0,{MAX_LENGTH}}}+)?\\*+(?=["'`])"""
)
_SIZED_ENDS = [
    re.compile(rf"""{name}=(?<=[?&6]{name}=)(?:[0-9]|\{{\w{{1,6}}\}})[^\s"'`<>]{{0,200}}+(?=["'`])""")
    for name in ("w", "width")
]
_MODULE = r"""\s*+["'`]([^\s"'`$]{1,1000}+)["'`](?!\s*\+)"""
_IMPORTS = [re.compile(start + _MODULE) for start in (r"import\s*+\(?", "from")]
_BESIDE_MODULE = re.compile(rf"URL\({_MODULE}\s*+,\s*+import\.meta\.url")
_PLACE = r"""\s*+["']([^\s"'<>{}]{1,1000}+)["'](?!\s*\+)"""
_NAVIGATIONS = [
    re.compile(start + _PLACE)
    for start in (r"location(?:(?:\.href)?\s*+=|\.(?:assign|replace)\()", r"window\.open\s*+\(")
]
# A film's manifest may have any name. The key that it stands under, or the type beside it, gives it away.
_VALUE = r"""\\?["']?\s*+[:=]\s*+\\?["']((?:https?:|\\*+/)[^\s"'<>{}]{1,2000}+)["'](?!\s*\+)"""
_FILM_KEYS = [
    re.compile(rf"{word}(?:_?(?i:url|uri|src|manifest|playlist|stream)){{0,2}}{_VALUE}")
    for word in ("hls", "Hls", "HLS", "dash", "Dash", "DASH", "anifest")
]
_FILM_TYPES = [re.compile(start) for start in ("mpegurl", "mpegURL", r"dash\+xml")]
_SOURCE = re.compile(rf"(?:src|url|file|uri|source){_VALUE}")

_REQUESTS = re.compile(r"fetch\s*\(|XMLHttp|[aA]jax|axios|sendBeacon|\.(?:post|getJSON)\s*\(|\$\.get\s*\(|new Image")
_REQUEST_KEY = re.compile(r"(?:api|endpoint|action|post|submit|handler|track|\.src)\w*\W{1,6}$", re.IGNORECASE)
_SHOWS = re.compile(r"open|pop|win|show|view|go_?to|jump|nav|zoom|fenster|ventana|abrir|ouvrir", re.IGNORECASE)
_ESCAPE = re.compile(r"\\+(?:(?:u00|x)([2-7][0-9a-fA-F])|(/)|$)")


def extract(text: str, found: Found, page: str = "", *, may_run: bool = True) -> None:
    """Add the addresses in a script. Most are relative to `page`, the page that loads the script's file.

    An address such as poll.php?id=3 runs a program on the server, which might do anything. It is guessed only with
    `may_run`, and only from a script that makes no requests of its own.
    """
    if not text:
        return
    named = _add_imports(text, found)
    for pattern in _NAVIGATIONS:
        for reference in pattern.findall(text):
            found.add(_unescaped(reference), Hop.INFERRED, page)
    for reference in _films(text):
        found.add(_unescaped(reference), Hop.SPECULATIVE, page)
    makes_requests = None
    for string, start in _file_names(text):
        if string in named:
            continue
        string = _unescaped(string)
        if may_run and _runs_a_program(string):
            makes_requests = bool(_REQUESTS.search(text)) if makes_requests is None else makes_requests
            if makes_requests or _REQUEST_KEY.search(text, max(0, start - 40), start):
                continue
        guess(string, found, page, may_run=may_run)


def extract_handler(text: str, found: Found) -> None:
    """Add the addresses in an event handler. What it passes to a function counts as a page if that seems to show it."""
    extract(text, found, may_run=bool(_SHOWS.search(re.sub(r"""["'][^"']*+["']""", "", text))))


def guess(text: str, found: Found, page: str = "", *, may_run: bool = True) -> None:
    """Add `text` if it looks like the address of a file or, with `may_run`, of a program on the server."""
    if len(text) > 2 * MAX_LENGTH:
        return
    if "{" in text:
        text = pictures.with_size(text)
    address = "{" not in text and _ADDRESS.fullmatch(text)
    if "=" in text and _RESIZED.fullmatch(text):
        found.add(text, Hop.SPECULATIVE, page)
        return
    if not address or (address["program"] and not may_run):
        return
    if "/" not in text and text.endswith(".js") and not text.islower():  # a name such as Node.js
        return
    found.add(text, Hop.SPECULATIVE if address["requisite"] else Hop.INFERRED, page)


def _add_imports(text: str, found: Found) -> set[str]:
    """Add what a module imports. Return the strings that name it, which are no addresses in their own right."""
    specifiers = dict.fromkeys(specifier for pattern in _IMPORTS for specifier in pattern.findall(text))
    named = set()
    for specifier in islice(specifiers, MAX_REFERENCES):
        if found.import_map:
            reference = found.import_map.resolve(specifier, found.base)
        else:
            reference = specifier if specifier.startswith(("/", "./", "../", "http://", "https://")) else None
        if reference:
            named.add(specifier)
            found.add(reference, Hop.EMBED)
    for reference in _BESIDE_MODULE.findall(text):
        if _ADDRESS.fullmatch(reference):
            named.add(reference)
            found.add(reference, Hop.SPECULATIVE)
    return named


def _films(text: str) -> Iterator[str]:
    for pattern in _FILM_KEYS:
        yield from pattern.findall(text)
    for pattern in _FILM_TYPES:
        for stated in islice(pattern.finditer(text), 1000):
            start = text.rfind("{", max(0, stated.start() - 2 * MAX_LENGTH), stated.start())
            end = text.find("}", stated.end(), stated.end() + 2 * MAX_LENGTH)
            if start >= 0 and end >= 0:
                yield from _SOURCE.findall(text, start, end)


def _file_names(text: str) -> Iterator[tuple[str, int]]:
    """Yield the quoted strings that end like a file's name or a picture's size, and where each begins.

    Those that are only part of an address are left out.
    """
    for pattern in (_STRING_END, *_SIZED_ENDS):
        for end in islice(pattern.finditer(text), MAX_REFERENCES):
            quote = text.rfind(text[end.end()], max(0, end.start() - MAX_LENGTH), end.start())
            joined = text[max(0, quote - 3) : quote].rstrip().endswith("+") or end[0].endswith("=")
            if quote >= 0 and not joined:
                yield text[quote + 1 : end.end()], quote + 1


def _runs_a_program(string: str) -> bool:
    address = _ADDRESS.fullmatch(string)
    return bool(address and address["program"]) and not _RESIZED.fullmatch(string)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else escape[2] or "", text)
