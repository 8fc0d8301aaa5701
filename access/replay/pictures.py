"""Answering the request for a picture with the same picture at another size.

A script often works the size out from the reader's screen, so a capture cannot hold every address that is asked for.
"""

import re
from collections.abc import Callable

from django.db.models import Value

from access.models import Span
from access.policy.rules import spans_over
from access.policy.sifting import visible_around
from access.replay.request import Wanted
from acquisition.models import Resource
from crawler.links.pictures import around_sizes, size_in
from crawler.surt import url_key

MAX_EXAMINED = 200  # on each side of the wanted time
_SEPARATORS = "/_.-,:@?&"

_BARS: list[Callable[[str], bool]] = []


def register_bar(function: Callable[[str], bool]) -> None:
    """Add a function by which an app above says that a URL must get no picture, as one that was erased."""
    _BARS.append(function)


def at_another_size(wanted: Wanted) -> Resource | None:
    """Return the largest copy in the nearest capture that has one, if the address states a size."""
    key = url_key(wanted.url)
    pieces = around_sizes(key)
    if len(pieces) == 1 or wanted.method != "GET":
        return None
    start = pieces[0].rstrip(_SEPARATORS)
    rows = Resource.objects.filter(key__gte=start, key__lt=start + "~", status=200, method="GET")
    rows = rows.filter(mime__startswith="image/", is_orphan=False)
    for part in "&".join(pieces[1:]).split("&")[:10]:
        rows = rows.filter(key__contains=part.strip(_SEPARATORS))
    around = visible_around(wanted.viewer, rows, wanted.when, MAX_EXAMINED).order_by("at", "pk")
    same = [row for row in around if _without_sizes(row.key) == _without_sizes(key)]
    if not same or _is_closed(key) or any(is_barred(wanted.url) for is_barred in _BARS):
        return None
    capture_id = min(same, key=lambda row: abs(row.at - wanted.when)).capture_id
    return max((row for row in same if row.capture_id == capture_id), key=lambda row: size_in(row.key))


def _without_sizes(key: str) -> list[str]:
    return [word for word in re.split(f"[{re.escape(_SEPARATORS)}]", "/".join(around_sizes(key))) if word]


def _is_closed(key: str) -> bool:
    """Return whether this very address was taken down. Another size must not undo that."""
    return spans_over(Value(key)).filter(kind=Span.Kind.TAKEDOWN).exists()
