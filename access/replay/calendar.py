"""/web/*/URL: a page's captures, by year, month and day. A site's front page has those from before a move too."""

from calendar import Calendar
from collections import Counter, defaultdict
from datetime import date, datetime
from typing import Any, NamedTuple

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.dates import WEEKDAYS

from access.models import EntryPage
from access.policy.decision import enterable_captures
from access.replay.links import replay_path
from access.replay.lookup import versions
from access.replay.memento import mementos
from access.replay.missing import missing
from access.replay.request import Wanted, wanted_by
from access.replay.responses import page
from crawler.surt import url_key


class CalendarEntry(NamedTuple):
    at: datetime
    href: str


def calendar(request: HttpRequest, year: str = "") -> HttpResponse:
    """Show the latest year that has a capture, unless the address names another: /web/2002*/URL."""
    wanted = wanted_by(request)
    own = mementos(wanted)
    if not own:
        return missing(wanted)
    elsewhere = _at_other_addresses(wanted)
    copies = [CalendarEntry(timezone.localtime(at), replay_path(at, url)) for at, url in sorted(own + elsewhere)]
    years = Counter(copy.at.year for copy in copies)
    shown = int(year) if year and int(year) in years else copies[-1].at.year
    days: dict[date, list[CalendarEntry]] = defaultdict(list)
    for copy in copies:
        if copy.at.year == shown:
            days[copy.at.date()].append(copy)
    context = {
        "url": wanted.url,
        "other_urls": list(dict.fromkeys(url for _at, url in elsewhere)),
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


def _at_other_addresses(wanted: Wanted) -> list[tuple[datetime, str]]:
    """Return, if captures of a site open at this page, the time and address of its captures that lack the page."""
    captures = enterable_captures(wanted.viewer)
    pages = EntryPage.objects.filter(capture__in=versions(wanted.viewer, wanted.url).values("capture"))
    entered = pages.filter(Q(key=url_key(wanted.url)) | Q(stand_in_url=wanted.url))
    site_ids = list(entered.values_list("capture__site", flat=True).distinct())
    if not site_ids:
        return []
    holding = versions(wanted.viewer, wanted.url).filter(status__lt=400).values("capture")
    others = captures.filter(site__in=site_ids, captured_at__isnull=False).exclude(pk__in=holding)
    rows = others.exclude(entry_url="").exclude(pk__in=entered.values("capture")).order_by("captured_at")
    return list(rows.values_list("captured_at", "opens_at"))


def _month(first: date, days: dict[date, list[CalendarEntry]]) -> dict[str, Any]:
    weeks = [
        [(day, days.get(day, [])) if day.month == first.month else (None, []) for day in week]
        for week in Calendar().monthdatescalendar(first.year, first.month)
    ]
    return {"first": first, "weeks": weeks, "is_empty": not any(copies for week in weeks for _day, copies in week)}
