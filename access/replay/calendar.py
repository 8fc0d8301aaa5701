"""/web/*/URL: a page's captures, by year, month and day. A site's front page has those from before a move too."""

from calendar import Calendar
from collections import Counter, defaultdict
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.dates import WEEKDAYS

from access.models import EntryPage
from access.policy.decision import enterable_captures
from access.replay.links import replay_path, timestamp
from access.replay.memento import copies_of, mementos
from access.replay.missing import missing
from access.replay.request import Wanted, wanted_by
from access.replay.responses import history_link, page
from acquisition.models import Resource
from core.db.id_lists import among
from crawler.surt import url_key

_FIRST_YEAR = 1900
_END_OF_TIME = datetime.max.replace(tzinfo=UTC)


class CalendarEntry(NamedTuple):
    at: datetime
    href: str


def calendar(request: HttpRequest, digits: str = "") -> HttpResponse:
    """Show the latest year that has a capture, unless the address names another: /web/2002*/URL.

    Of a page with too many captures it shows the last, up to that year's end or up to a time of 14 digits.
    """
    wanted = wanted_by(request, digits if len(digits) > 4 else "")
    year = int(digits) if len(digits) == 4 else 0
    until = wanted.when if len(digits) > 4 else _END_OF_TIME
    rows, rest = copies_of(wanted, until=until)
    if rest and _FIRST_YEAR <= year <= rest.year:
        until = datetime(year, 12, 31, 23, 59, 59, tzinfo=timezone.get_current_timezone())
        rows, rest = copies_of(wanted, until=until)
    own = mementos(rows)
    if not own:
        return missing(wanted)
    elsewhere = [(at, url) for at, url in _at_other_addresses(wanted, rows) if (not rest or rest < at) and at <= until]
    copies = [CalendarEntry(timezone.localtime(at), replay_path(at, url)) for at, url in sorted(own + elsewhere)]
    years = Counter(copy.at.year for copy in copies)
    shown = year if year in years else copies[-1].at.year
    days: dict[date, list[CalendarEntry]] = defaultdict(list)
    for copy in copies:
        if copy.at.year == shown:
            days[copy.at.date()].append(copy)
    context = {
        "url": wanted.url,
        "other_urls": list(dict.fromkeys(url for _at, url in elsewhere)),
        "history": not wanted.viewer.preview_site and next(filter(None, map(history_link, rows)), ""),
        "count": len(copies),
        "earlier": rest and timestamp(rest),
        "is_latest": until == _END_OF_TIME,
        "first": copies[0],
        "last": copies[-1],
        "years": sorted(years.items()),
        "shown": shown,
        "weekdays": WEEKDAYS.values(),
        "months": [_month(date(shown, month, 1), days) for month in range(1, 13)],
        "days": sorted(days.items(), reverse=True),
    }
    return page("access/replay/calendar.html", context)


def _at_other_addresses(wanted: Wanted, copies: list[Resource]) -> list[tuple[datetime, str]]:
    """Return, if captures of a site open at this page, the time and address of its captures that lack the page."""
    pages = EntryPage.objects.filter(capture__in=among({copy.capture_id for copy in copies}))
    entered = pages.filter(Q(key=url_key(wanted.url)) | Q(stand_in_url=wanted.url))
    sites = dict(entered.values_list("capture", "capture__site"))
    if not sites:
        return []
    holding = sites.keys() | {copy.capture_id for copy in copies if copy.status < 400}
    others = enterable_captures(wanted.viewer).filter(site__in=set(sites.values()), captured_at__isnull=False)
    rows = others.exclude(pk__in=among(holding)).exclude(entry_url="").order_by("captured_at")
    return list(rows.values_list("captured_at", "opens_at"))


def _month(first: date, days: dict[date, list[CalendarEntry]]) -> dict[str, Any]:
    weeks = [
        [(day, days.get(day, [])) if day.month == first.month else (None, []) for day in week]
        for week in Calendar().monthdatescalendar(first.year, first.month)
    ]
    return {"first": first, "weeks": weeks, "is_empty": not any(copies for week in weeks for _day, copies in week)}
