"""The access decision, put to every copy at once. The answers are those of access.policy.decision.

Its rules for sites and for captures are asked at each search. Those for single URLs are asked about just the copies
that a span could close, and again whenever a span, the copy's block or the date has changed.
"""

import json
import threading
from datetime import date
from functools import lru_cache

import numpy as np
from django.db import connection
from django.db.models import Case, F, Q, TextField, When
from django.db.models.functions import Coalesce

from access.models import Span
from access.policy import rules
from access.policy.decision import Condition, Viewer, none_of
from acquisition.models import Capture, Resource
from catalog.fulltext.index import copies as all_copies
from catalog.fulltext.index.copies import DAY, HOSTS, Copies, Version, host_number, milliseconds
from catalog.fulltext.index.postings import runs_in
from catalog.fulltext.index.triggers import BLOCK_BITS
from collection.models import Site
from core.db.id_lists import Lists, numbers
from core.db.prepared import LookedUp, PreparedRows, Slot
from core.db.time_limits import shared_work

BY_SPAN = (Condition.TAKEN_DOWN, Condition.OWNER_ELSEWHERE, Condition.EMBARGOED_ELSEWHERE)
YEARS = range(1900, 3000)  # a copy that is dated outside them counts for the nearest

_VIEWS_KEPT = 4
_NEVER = np.iinfo(np.int64).min
_ALWAYS = np.iinfo(np.int64).max
# A queryset cannot join on a range. CROSS JOIN makes SQLite take the tables in this order.
_SPANNED = """
    SELECT page.id FROM access_span span CROSS JOIN acquisition_resource page
    WHERE span.id IN ({}) AND page.key >= span.low AND page.key < span.high AND (
        span.kind = 'takedown' OR span.site_id IS NULL
        OR span.site_id <> (SELECT site_id FROM acquisition_capture WHERE id = page.capture_id)
    )
"""


class Sites:
    """All sites as they are now, each at the index of its id. An id of 0 stands for none."""

    def __init__(self, viewer: Viewer, highest: int) -> None:
        ids, *columns = map(numbers, _sites_query(viewer, rules.today())())
        table = np.zeros((len(columns), max(ids.max(initial=0), highest) + 1), np.int64)
        table[:, ids] = columns
        self.collection, self.producer, self.type, is_open, embargo_days = table
        midnight = milliseconds(rules.start_of(rules.today()))
        self.open_until = np.where(embargo_days < 0, _ALWAYS, midnight - embargo_days * DAY)
        self.open_until[is_open == 0] = _NEVER
        self.is_own = np.isin(self.collection, list(viewer.staff_of))
        if viewer.preview_site and viewer.preview_site < len(self.is_own):
            self.is_own[viewer.preview_site] = True


class View:
    """The copies that a viewer may replay, in stretches: a page's successive copies of one text, site and year."""

    def __init__(self, copies: Copies, is_visible: np.ndarray) -> None:
        self.copies = copies
        self.rows = np.flatnonzero(is_visible)
        self.at = copies["at"][self.rows]
        page, text, site = (copies[name][self.rows] for name in ("page", "text", "site"))
        year = _years_of(self.at)
        is_first = np.ones(len(page), bool)
        is_first[1:] = (page[1:] != page[:-1]) | (text[1:] != text[:-1])
        is_first[1:] |= (site[1:] != site[:-1]) | (year[1:] != year[:-1])
        self.first = np.flatnonzero(is_first)  # of each stretch, in `rows`
        self.last = self.first + np.diff(self.first, append=len(page)) - 1
        sizes = runs_in(page[self.first])[1]
        self.page = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        self.text = text[self.first].astype(np.intp)
        self.site = site[self.first]
        self.year = year[self.first]
        self.kind, self.depth = (copies[name][self.rows[self.first]] for name in ("kind", "depth"))
        self.text_limit = int(self.text.max(initial=0)) + 1
        self.site_ids = np.flatnonzero(np.bincount(self.site))


_lock = threading.Lock()
_views: dict[tuple[object, ...], View] = {}  # by all that went into them
_closed_urls: dict[int, tuple[object, dict[int, tuple[Version, list[int]]]]] = {}  # by the viewer's level, and block


