"""What a page showed, as the browser reports it."""

from typing import Any, NamedTuple

from crawler.browser.pool import Visit
from crawler.browser.process import BrowserError


class View(NamedTuple):
    url: str
    base: str
    title: str
    text: str
    html: str
    routes: list[str]  # the links that its scripts may answer
    opened: list[str]  # in new windows
    departures: list[str]  # where its scripts tried to take the window


def read_views(visit: Visit, seconds: float) -> list[View]:
    """Return the views of the page and its frames. A page can tamper with them, so each value is checked."""
    reports = visit.do("read", seconds=seconds)
    if not isinstance(reports[0], dict):
        raise BrowserError("The page could not be read.")
    return [
        View(
            *(_text(report.get(name)) for name in View._fields[:5]),  # type: ignore[arg-type]
            *(_texts(report.get(name)) for name in View._fields[5:]),
        )
        for report in reports
        if isinstance(report, dict)
    ]


def own_views(views: list[View], origin: str) -> list[View]:
    """Return the page and its frames, without the frames of other sites."""
    return [views[0], *(frame for frame in views[1:] if frame.url.startswith((f"{origin}/", "about:")))]


def _text(value: Any) -> str:
    return value.encode(errors="replace").decode().replace("\0", "") if isinstance(value, str) else ""


def _texts(values: Any) -> list[str]:
    return [_text(value) for value in values] if isinstance(values, list) else []
