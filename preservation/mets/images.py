"""MIX for an image, from its header. No pixel is decoded, so a huge image costs no more than a small one."""

from contextlib import suppress
from io import BytesIO
from typing import Any

from preservation.mets.markup import branch, leaf
from preservation.records import Reply
from preservation.selection import Row

IMAGE_BYTES = 2 * 1024 * 1024  # a header may lie behind a thumbnail and a colour profile

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP", "ICO", "TIFF", "JPEG2000")
_COMPRESSION = {"PNG": "Deflate", "JPEG": "JPEG", "GIF": "LZW", "WEBP": "WebP", "AVIF": "AV1", "JPEG2000": "JPEG 2000"}
_COLOURS = {"1": "BlackIsZero", "L": "BlackIsZero", "LA": "BlackIsZero", "P": "PaletteColor", "RGBA": "RGB"}
_BITS = {"1": 1, "I;16": 16, "I;16B": 16, "I": 32, "F": 32}
_ENDINGS = {"JPEG": b"\xff\xd9", "GIF": b"\x00;"}


def is_image(mime: str) -> bool:
    return mime.startswith("image/") and not mime.endswith("xml")


def mix(row: Row, reply: Reply) -> str:
    """A broken image keeps what the server said of it and what its header still shows, with a note of the fault."""
    from PIL import Image  # slow to load

    mime, compression, measures, fault = row.mime, "", "", ""
    try:
        with Image.open(BytesIO(reply.body), formats=_FORMATS) as image:
            mime, compression = image.get_format_mimetype() or mime, _COMPRESSION.get(image.format or "", "")
            measures = _characteristics(image) + _assessment(image)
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


def _characteristics(image: Any) -> str:
    colours = branch("mix:PhotometricInterpretation", leaf("mix:colorSpace", _COLOURS.get(image.mode, image.mode)))
    size = leaf("mix:imageWidth", image.width) + leaf("mix:imageHeight", image.height)
    return branch("mix:BasicImageInformation", branch("mix:BasicImageCharacteristics", size, colours))


def _assessment(image: Any) -> str:
    samples, resolution = len(image.getbands()), ""
    with suppress(KeyError, TypeError, ValueError, OverflowError, ZeroDivisionError):
        across, down = (round(float(each)) for each in image.info["dpi"])
        if across > 0 and down > 0:
            resolution = (
                leaf("mix:samplingFrequencyUnit", "in.")
                + branch("mix:xSamplingFrequency", leaf("mix:numerator", across))
                + branch("mix:ySamplingFrequency", leaf("mix:numerator", down))
            )
    bits = leaf("mix:bitsPerSampleValue", _BITS.get(image.mode, 8)) * samples + leaf("mix:bitsPerSampleUnit", "integer")
    encoding = branch("mix:BitsPerSample", bits) + leaf("mix:samplesPerPixel", samples)
    return branch(
        "mix:ImageAssessmentMetadata",
        branch("mix:SpatialMetrics", resolution),
        branch("mix:ImageColorEncoding", encoding),
    )
