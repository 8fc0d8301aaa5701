"""Answering the request for a picture with the same picture at another size.

A script often works the size out from the reader's screen, so a capture cannot hold every address that is asked for.
"""

import math
import re
from collections.abc import Callable
from dataclasses import replace

from django.db.models import Value

from access.models import Span
from access.policy.rules import spans_over
from access.policy.sifting import visible_around
from access.replay.lookup import nearest_exact
from access.replay.referrers import referrer_of
from access.replay.request import Wanted
from acquisition.models import Resource
from crawler.links.pictures import around_sizes, size_in, states_size
from crawler.surt import url_key

MAX_EXAMINED = 200  # on each side of the wanted time
_SEPARATORS = "/_.-,:@?&="

_BARS: list[Callable[[str], bool]] = []


def register_bar(function: Callable[[str], bool]) -> None:
    """Add a function by which an app above says that a URL must get no picture, as one that was erased."""
    _BARS.append(function)


def at_another_size(wanted: Wanted) -> Resource | None:
    """Return another size of a picture: one that its page lists beside it, or one whose address differs only so."""
    key = url_key(wanted.url)
    is_shown = wanted.destination == "image"
    if wanted.method != "GET" or not (is_shown or states_size(key)):
        return None
    found = (_listed_beside(wanted) if is_shown else None) or _named_alike(wanted, key)
    if not found or _is_closed(key) or any(is_barred(wanted.url) for is_barred in _BARS):
        return None
    return found


def _listed_beside(wanted: Wanted) -> Resource | None:
    others = (url for url in referrer_of(wanted).sizes.get(wanted.url, ()) if url != wanted.url)
    rows = (nearest_exact(replace(wanted, url=url)) for url in others)
    return next((row for row in rows if row and row.status == 200 and row.mime.startswith("image/")), None)


def _named_alike(wanted: Wanted, key: str) -> Resource | None:
    """Return the largest copy in the nearest capture that has one. An address without a size is the original's."""
    pieces = around_sizes(key)
    start = pieces[0].rstrip(_SEPARATORS)
    rows = Resource.objects.filter(key__gte=start, key__lt=start + "~", status=200, method="GET")
    rows = rows.filter(mime__startswith="image/", is_orphan=False)
    for part in "&".join(pieces[1:]).split("&")[:10]:
        rows = rows.filter(key__contains=part.strip(_SEPARATORS))
    around = visible_around(wanted.viewer, rows, wanted.when, MAX_EXAMINED).order_by("at", "pk")
    words = _without_sizes(key)
    same = [row for row in around if _without_sizes(row.key) == words and (states_size(key) or states_size(row.key))]
    if not same:
        return None
    capture_id = min(same, key=lambda row: abs(row.at - wanted.when)).capture_id
    return max((row for row in same if row.capture_id == capture_id), key=lambda row: size_in(row.key) or math.inf)


def _without_sizes(key: str) -> list[str]:
    return [word for word in re.split(f"[{re.escape(_SEPARATORS)}]", "/".join(around_sizes(key))) if word]


def _is_closed(key: str) -> bool:
    """Return whether this very address was taken down. Another size must not undo that."""
    return spans_over(Value(key)).filter(kind=Span.Kind.TAKEDOWN).exists()
