"""How alike two views of a page are, from 0 to 1."""

import re
from collections import Counter
from functools import reduce
from io import BytesIO
from typing import Any

from PIL import Image, ImageChops, ImageFilter

CELL = 8  # pixels; pictures are compared at this coarseness, so that compression and a slight shift do not count
NOTICEABLE = 16  # of 255, in any colour
MIN_INK = 0.03  # of the picture: on a nearly empty page, one changed word is not a large share
KEPT_SIZE = 960, 600

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_]+")  # numbers are left out, as clocks and counters differ


def text_match(captured: str, replayed: str) -> float | None:
    """Return the share of the captured words that replay shows."""
    then, now = (Counter(_WORD.findall(text.casefold())) for text in (captured, replayed))
    return (then & now).total() / then.total() if then else None


def picture_match(captured: bytes, replayed: bytes) -> tuple[float, bytes]:
    """Return the share of the two pictures that agrees, not counting background, and a picture with the rest in red."""
    then, now = (_opened(picture) for picture in (captured, replayed))
    coarse = [picture.reduce(CELL).filter(ImageFilter.BoxBlur(1)) for picture in (then, now.resize(then.size))]
    differing = _differing(*coarse)
    ink = reduce(ImageChops.lighter, [differing, *(_differing(each, _background(each)) for each in coarse)])
    cells = max(ink.histogram()[255], MIN_INK * ink.width * ink.height)
    pale = Image.blend(then.convert("L").convert("RGB"), Image.new("RGB", then.size, "white"), 0.55)
    marked = Image.blend(pale, Image.new("RGB", then.size, (215, 25, 25)), 0.6)
    mask = differing.resize(then.size, Image.Resampling.NEAREST)
    return 1 - differing.histogram()[255] / cells, _kept(Image.composite(marked, pale, mask))


def reduced(picture: bytes) -> bytes:
    return _kept(_opened(picture))


def _opened(picture: bytes) -> Image.Image:
    return Image.open(BytesIO(picture), formats=["JPEG"]).convert("RGB")


def _kept(picture: Image.Image) -> bytes:
    out = BytesIO()
    picture.resize(KEPT_SIZE, Image.Resampling.LANCZOS).save(out, "WEBP", quality=65)
    return out.getvalue()


def _differing(one: Image.Image, other: Image.Image) -> Image.Image:
    greatest = reduce(ImageChops.lighter, ImageChops.difference(one, other).split())
    return greatest.point(lambda level: 255 * (level > NOTICEABLE))


def _background(picture: Image.Image) -> Image.Image:
    counted: list[Any] = picture.getcolors(picture.width * picture.height) or []
    return Image.new("RGB", picture.size, max(counted)[1])
