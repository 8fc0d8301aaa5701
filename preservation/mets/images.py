"""MIX for an image, from its header. No pixel is decoded, so a huge image costs no more than a small one."""

from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from typing import Any

from acquisition.content import Reply
from preservation.mets.markup import branch, leaf
from preservation.packages.selection import ExportRow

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
