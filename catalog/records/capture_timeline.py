"""A site's captures over time, as its record shows them."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from access.policy.decision import Viewer, enterable_captures
from access.replay.links import calendar_link, replay_url
from acquisition.models import Capture
from collection.models import Site

MAX_SHOWN = 8
BARS = 60
BAR_HEIGHT = 36


class Bar(NamedTuple):
    x: int
    y: int
    height: int


@dataclass
class Timeline:
    count: int
    captures: list[Capture]  # spread over the whole time, from the first to the last
    links: list[str]
    bars: list[Bar]
    calendar: str

    @property
    def entries(self) -> list[tuple[Capture, str]]:
        return list(zip(self.captures, self.links, strict=True))


def timeline_of(site: Site, viewer: Viewer) -> Timeline | None:
    """Return the timeline of the captures that the viewer may replay, or None if there are none."""
    visible = enterable_captures(viewer).filter(site=site, captured_at__isnull=False)
    rows = list(visible.order_by("captured_at", "pk").values_list("pk", "captured_at", "opens_at"))
    if not rows:
        return None
    indexes = {round(step * (len(rows) - 1) / (MAX_SHOWN - 1)) for step in range(MAX_SHOWN)}
    captures = list(Capture.objects.filter(pk__in=[rows[index][0] for index in indexes]).order_by("captured_at", "pk"))
    first = rows[0][1]
    span = rows[-1][1] - first
    counts = Counter(round((at - first) / span * (BARS - 1)) for _pk, at, _url in rows) if span else Counter()
    most = max(counts.values(), default=1)
    heights = {index: max(round(BAR_HEIGHT * count / most), 4) for index, count in counts.items()}
    bars = [Bar(10 * index + 1, BAR_HEIGHT - height, height) for index, height in heights.items()]
    opens_at = {pk: url for pk, _at, url in rows}
    links = [replay_url(capture, viewer, opens_at[capture.pk]) for capture in captures]
    return Timeline(len(rows), captures, links, bars, calendar_link(captures[-1], viewer, rows[-1][2]))
