"""All of a report's figures."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from access.models import Use
from collection.models import Collection
from dashboard.reports.activity import Activity
from dashboard.reports.periods import Period
from dashboard.reports.tallies import held_in, stored_bytes_after, together


class CollectionFigures(NamedTuple):
    """A day, week, month or year of the period."""

    period: Period
    captures_finished: int
    captures_failed: int
    stored_bytes: int  # at its end
    record_views: int
    searches: int
    replayed_pages: int
    downloads: int


class Report:
    def __init__(self, of: Collection | Iterable[Collection], period: Period, *, is_limited: bool = False) -> None:
        """Count the figures. With `is_limited`, say nothing that might concern another collection."""
        self.collection = of if isinstance(of, Collection) else None
        self.collections = [of] if isinstance(of, Collection) else list(of)
        self.period, self.made_at = period, timezone.now()

        self.held = held_in(self.collections, period)
        self.at_start = together([each.at_start for each in self.held])
        self.at_end = together([each.at_end for each in self.held])

        activity, parts = Activity([each.pk for each in self.collections], period), period.parts()
        captures, use = activity.captures(parts), activity.use(parts)
        self.over_time = [
            CollectionFigures(
                part, ended["finished"], ended["failed"], size, **{kind: used[kind] for kind in Use.Kind.values}
            )
            for part, ended, size, used in zip(parts, captures, stored_bytes_after(parts, self.held), use, strict=True)
        ]
        self.nominations = activity.nominations()
        self.buckets, self.failing_sites = activity.buckets(), activity.failing_sites()
        self.captures = _totals(captures, ("finished", "failed", "stopped", "urls"))
        self.captures["crawls"] = sum(line.crawls for line in self.buckets)
        self.captures["imported_files"] = activity.imported_files()
        self.notices = activity.notices()
        self.verification = activity.verification()
        self.records = activity.records()
        self.use = _totals(use, Use.Kind.values)
        self.archive_searches = None if self.collection or is_limited else activity.archive_searches()
        self.most_used = activity.most_used()

    @property
    def subject(self) -> str:
        return self.collection.title if self.collection else _("All collections")

    @property
    def time_zone(self) -> str:
        return str(settings.TIME_ZONE)

    @property
    def remarks(self) -> list[str]:
        return [f"{each.collection}: {each.remark}" for each in self.held if each.remark]

    @property
    def file_name(self) -> str:
        name = self.collection.slug if self.collection else "archive"
        return f"{name}-report-{self.period.since}-to-{self.period.until}.xlsx"


def _totals(parts: list[Counter[str]], names: Iterable[str]) -> dict[str, int]:
    return {name: sum(part[name] for part in parts) for name in names}
