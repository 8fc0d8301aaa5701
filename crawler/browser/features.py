"""What a page's markup says of its template: its scripts, and the kinds of element that a script could bring to life.

Features only group pages for `crawler.capture.trials`.
They never decide that a page needs no browser, unless it has no script at all.
"""

import re
from collections.abc import Iterator
from zlib import crc32

from crawler.urls import target_of

MAX_FEATURES = 300
MAX_SCRIPTS = 200
HEAD_BYTES, TAIL_BYTES = 200_000, 50_000  # of a long page, in which elements are looked for
LONG_BYTES = 500_000  # of markup. Such a page is slow to try, and has some odd element by chance alone
SCRIPT_BYTES = 20_000  # of an inline script, in which calls are looked for
SHELL_BYTES, SHELL_WORDS = 30_000, 100  # a page below both may be an application's shell

_SCRIPT = re.compile(rb"<script([\s/][^<>]{0,2000}+)?>")
_DATA_ONLY = re.compile(rb"""type=["']?(?:application/(?:ld\+)?json|speculationrules)""")
_SOURCE = re.compile(rb"""\ssrc\s*=\s*["']?([^"'\s>?]+)""")
_HANDLER = re.compile(rb"""on(?<=\son)[a-z]{3,20}\s?=\s?["'\w]""")  # a fixed beginning is far quicker to find
_SCRIPT_LINK = re.compile(rb"""href=["']?javascript:""")
_STRING = re.compile(rb""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?""")
_CALL = re.compile(rb"\b([a-z_$][\w$]{2,40}+)\(")
_ATTRIBUTE = re.compile(
    rb" ((?:data-|on|aria-(?:cont|exp|hasp)|[a-z]{1,2}-|@)[a-z:.-]{1,40}+(?==)"
    rb"|role=.?(?:button|tab|menu|dialog|listbox|combobox|tree|feed|application|slider))"
)
_ELEMENT = re.compile(
    rb"<(?:(button|select|video|audio|iframe|canvas|details|[a-z]++-[a-z-]++)([^<>]{0,500}+)"
    rb"|(div|section|main|ul|tbody|table)([^<>]{0,500}+)>\s{0,80}+(?:</|loading)"
    rb"|(a)( (?:[^<>]{0,200}? )?href=[\"']?(?:#(?![\w/!])|javascript:)[^<>]{0,200}+))"
)
_NAME = re.compile(rb"""\s(?:class|id)\s?=\s?["']?([^"'\s]*)""")
_VARYING = re.compile(rb"[a-z]*+\d[a-z\d]*+")  # a number, or the hash in a built file's name
_TAG = re.compile(rb"<[^<>]*+>")


def has_script(html: bytes) -> bool:
    html = html.lower()
    return next(_scripts(html), None) is not None or _has_handler(_ends(html))


def features_of(url: str, html: bytes) -> frozenset[int]:
    """Return a page's features as numbers, which keep none of its content: even for scripts, and odd for the rest.

    A page without a script has none.
    """
    html = html.lower()
    scripts = list(_scripts(html))
    markup = _ends(html)
    if not scripts and not _has_handler(markup):
        return frozenset()
    features = {_number(_skeleton(*script)) & ~1 for script in scripts} or {0}
    if len(html) - sum(len(text) for _attributes, text in scripts) > LONG_BYTES:
        return frozenset(features)
    details = set(_ATTRIBUTE.findall(markup))
    for groups in set(_ELEMENT.findall(markup)):
        tag = groups[0] or groups[2] or groups[4]
        details.add(b" ".join([tag, *_NAME.findall(groups[1] or groups[3] or groups[5])]))
    if _is_shell(html, scripts):  # then only its address tells it from another template's page
        details.add(_address_shape(url))
    features.update(sorted(_number(detail) | 1 for detail in details)[:MAX_FEATURES])
    return frozenset(features)


def _scripts(html: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yield each script's attributes and text."""
    at = 0
    for _count in range(MAX_SCRIPTS):
        tag = _SCRIPT.search(html, at)
        if not tag:
            return
        at = html.find(b"</script", tag.end())
        at = len(html) if at < 0 else at
        if not _DATA_ONLY.search(tag[1] or b""):
            yield tag[1] or b"", html[tag.end() : at]


def _has_handler(markup: bytes) -> bool:
    return bool(_HANDLER.search(markup) or _SCRIPT_LINK.search(markup))


def _skeleton(attributes: bytes, text: bytes) -> bytes:
    """Return a script's file name, or the functions that it calls. Its data differs from page to page."""
    if source := _SOURCE.search(attributes):
        return b"/".join(source[1].lstrip(b"./").split(b"/")[-3:])
    return b" ".join(sorted(set(_CALL.findall(_STRING.sub(b"", text[:SCRIPT_BYTES])))))


def _ends(html: bytes) -> bytes:
    return html if len(html) <= HEAD_BYTES + TAIL_BYTES else html[:HEAD_BYTES] + html[-TAIL_BYTES:]


def _is_shell(html: bytes, scripts: list[tuple[bytes, bytes]]) -> bool:
    if len(html) - sum(len(text) for _attributes, text in scripts) > SHELL_BYTES:
        return False
    for _attributes, text in scripts:
        html = html.replace(text, b"", 1)
    return len(_TAG.sub(b" ", html).split()) < SHELL_WORDS


def _address_shape(url: str) -> bytes:
    path, _, query = target_of(url).partition("?")
    folders = path.strip("/").split("/")[:-1]
    names = sorted(parameter.partition("=")[0] for parameter in query.split("&"))
    return " ".join([*folders[:1], str(len(folders)), *names]).lower().encode()


def _number(text: bytes) -> int:
    return crc32(_VARYING.sub(b"0", text))
