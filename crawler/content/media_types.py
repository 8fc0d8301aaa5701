"""What a body is, where its Content-Type is wrong. Browsers go by the first bytes for pictures, sound and fonts."""

import re
import zlib
from contextlib import suppress

GZIP = b"\x1f\x8b\x08"
SNIFFED_BYTES = 512
UNTYPED = ("", "unknown/unknown", "application/unknown", "*/*")

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/avif": rb"....ftypavi[fs]",
    "image/bmp": rb"BM....\0\0\0\0",
    "image/x-icon": rb"\0\0[\x01\x02]\0[^\0]\0",
    "application/pdf": rb"\s{0,64}%PDF-",
    "application/zip": rb"PK\x03\x04",
    "video/mp4": rb"\0\0..ftyp",
    "video/webm": rb"\x1a\x45\xdf\xa3",
    "audio/mpeg": rb"ID3[\x02-\x04]|\xff[\xf2\xf3\xfa\xfb]",
    "audio/ogg": rb"OggS\0",
    "audio/wav": rb"RIFF....WAVE",
    "font/woff": rb"wOFF",
    "font/woff2": rb"wOF2",
    "font/otf": rb"OTTO\0",
    "font/ttf": rb"\0\x01\0\0\0",
}
_TYPES = list(_SIGNATURES)
_SIGNATURE = re.compile(b"|".join(b"(%s)" % each for each in _SIGNATURES.values()), re.DOTALL)
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_UTF_16 = (b"\xff\xfe", b"\xfe\xff")
_MARKUP = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*<(?:!--|(?:!doctype html|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p"
    rb"|meta|frameset)[\s>])",
    re.IGNORECASE,
)
_STATED = re.compile(r"\s*([\w.+*-]{1,60}/[\w.+*-]{1,100})", re.ASCII)
_DOUBTFUL = re.compile(r"text/.*|.*(html\+xml|script|json|octet-stream|download)")


def mime_of(content_type: str) -> str:
    """Return the type without its parameters, in lower case."""
    found = _STATED.match(content_type)
    return found[1].lower() if found else ""


def is_text(start: bytes) -> bool:
    return start.startswith(_UTF_16) or not _CONTROL.search(start, 0, SNIFFED_BYTES)


def by_signature(start: bytes) -> str:
    """Return the type of the picture, PDF file, film, sound or font that begins so, if any does."""
    found = _SIGNATURE.match(start)
    mime = _TYPES[found.lastindex - 1] if found and found.lastindex else ""
    return mime if mime and (mime == "application/pdf" or not is_text(start)) else ""


def real_type(mime: str, start: bytes) -> str:
    """Return the type by which to treat a plain body, given the stated one."""
    if mime in UNTYPED:
        return by_signature(start) or ("text/html" if _MARKUP.match(start) else mime)
    return (by_signature(start) if _DOUBTFUL.fullmatch(mime) else "") or mime


def indexed_type(mime: str, stored: bytes) -> str:
    """Return the stated type, unless that calls a file a web page. `stored` is the payload's start, perhaps gzipped."""
    if mime != "text/html":
        return mime
    if stored.startswith(GZIP):
        with suppress(zlib.error):
            stored = zlib.decompressobj(31).decompress(stored[: 2 * SNIFFED_BYTES], SNIFFED_BYTES)
    return by_signature(stored) or mime
