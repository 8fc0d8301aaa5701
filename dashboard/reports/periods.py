"""Runs of whole days in the archive's time zone."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

DAY = timedelta(days=1)
PRESETS = {
    "last-30-days": gettext_lazy("Last 30 days"),
    "last-week": gettext_lazy("Last week"),
    "this-month": gettext_lazy("This month"),
    "last-month": gettext_lazy("Last month"),
    "this-quarter": gettext_lazy("This quarter"),
    "last-quarter": gettext_lazy("Last quarter"),
    "this-year": gettext_lazy("This year"),
    "last-year": gettext_lazy("Last year"),
    "all": gettext_lazy("From the beginning"),
}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_LONGEST = {"day": 14, "week": 98, "month": 732}  # the days up to which a chart has a bar for each


def day_of(at: datetime) -> date:
    return timezone.localdate(at, timezone.get_default_timezone())


def today() -> date:
    return day_of(timezone.now())


def midnight(day: date) -> datetime:
    return datetime.combine(day, time(), timezone.get_default_timezone())


@dataclass(frozen=True)
class Period:
    since: date
    until: date  # inclusive

    def __str__(self) -> str:
        return self.written("F")

    @property
    def start(self) -> datetime:
        return midnight(self.since)

    @property
    def end(self) -> datetime:
        """Return the first moment after it."""
        return midnight(self.until + DAY)

    def written(self, month: str) -> str:
        """Return the shortest exact wording. `month` is a letter of Django's date formats."""
        since, until = self.since, self.until
        for unit, form in (("day", f"j {month} Y"), ("month", f"{month} Y"), ("year", "Y")):
            if self == around(since, unit):
                return date_format(since, form)
        first = f"j {month} Y" if since.year != until.year else f"j {month}" if since.month != until.month else "j"
        days = {"first": date_format(since, first), "last": date_format(until, f"j {month} Y")}
        return _("%(first)s to %(last)s") % days

    def parts(self) -> list["Period"]:
        """Split it into days, weeks, months or years: as many as a chart can show."""
        days = (self.until - self.since).days + 1
        unit = next((unit for unit, longest in _LONGEST.items() if days <= longest), "year")
        parts, since = [], self.since
        while since <= self.until:
            parts.append(Period(since, min(around(since, unit).until, self.until)))
            since = parts[-1].until + DAY
        return parts


def around(day: date, unit: str) -> Period:
    """Return the day, week (from Monday), month, quarter or year in which a day lies."""
    if unit == "day":
        return Period(day, day)
    if unit == "week":
        monday = day - day.weekday() * DAY
        return Period(monday, monday + 6 * DAY)
    first = (day.month - 1) // _MONTHS[unit] * _MONTHS[unit]
    years, following = divmod(first + _MONTHS[unit], 12)
    return Period(date(day.year, first + 1, 1), date(day.year + years, following + 1, 1) - DAY)


def preset(name: str, beginning: date | None = None) -> Period:
    """Return the period named in PRESETS, or "this-week". "all" runs from `beginning`."""
    now = today()
    if name == "all":
        return Period(min(beginning or now, now), now)
    if name == "last-30-days":
        return Period(now - 29 * DAY, now)
    which, unit = name.split("-")
    since = around(now, unit).since
    return Period(since, now) if which == "this" else around(since - DAY, unit)
