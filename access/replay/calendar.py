"""/web/*/URL: a page's captures, by year, month and day."""

from calendar import Calendar
from collections import Counter, defaultdict
from datetime import date, datetime
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.dates import WEEKDAYS

from access.addresses import replay_path
from access.replay.memento import mementos
from access.replay.missing import missing
from access.replay.replies import page
from access.replay.wanted import wanted_by


class Copy(NamedTuple):
    at: datetime
    href: str


def calendar(request: HttpRequest, year: str = "") -> HttpResponse:
    """The latest year that has a capture, unless the address names another: /web/2002*/URL."""
    wanted = wanted_by(request)
    copies = [Copy(timezone.localtime(at), replay_path(at, url)) for at, url in mementos(wanted)]
    if not copies:
        return missing(wanted)
    years = Counter(copy.at.year for copy in copies)
    shown = int(year) if year and int(year) in years else copies[-1].at.year
    days: dict[date, list[Copy]] = defaultdict(list)
    for copy in copies:
        if copy.at.year == shown:
            days[copy.at.date()].append(copy)
    context = {
        "url": wanted.url,
        "count": len(copies),
        "first": copies[0],
        "last": copies[-1],
        "years": sorted(years.items()),
        "shown": shown,
        "weekdays": WEEKDAYS.values(),
        "months": [_month(date(shown, month, 1), days) for month in range(1, 13)],
        "days": sorted(days.items(), reverse=True),
    }
    return page("access/replay/calendar.html", context)


def _month(first: date, days: dict[date, list[Copy]]) -> dict[str, Any]:
    weeks = [
        [(day, days.get(day, [])) if day.month == first.month else (None, []) for day in week]
        for week in Calendar().monthdatescalendar(first.year, first.month)
    ]
    return {"first": first, "weeks": weeks, "is_empty": not any(copies for week in weeks for _day, copies in week)}
