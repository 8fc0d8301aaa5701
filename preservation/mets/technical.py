"""textMD for a text, and MIX for an image. Only an image's header is read, so a huge one costs no more."""

import codecs
import re
from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from typing import Any

from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding, read_bom

from acquisition.content import Reply
from catalog.records.languages import tag_of
from preservation.mets.markup import branch, leaf
from preservation.packages.selection import ExportRow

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


IMAGE_BYTES = 2 * 1024 * 1024  # a header may lie behind a thumbnail and a colour profile

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP", "ICO", "TIFF", "JPEG2000")
_COMPRESSION = {"PNG": "Deflate", "JPEG": "JPEG", "GIF": "LZW", "WEBP": "WebP", "AVIF": "AV1", "JPEG2000": "JPEG 2000"}
_COLOURS = {"1": "BlackIsZero", "L": "BlackIsZero", "LA": "BlackIsZero", "P": "PaletteColor", "RGBA": "RGB"}
_BITS = {"1": 1, "I;16": 16, "I;16B": 16, "I": 32, "F": 32}
_ENDINGS = {"JPEG": b"\xff\xd9", "GIF": b"\x00;"}


def is_image(mime: str) -> bool:
    return mime.startswith("image/") and not mime.endswith("xml")


def mix(row: ExportRow, reply: Reply) -> str:
    """Return MIX. A broken image keeps what the server said and its header still shows, with a note of the fault."""
    from PIL import Image  # slow to load

    mime, compression, measures, fault = row.mime, "", "", ""
    try:
        with Image.open(BytesIO(reply.body), formats=_FORMATS) as image:
            mime, compression = image.get_format_mimetype() or mime, _COMPRESSION.get(image.format or "", "")
            measures = _measures(image)
            if len(reply.body) < IMAGE_BYTES:
                fault = "" if _ENDINGS.get(image.format or "", b"") in reply.body else "The image is cut short."
                image.verify()
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        fault = "The image claims too many pixels to be opened safely."
    except Exception:  # Pillow fails on damage in many ways
        fault = "The image is damaged after its header." if measures else "The image's header cannot be read."
    if reply.truncated:
        fault = "The crawler took only the start of the image."
    identifier = leaf("mix:objectIdentifierType", "URL") + leaf("mix:objectIdentifierValue", row.url)
    basics = branch(
        "mix:BasicDigitalObjectInformation",
        branch("mix:ObjectIdentifier", identifier),
        leaf("mix:fileSize", str(row.size)),
        branch("mix:FormatDesignation", leaf("mix:formatName", mime)),
        branch("mix:Compression", leaf("mix:compressionScheme", compression)),
    )
    return branch("mix:mix", basics, measures, branch("mix:Extension", leaf("mods:note", fault, 'type="condition"')))


def _measures(image: Any) -> str:
    size = leaf("mix:imageWidth", image.width) + leaf("mix:imageHeight", image.height)
    dots = (0, 0)
    with suppress(KeyError, TypeError, ValueError, OverflowError, ZeroDivisionError):
        dots = round(float(image.info["dpi"][0])), round(float(image.info["dpi"][1]))
    colours, assessment = _encoding(image.mode, len(image.getbands()), *dots)
    return branch("mix:BasicImageInformation", branch("mix:BasicImageCharacteristics", size, colours)) + assessment


@lru_cache(256)
def _encoding(mode: str, samples: int, across: int, down: int) -> tuple[str, str]:
    """Return the elements for colour and resolution, which most of a site's images share."""
    resolution = branch(
        "mix:SpatialMetrics",
        leaf("mix:samplingFrequencyUnit", "in."),
        branch("mix:xSamplingFrequency", leaf("mix:numerator", across)),
        branch("mix:ySamplingFrequency", leaf("mix:numerator", down)),
    )
    bits = leaf("mix:bitsPerSampleValue", _BITS.get(mode, 8)) * samples + leaf("mix:bitsPerSampleUnit", "integer")
    encoding = branch("mix:ImageColorEncoding", branch("mix:BitsPerSample", bits), leaf("mix:samplesPerPixel", samples))
    return (
        branch("mix:PhotometricInterpretation", leaf("mix:colorSpace", _COLOURS.get(mode, mode))),
        branch("mix:ImageAssessmentMetadata", resolution if min(across, down) > 0 else "", encoding),
    )
