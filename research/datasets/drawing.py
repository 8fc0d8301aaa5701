"""Laying out the picture of links: sites on a ring, each name on a line of its own, and arrows that bend inwards."""

import math
from collections import Counter
from typing import NamedTuple

from django.utils.text import Truncator

from collection.models import Site
from research.datasets.picture import Arrow

WIDTH = 860
RING_WIDTH = 380
LINE = 38  # from one name to the next
MIN_HEIGHT = 150
NAME_LENGTH = 28
HEAD = 9  # an arrowhead's length


class Dot(NamedTuple):
    name: str
    label: str  # the name, cut to fit
    href: str  # of its record, if it is in the collection
    x: int
    y: int
    radius: int
    label_x: int
    anchor: str


class Line(NamedTuple):
    source: Dot
    target: Dot
    pages: int
    path: str
    width: str


class Drawing(NamedTuple):
    width: int
    height: int
    dots: list[Dot]
    lines: list[Line]


def drawing_of(arrows: list[Arrow]) -> Drawing:
    """Put the sites that most others link to on the right, and those that mostly link on the left."""
    incoming = Counter(arrow.target for arrow in arrows)
    outgoing: Counter[Site | str] = Counter(arrow.source for arrow in arrows)
    ends = sorted({*incoming, *outgoing}, key=lambda end: (-incoming[end], -outgoing[end], str(end)))
    half = len(ends) // 2
    height = max(MIN_HEIGHT, LINE * (len(ends) - half) + LINE)
    dots = {}
    for side, some in ((1, ends[:half]), (-1, ends[half:])):
        for number, end in enumerate(some, 1):
            dots[end] = _dot(end, side, number / (len(some) + 1), height, incoming[end])
    lines = [_line(dots[arrow.source], dots[arrow.target], arrow.pages, height) for arrow in arrows]
    lines.sort(key=lambda line: (line.source.name, -line.pages, line.target.name))
    return Drawing(WIDTH, height, list(dots.values()), lines)


def _dot(end: Site | str, side: int, share: float, height: int, incoming: int) -> Dot:
    reach = math.sqrt(1 - 0.85 * (2 * share - 1) ** 2)
    x = round(WIDTH / 2 + side * reach * RING_WIDTH / 2)
    radius = round(4 + 2 * math.sqrt(incoming))
    href = end.record.get_absolute_url() if isinstance(end, Site) else ""
    label = Truncator(str(end)).chars(NAME_LENGTH)
    anchor = "start" if side > 0 else "end"
    return Dot(str(end), label, href, x, round(share * height), radius, x + side * (radius + 7), anchor)


def _line(source: Dot, target: Dot, pages: int, height: int) -> Line:
    """Return a curve that ends short of its target. A link and its answer bend apart."""
    across = target.x - source.x
    down = target.y - source.y
    bend_x = (source.x + target.x + 2 * WIDTH) / 6 + down * 0.1
    bend_y = (2 * source.y + 2 * target.y + height) / 6 - across * 0.08
    angle = math.atan2(target.y - bend_y, target.x - bend_x)
    gap = target.radius + HEAD + 2
    end_x = target.x - gap * math.cos(angle)
    end_y = target.y - gap * math.sin(angle)
    path = f"M{source.x} {source.y}Q{bend_x:.0f} {bend_y:.0f} {end_x:.0f} {end_y:.0f}"
    return Line(source, target, pages, path, f"{1 + math.log10(pages) * 1.5:.1f}")
