"""The character set in which a browser reads a page, a stylesheet or a script, and writes its links' queries."""

import codecs
import re
from urllib.parse import quote

from w3lib.encoding import (
    html_body_declared_encoding,
    html_encoding,
    http_content_type_encoding,
    read_bom,
    resolve_encoding,
    to_unicode,
)

UTF_8 = "utf-8"

_CSS_CHARSET = re.compile(rb'@charset "([\w-]{1,40})";')
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_LEFT_IN_QUERY = "!$%&()*+,/:;=?@[\\]^`{|}"


def page_charset(content_type: str, content: bytes) -> str:
    """Return the name of Python's codec for a page. It is guessed from the bytes if nothing states it."""
    if content.isascii() and not (http_content_type_encoding(content_type) or read_bom(content)[0]):
        # Even with nothing to decode, the charset decides for the page's links and scripts.
        return html_body_declared_encoding(content) or ("cp1252" if is_ascii(content) else "iso2022_jp")
    return html_encoding(content_type, content)


def is_guessed(content_type: str, content: bytes) -> bool:
    """Return whether a page states no charset, and is neither plain ASCII nor UTF-8."""
    return not (own_charset(content_type, content) or is_ascii(content) or html_body_declared_encoding(content))


def page_markup(content_type: str, content: bytes) -> str:
    return text_in(content, page_charset(content_type, content))


def own_charset(content_type: str, start: bytes) -> str:
    """Return the charset that a script or a stylesheet states, or UTF-8 if it plainly is that, or else nothing."""
    rule = _CSS_CHARSET.match(start)
    in_rule = resolve_encoding(rule[1].decode()) if rule else None
    if in_rule and in_rule.startswith("utf"):  # it could not have been read if it were UTF-16
        in_rule = UTF_8
    if stated := read_bom(start)[0] or http_content_type_encoding(content_type) or in_rule:
        return stated
    try:
        codecs.getincrementaldecoder(UTF_8)().decode(start)  # the last character may be cut short
    except UnicodeDecodeError:
        return ""
    return "" if start.isascii() else UTF_8


def file_charset(content_type: str, content: bytes, inherited: str = "") -> str:
    """Return the charset of a script or a stylesheet. One that has none of its own has that of its page."""
    if own := own_charset(content_type, content):
        return own
    if inherited:
        return inherited if is_legacy(inherited) else UTF_8
    return UTF_8 if is_ascii(content) else page_charset("", content)


def is_legacy(charset: str) -> bool:
    return bool(charset) and not charset.startswith("utf") and charset not in ("replacement", "x-user-defined")


def text_in(content: bytes, charset: str) -> str:
    return to_unicode(content.removeprefix(read_bom(content)[1] or b""), charset)


def quoted_in(text: str, charset: str) -> str:
    """Percent-encode what is not ASCII, as a browser does in a query on a page in this charset."""
    return _NOT_ASCII.sub(lambda run: _quoted(run[0], charset), text)


def _quoted(run: str, charset: str) -> str:
    try:
        return quote(run.encode(charset), _LEFT_IN_QUERY)
    except UnicodeEncodeError:
        if len(run) == 1:
            return f"%26%23{ord(run)}%3B"
        return "".join(_quoted(character, charset) for character in run)


def is_ascii(content: bytes) -> bool:
    return content.isascii() and b"\x1b$B" not in content  # ISO-2022-JP has no other bytes
