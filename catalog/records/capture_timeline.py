"""A site's captures over time, as its record shows them."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from access.policy.decision import Viewer, enterable_captures
from access.replay.links import calendar_link, replay_url
from acquisition.models import Capture
from collection.models import Site

MOST_SHOWN = 8
BARS, BAR_HEIGHT = 60, 36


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
    """Of those that the viewer may replay."""
    visible = enterable_captures(viewer).filter(site=site, captured_at__isnull=False)
    if not (rows := list(visible.order_by("captured_at", "pk").values_list("pk", "captured_at", "opens_at"))):
        return None
    places = {round(step * (len(rows) - 1) / (MOST_SHOWN - 1)) for step in range(MOST_SHOWN)}
    captures = list(Capture.objects.filter(pk__in=[rows[place][0] for place in places]).order_by("captured_at", "pk"))
    first, span = rows[0][1], rows[-1][1] - rows[0][1]
    counts = Counter(round((at - first) / span * (BARS - 1)) for _pk, at, _url in rows) if span else Counter()
    most = max(counts.values(), default=1)
    heights = {place: max(round(BAR_HEIGHT * count / most), 4) for place, count in counts.items()}
    bars = [Bar(10 * place + 1, BAR_HEIGHT - height, height) for place, height in heights.items()]
    opens_at = {pk: url for pk, _at, url in rows}
    links = [replay_url(capture, viewer, opens_at[capture.pk]) for capture in captures]
    return Timeline(len(rows), captures, links, bars, calendar_link(captures[-1], viewer, rows[-1][2]))
