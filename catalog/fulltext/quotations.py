"""Keeping closed content out of the index where a browser showed it as part of a page that is open.

Nothing records which frames, data and scripts went into which page. So while any of them is closed by its address, all
pages of that capture are indexed as they were sent, and not as they were shown.
"""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from access.models import Span
from access.policy.decision import PUBLIC
from access.policy.rules import Condition, per_url_rules
from acquisition.content import rendered_among
from acquisition.models import Capture, Resource
from core.batches import batches
from core.db.id_lists import among, ids_of

_WORDLESS = ("text/css", "font", "image/", "audio/", "video/")  # parts of media types
_RANGES_AT_ONCE = 100


def rendered(capture_ids: Iterable[int]) -> set[int]:
    """Return those of these captures that a browser may have made."""
    return rendered_among(Capture.objects.filter(pk__in=among(list(capture_ids))))


def quoting_closed(capture_ids: set[int]) -> set[int]:
    """Return those of these captures in which a browser may have shown words that are closed to the public."""
    if not (capture_ids and Span.objects.exclude(kind=Span.Kind.OVERRIDE).exists()):
        return set()
    return _holding_closed(Resource.objects.filter(capture__in=among(list(capture_ids))))


def quoting_within(spans: QuerySet[Span]) -> set[int]:
    """Return the browser's captures that hold closed words at the addresses of these spans."""
    found: set[int] = set()
    rows = list(spans.exclude(kind=Span.Kind.OVERRIDE).values_list("low", "high", "site").distinct())
    for batch in batches(rows, _RANGES_AT_ONCE):
        within = Q()
        for low, high, site_id in batch:
            elsewhere = ~Q(capture__site=site_id) if site_id else Q()  # its own pages close with it
            within |= Q(key__gte=low, key__lt=high) & elsewhere
        found |= _holding_closed(Resource.objects.filter(within))
    return rendered(found)


def _holding_closed(resources: QuerySet[Resource]) -> set[int]:
    rules = per_url_rules(PUBLIC, "capture__", "key", "at")
    del rules[Condition.TOO_RECENT]  # which closes the page too, and is checked at each search
    is_closed = Q(*rules.values(), _connector=Q.OR)
    is_wordless = Q(*(Q(mime__contains=part) for part in _WORDLESS), _connector=Q.OR)
    closed = resources.filter(is_closed, ~is_wordless | Q(mime__contains="svg"))
    return set(ids_of(closed, "capture"))  # for DISTINCT, SQLite would read all resources in order of capture
