"""A search's matches over time. Import it where it is used: numpy is slow to load.

An archive captures more in some periods than in others, so each count is set against all that was captured then.
"""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from django.utils import timezone
from django.utils.translation import gettext as _

from access.policy.decision import Viewer
from access.policy.rules import start_of
from catalog.fulltext.facets import Tally, commonest
from catalog.fulltext.index.copies import EPOCH, milliseconds
from catalog.fulltext.index.visibility import YEARS
from catalog.fulltext.question import Question
from catalog.fulltext.results import Found
from catalog.fulltext.syntax import AllOf, AnyOf, Node, Not, OnSites
from core.languages.formats import date_format

MAX_SERIES = 6
_STEPS = {"day": 45, "week": 280, "month": 2900}  # the most days that each is used for; then come years
_FORMATS = {"day": "j M Y", "week": "j M Y", "month": "M Y", "year": "Y"}


class Period(NamedTuple):
    since: date
    until: date  # inclusive
    label: str


class Series(NamedTuple):
    value: str  # of the facet; empty if the chart is not split
    label: str
    matching: list[int]  # pages, in each period
    captured: list[int]


@dataclass
class Trend:
    step: str
    periods: list[Period]
    series: list[Series]
    left_out: int  # of the facet's values
    is_whole: bool


def trend_of(found: Found, viewer: Viewer, split: str) -> Trend:
    if not found:
        return Trend("year", [], [], 0, found.is_whole)
    question = found.question
    wordless = replace(question, query=_sites_in(question.query))
    everything = Found(wordless, viewer, is_ranked=False, seen=(found.view, found.sites))
    step, periods = _periods(question, found.view.at[everything.rows()])
    matching, captured = (_Cells(each, periods) for each in (found, everything))
    if not split:
        series = [Series("", _("All pages"), matching.counts(None), captured.counts(None))]
        return Trend(step, periods, series, 0, found.is_whole)
    facet = found.facets.named(split)
    counted = commonest(facet, Tally(found.view.page[found.stretches], facet.traits[found.stretches]), MAX_SERIES)
    series = []
    for option in counted.options:
        has_value = facet.having(option.value)
        series.append(Series(option.value, option.label, matching.counts(has_value), captured.counts(has_value)))
    return Trend(step, periods, series, counted.left_out, found.is_whole)


class _Cells:
    """The periods in which each of some stretches has a copy."""

    def __init__(self, found: Found, periods: list[Period]) -> None:
        view = found.view
        edges = np.array([milliseconds(start_of(period.since)) for period in periods[1:]], np.int64)
        self._size = len(periods)
        self._stretches = np.repeat(found.stretches, found.last[found.stretches] - found.first[found.stretches] + 1)
        self._periods = edges.searchsorted(view.at[found.rows()], "right").astype(np.int16)
        self._pages = view.page[self._stretches]

    def counts(self, is_wanted: np.ndarray | None) -> list[int]:
        """Return how many pages each period has, in the wanted ones among the view's stretches."""
        kept = slice(None) if is_wanted is None else np.flatnonzero(is_wanted[self._stretches])
        pages = self._pages[kept]
        periods = self._periods[kept]
        is_new = np.ones(len(pages), bool)  # a page's copies are in order of time
        is_new[1:] = (pages[1:] != pages[:-1]) | (periods[1:] != periods[:-1])
        return np.bincount(periods[is_new], minlength=self._size).tolist()


def _sites_in(query: Node | None) -> Node | None:
    """Return the part of a query that chooses sites, since that narrows what the matches are set against."""
    if not isinstance(query, AllOf):
        return query if _only_chooses_sites(query) else None
    chosen = tuple(filter(None, map(_sites_in, query.parts)))
    return AllOf(chosen) if chosen else None


def _only_chooses_sites(node: Node | None) -> bool:
    if isinstance(node, AllOf | AnyOf):
        return all(map(_only_chooses_sites, node.parts))
    return _only_chooses_sites(node.part) if isinstance(node, Not) else isinstance(node, OnSites)


def _periods(question: Question, times: np.ndarray) -> tuple[str, list[Period]]:
    """Return the length of the periods that suit these times, and the periods, cut to the question's own."""
    first, last = (_day_of(int(time)) for time in (times.min(), times.max()))
    step = next((step for step, most in _STEPS.items() if (last - first).days <= most), "year")
    starts = [_start(first, step)]
    while starts[-1] <= last:
        starts.append(_start(starts[-1] + timedelta({"day": 1, "week": 7, "month": 31, "year": 366}[step]), step))
    periods = []
    for start, following in pairwise(starts):
        until = min(following - timedelta(1), question.until or date.max)
        periods.append(Period(max(start, question.since or date.min), until, date_format(start, _FORMATS[step])))
    return step, periods


def _day_of(time: int) -> date:
    limits = [milliseconds(start_of(date(year, 1, 1))) for year in (YEARS[0], YEARS[-1])]
    moment = EPOCH + timedelta(milliseconds=min(max(time, limits[0]), limits[1]))
    return timezone.localdate(moment, timezone.get_default_timezone())


def _start(day: date, step: str) -> date:
    """Return the first day of the period that holds a day."""
    if step == "week":
        return day - timedelta(day.weekday())
    return {"day": day, "month": day.replace(day=1), "year": day.replace(month=1, day=1)}[step]
