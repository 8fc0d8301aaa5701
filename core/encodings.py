"""Turning a person's file into text. Its encoding is never guessed, since a wrong guess garbles names in silence."""

import re
from contextlib import suppress
from itertools import islice

from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _
from w3lib.encoding import read_bom

from core.text import one_line

# Those in which spreadsheet programs save text.
ENCODINGS = {
    "utf-8": _("Unicode"),
    "windows-1252": _("Western European"),
    "macintosh": _("Western European, from a Mac"),
    "cp850": _("Western European, from MS-DOS"),
    "windows-1250": _("Central European"),
    "windows-1257": _("Baltic"),
    "windows-1254": _("Turkish"),
    "windows-1251": _("Cyrillic"),
    "windows-1253": _("Greek"),
    "windows-1255": _("Hebrew"),
    "windows-1256": _("Arabic"),
    "windows-1258": _("Vietnamese"),
    "cp874": _("Thai"),
    "cp932": _("Japanese"),
    "cp949": _("Korean"),
    "gb18030": _("Simplified Chinese"),
    "cp950": _("Traditional Chinese"),
    "utf-16-le": _("Unicode, from Windows"),
    "utf-16-be": _("Unicode, big-endian"),
}
SAMPLE_LINES = 3
_NOT_ASCII = re.compile(r"[^\r\n]{0,30}[^\x00-\x7f][^\r\n]{0,40}")
_LINE = re.compile(r"[^\r\n]{1,70}")
_SAMPLED_BYTES = 20_000


class EncodingError(ValidationError):
    """The file is not in the encoding that it was read in, so a person must name the right one."""


def decode(content: bytes, encoding: str = "") -> str:
    """Return the text, read as its byte-order mark says, or else in `encoding`, or else as UTF-8."""
    marked, mark = read_bom(content)
    encoding = marked or encoding or "UTF-8"
    body = content.removeprefix(mark or b"")
    try:
        text = body.decode(encoding)
    except UnicodeDecodeError as error:
        raise _wrong_encoding(encoding, body[: error.start].count(b"\n") + 1) from None
    except (LookupError, ValueError):
        message = _("“%(name)s” is not an encoding. The usual ones are: %(names)s.")
        raise EncodingError(message % {"name": one_line(encoding), "names": ", ".join(ENCODINGS)}) from None
    if text.count("\0") * 20 > len(text):  # valid UTF-8, but no text
        raise _wrong_encoding(encoding, 1)
    return text


def sample_lines(content: bytes) -> dict[str, list[str]]:
    """Return, for each encoding that can read the file, a few lines by which a person can judge it."""
    accented = re.search(rb"[\x80-\xff]", content)
    share = accented.start() / len(content) if accented else 0
    samples = {}
    for encoding in ENCODINGS:
        with suppress(EncodingError):
            text = decode(content, encoding)
            start = max(0, int(share * len(text)) - _SAMPLED_BYTES // 2)
            part = text[start : start + _SAMPLED_BYTES]
            lines = _NOT_ASCII.finditer(part) if not part.isascii() else _LINE.finditer(part)
            samples[encoding] = [one_line(line[0]) for line in islice(lines, SAMPLE_LINES)]
    return samples


def _wrong_encoding(encoding: str, line: int) -> EncodingError:
    message = _(
        "The file is not in %(encoding)s: line %(line)d cannot be read so. "
        "Give its encoding, such as windows-1252, or save it as “CSV UTF-8”."
    )
    return EncodingError(message % {"encoding": encoding, "line": line})
