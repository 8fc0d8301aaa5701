"""The chart of a search's matches over time."""

from math import ceil
from typing import TYPE_CHECKING, Any, NamedTuple

from django.contrib.auth.decorators import login_not_required
from django.contrib.humanize.templatetags.humanize import intcomma
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils.formats import number_format
from django.utils.translation import gettext as _

from access.policy.decision import viewer_of
from catalog.fulltext.filters import SearchForm
from catalog.fulltext.search import find
from catalog.views.fulltext import changed, facets_context, form_context
from core.languages.choice import translated
from core.web.spreadsheets import csv_response

if TYPE_CHECKING:
    from catalog.fulltext.trend import Series, Trend

# The plot's edges, within the picture's 720 by 320.
_LEFT = 62
_RIGHT = 684
_TOP = 14
_BOTTOM = 288
_MAX_LABELS = 4  # of periods; more would touch on a phone
_GRID = 4  # lines above the base


class Point(NamedTuple):
    x: int
    y: int
    label: str


@login_not_required
@translated
def search_chart(request: HttpRequest) -> HttpResponseBase:
    from catalog.fulltext.trend import trend_of

    viewer = viewer_of(request)
    form = SearchForm(request.GET, viewer)
    context: dict[str, Any] = form_context(request, form) | {"is_chart": True}
    if form.is_valid() and form.asks:
        question = form.question()
        found = find(question, viewer, is_ranked=False)
        split = form.cleaned_data["split"]
        trend = trend_of(found, viewer, split)
        if request.GET.get("format") == "csv":
            return csv_response("pages-over-time", _spreadsheet(trend))
        context |= facets_context(request, form, found) | {"trend": trend}
        as_share = question.query is not None and request.GET.get("measure") != "pages"
        splits = [(each.key, each.label) for each in context["counted"] if each.key != "year" and each.options[1:]]
        context |= {"as_share": as_share, "splits": splits, "split": split, "question": question}
        if trend.series:
            context |= _picture(trend, as_share=as_share) | {"rows": _rows(request, trend, split)}
    return render(request, "catalog/search.html", context)


def _heights(series: "Series", *, as_share: bool) -> dict[int, float]:
    """Return the value for each period in which anything was captured. Of the others, nothing is known."""
    pairs = enumerate(zip(series.matching, series.captured, strict=True))
    return {at: 100 * matching / captured if as_share else matching for at, (matching, captured) in pairs if captured}


def _picture(trend: "Trend", *, as_share: bool) -> dict[str, Any]:
    heights = [_heights(series, as_share=as_share) for series in trend.series]
    highest = max(height for each in heights for height in each.values())
    rounded = (digit * 10.0**power for power in range(-5 if as_share else 0, 10) for digit in (1, 2, 2.5, 5))
    step = next(each for each in rounded if each * _GRID >= highest and (as_share or each.is_integer()))
    last = len(trend.periods) - 1

    def x_of(at: int) -> int:
        return round(_LEFT + (_RIGHT - _LEFT) * (at / last if last else 0.5))

    def y_of(height: float) -> int:
        return round(_BOTTOM - (_BOTTOM - _TOP) * height / (step * _GRID))

    def worded(height: float) -> str:
        return f"{_share(height)}%" if as_share else intcomma(round(height))

    lines = [
        (series.label, [Point(x_of(at), y_of(h), f"{trend.periods[at].label}: {worded(h)}") for at, h in each.items()])
        for series, each in zip(trend.series, heights, strict=True)
    ]
    labelled = range(0, last + 1, ceil((last + 1) / _MAX_LABELS))
    return {
        "lines": lines,
        "grid": [Point(_LEFT, y_of(step * number), worded(step * number)) for number in range(_GRID + 1)],
        "ticks": [Point(x_of(at), _BOTTOM + 22, trend.periods[at].label) for at in labelled],
        "right": _RIGHT,
    }


def _rows(request: HttpRequest, trend: "Trend", split: str) -> list[tuple[str, list[dict[str, Any]]]]:
    """Return the chart's numbers by period, each with the address of the pages that it counts."""
    rows = []
    for at, period in enumerate(trend.periods):
        dates = {"since": period.since.isoformat(), "until": period.until.isoformat(), "split": "", "measure": ""}
        cells = [
            {
                "matching": series.matching[at],
                "captured": series.captured[at],
                "share": _share(100 * series.matching[at] / max(series.captured[at], 1)),
                "href": reverse("catalog:search") + changed(request, dates | ({split: series.value} if split else {})),
            }
            for series in trend.series
        ]
        if any(cell["captured"] for cell in cells):
            rows.append((period.label, cells))
    return rows


def _share(percent: float) -> str:
    return number_format(f"{percent:.3g}")


def _spreadsheet(trend: "Trend") -> list[list[object]]:
    rows: list[list[object]] = [[_("From"), _("Until"), _("Series"), _("Matching pages"), _("Captured pages")]]
    for series in trend.series:
        for period, matching, captured in zip(trend.periods, series.matching, series.captured, strict=True):
            rows.append([period.since.isoformat(), period.until.isoformat(), series.label, matching, captured])
    return rows
