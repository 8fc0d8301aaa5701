"""textMD for a text."""

import codecs
import re

from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding, read_bom

from acquisition.content import Reply
from catalog.records.languages import tag_of
from preservation.mets.markup import branch, leaf

# The schema takes only names from its own list. These are the ones that browsers read.
_CHARSETS = {
    codecs.lookup(name).name: name
    for name in (
        *("UTF-8", "UTF-16", "UTF-16BE", "UTF-16LE", "UTF-32BE", "UTF-32LE", "KOI8-R", "KOI8-U", "IBM866"),
        *("macintosh", "EUC-JP", "Big5-HKSCS"),
        *(f"ISO-8859-{part}" for part in (2, 3, 4, 5, 6, 7, 8, 10, 13, 14, 15, 16)),
        *(f"windows-{page}" for page in range(1250, 1259)),
    )
} | {"cp932": "Windows-31J", "cp949": "EUC-KR", "cp874": "TIS-620"}
_UNLISTED_LANGUAGES = ("arg", "hat", "hbs", "iii", "lim")  # of those that have a two-letter code too
_LINEBREAKS = {b"\r\n": "CR/LF", b"\n": "LF", b"\r": "CR"}
_LINEBREAK = re.compile(b"|".join(_LINEBREAKS))
_MARKUP = {"text/html": ("SGML", "HTML"), "application/xhtml+xml": ("XML", "XHTML"), "image/svg+xml": ("XML", "SVG")}


def is_text(mime: str) -> bool:
    return mime.startswith("text/") or mime.endswith(("xml", "json", "javascript", "ecmascript"))


def text_md(mime: str, reply: Reply, language: str = "") -> str:
    """Return textMD that names no file, so like texts can share it. The charset is the declared one, as in browsers."""
    basis, markup = _MARKUP.get(mime, ("XML" if mime.endswith("xml") else "", ""))
    codec = read_bom(reply.body)[0] or http_content_type_encoding(reply.content_type)
    codec = codec or (html_body_declared_encoding(reply.body) if basis else None)
    charset = _CHARSETS.get(codecs.lookup(codec).name, "") if codec else ""
    linebreak = None if charset.startswith(("UTF-16", "UTF-32")) else _LINEBREAK.search(reply.body)
    note = "" if charset else f"Its charset is {codec}." if codec else "It declares no charset."
    is_listed = len(tag_of(language)) == 2 and language not in _UNLISTED_LANGUAGES
    return branch(
        "textMD:textMD",
        branch(
            "textMD:character_info",
            leaf("textMD:charset", charset),
            leaf("textMD:linebreak", linebreak and _LINEBREAKS[linebreak[0]]),
        ),
        leaf("textMD:language", language) if is_listed else leaf("textMD:alt_language", language),
        leaf("textMD:markup_basis", basis),
        leaf("textMD:markup_language", markup),
        leaf("textMD:textNote", "Its record is damaged." if reply.is_damaged else note),
    )
