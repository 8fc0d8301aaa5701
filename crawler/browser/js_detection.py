"""Telling from a page's markup that its scripts build it. This advises people; the crawler learns by trial."""

import re

EXAMINED_BYTES = 10_000  # of markup from each end, less scripts and styles: an application's shell is small
FEW_LETTERS = 200
MAX_BLOCKS = 2000

_BLOCK = re.compile(rb"<(script|style|svg|!--)")
_DATA_ONLY = re.compile(rb"""type=["']?(?:application/(?:ld\+)?json|text/(?:x-)?template|speculationrules)""")
_MEASURING = re.compile(rb"google-?analytics|googletagmanager|gtag\(|datalayer|_gaq|_paq|matomo|piwik|plausible")
_TAG = re.compile(rb"<(?:noscript.*?</noscript|title.*?</title)?[^<>]*+>", re.DOTALL)
_WAITING = rb"(?:\s*+<(?!img|a\s|iframe)[a-z][^<>]*+>){0,3}\s*+(?:loading[^<]{0,30}+)?"
_EMPTY = re.compile(
    rb"<(?P<tag>div|main|section|ul|tbody|canvas|[a-z]++-[a-z-]++)(?P<attributes>[^<>]*+)>"
    rb"(?=\s*+</(?P=tag)|" + _WAITING + rb"(?:</\w++>\s*+){0,3}?</(?P=tag)>\s*+(?:</body|<footer|\Z)"
    rb"|\s*+(?:<\w++[^<>]*+>\s*+)?(?P<loading>loading[^<]{0,30}+)</)"
)
_ID = re.compile(rb"""\sid\s*=\s*["']?([\w-]+)""")
_MOUNT = re.compile(rb"_*(?:root|app|application|next|nuxt|gatsby|svelte|q-app|ember|react|vue)(?:-?(?:root|app))?")
_ON_DEMAND = re.compile(rb"search|suggest|modal|overlay|dialog|toast|tooltip|cookie|consent|error|message")
_TEMPLATED = re.compile(rb" (?:ng-app|ng-view|ui-view|v-for=|v-cloak|x-for=|hx-trigger=.(?:load|revealed))")
_FETCHING = re.compile(rb"fetch\(|xmlhttprequest|\.ajax\(|\.getjson\(|\$\.get\(|\.load\(['\"]|axios")
_WRITING = re.compile(rb"innerhtml|document\.write|insertadjacenthtml|createelement|new image|\.src\s*=|\.html\(")


def looks_script_built(html: bytes) -> bool:
    """Return whether a visitor would see something that a reader of the markup does not."""
    markup, scripts = _apart(html)
    if not scripts:
        return False
    if _TEMPLATED.search(markup):
        return True
    inline = b"".join(scripts)
    is_bare = len(markup) < EXAMINED_BYTES and len(b"".join(_TAG.sub(b"", markup).split())) < FEW_LETTERS
    fetches = bool(_FETCHING.search(inline))
    for empty in _EMPTY.finditer(markup):
        found = _ID.search(empty["attributes"])
        name = found[1] if found else b""
        if _ON_DEMAND.search(name):  # it stays empty until the visitor does something
            continue
        if empty["tag"] in (b"main", b"app-root") or empty["loading"] or _MOUNT.fullmatch(name):
            return True
        if (is_bare and (name or b"-" in empty["tag"])) or (fetches and name and name in inline):
            return True
    shows_nothing = is_bare and not re.search(rb"<(?:img|a|i?frame|video|form|h1|p)[\s>]", markup)
    return shows_nothing or (is_bare and bool(fetches or _WRITING.search(inline)))


def _apart(html: bytes) -> tuple[bytes, list[bytes]]:
    """Return the markup's two ends, and each script there that could change the page, in lower case."""
    html = html.lower()
    markup: list[bytes] = []
    scripts, at, room = [], 0, EXAMINED_BYTES
    while at < len(html) and len(markup) < MAX_BLOCKS:
        block = _BLOCK.search(html, at, at + room)
        if not block:
            markup.append(html[at : at + room])
            at, room = max(at + room, len(html) - EXAMINED_BYTES), EXAMINED_BYTES
            continue
        markup.append(html[at : block.start()])
        room -= len(markup[-1])
        end = html.find(b"-->" if block[1] == b"!--" else b"</" + block[1], block.end())
        if end < 0:
            break
        at = html.find(b">", end) + 1 or len(html)
        if block[1] == b"script":
            script = html[block.start() : end]
            is_measuring = len(script) < 1500 and _MEASURING.search(script)
            if not is_measuring and not _DATA_ONLY.search(script.partition(b">")[0]):
                scripts.append(script[:50_000])
    return b"".join(markup), scripts