def view_for(viewer: Viewer) -> tuple[View, Sites]:
    copies, of_spans = all_copies.current()
    sites = Sites(viewer, _highest_site(copies))
    closed, is_finished = map(numbers, _captures_query()())
    unfinished = np.sort(closed[is_finished == 0])
    closed.sort()
    circumstances = (of_spans, rules.today())
    decided = (each.tobytes() for each in (sites.open_until, sites.is_own, closed, unfinished))
    key = (copies, viewer.level, viewer.only_capture, circumstances, *decided)
    with _lock, shared_work():
        view = _views.pop(key, None)
        if view is None:
            is_visible = copies["at"] <= sites.open_until[copies["site"]]
            is_visible &= ~np.isin(copies["capture"], closed)
            is_visible &= ~np.isin(copies["resource"], _closed_by_spans(copies, viewer.level, circumstances))
            if sites.is_own.any():
                is_visible |= sites.is_own[copies["site"]] & ~np.isin(copies["capture"], unfinished)
            if viewer.only_capture:
                is_visible &= copies["capture"] == viewer.only_capture
            view = View(copies, is_visible & (copies["kind"] > 0))
        _views[key] = view
        for old in [each for age, each in enumerate(reversed(_views)) if age >= _VIEWS_KEPT or each[0] is not copies]:
            del _views[old]
    return view, sites


def _closed_by_spans(copies: Copies, level: int, circumstances: object) -> list[int]:
    """Return the ids of the resources that a span closes. A request that runs out of time leaves its work done."""
    if level not in _closed_urls or _closed_urls[level][0] != circumstances:
        _closed_urls[level] = circumstances, {}
    known = _closed_urls[level][1]
    changed = [number for number, version in copies.versions.items() if known.get(number, [None])[0] != version]
    if changed:
        doubtful = _spanned(copies, level)
        decide = _urls_query(level, rules.today())
        for number in changed:
            first, end = doubtful.searchsorted([number << BLOCK_BITS, (number + 1) << BLOCK_BITS])
            closed = decide(ids=json.dumps(doubtful[first:end].tolist())) if end > first else []
            known[number] = copies.versions[number], [pk for (pk,) in closed]
    return [pk for number in copies.versions for pk in known[number][1]]


def _spanned(copies: Copies, level: int) -> np.ndarray:
    """Return, in order, the ids of the copies in a takedown's span or in another site's."""
    closing = Span.objects.filter(level__lt=level).exclude(kind=Span.Kind.OVERRIDE)
    spans = list(closing.values_list("pk", "kind", "site", "host"))
    if not spans:
        return np.zeros(0, np.int64)
    # Most sites have a host to themselves, and then their spans need not be read through.
    owners = np.zeros(HOSTS, np.int32)
    owners[copies["host"]] = copies["site"]
    owners[copies["host"][owners[copies["host"]] != copies["site"]]] = -1
    ids = [
        str(pk)
        for pk, kind, site, host in spans
        if kind == Span.Kind.TAKEDOWN or not host or owners[host_number(host)] not in (0, site)
    ]
    with connection.cursor() as cursor:
        cursor.execute(_SPANNED.format(", ".join(ids) or "NULL"))
        spanned = [pk for (pk,) in cursor.fetchall()]
    return np.sort(copies["resource"][np.isin(copies["resource"], spanned)])


def _years_of(at: np.ndarray) -> np.ndarray:
    """Return the year of each time, in the archive's time zone."""
    starts = _new_years(str(rules.start_of(rules.today()).tzinfo))
    first, last = starts.searchsorted([at.min(), at.max()], "right") if len(at) else (0, 0)
    return (starts[first:last].searchsorted(at, "right") + first + YEARS[0]).astype(np.int16)


@lru_cache(4)
def _new_years(zone: str) -> np.ndarray:
    return np.array([milliseconds(rules.start_of(date(year, 1, 1))) for year in YEARS[1:]])


@lru_cache(1)
def _highest_site(copies: Copies) -> int:
    return int(copies["site"].max(initial=0))


@lru_cache(256)
def _sites_query(viewer: Viewer, day: date) -> Lists:
    """Like the next two, this caches a query and never its result."""
    is_open = Case(When(none_of(rules.site_rules(viewer).values()), then=1), default=0)
    owners = ("collection", "producer", Coalesce("producer__type", 0, output_field=Site._meta.pk))
    return Lists(Site.objects.order_by(), "pk", *owners, is_open, rules.embargo_days(viewer))


@lru_cache(1)
def _captures_query() -> Lists:
    """Return the query for the captures that are closed as a whole, and whether each is finished."""
    tests = rules.per_capture_rules("")
    closed = Capture.objects.filter(Q(*tests.values(), _connector=Q.OR)).order_by()
    return Lists(closed, "pk", Case(When(tests[Condition.UNFINISHED], then=0), default=1))


@lru_cache(8)
def _urls_query(level: int, day: date) -> PreparedRows:
    tests = rules.per_url_rules(Viewer(level), "capture__", "key", "at")
    asked = Resource.objects.filter(LookedUp(F("pk"), Slot("ids", TextField())))
    return PreparedRows(asked.filter(~none_of(tests[reason] for reason in BY_SPAN)).values_list("pk"))
