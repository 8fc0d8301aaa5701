"""Addresses in Archive-It's form, /COLLECTION-ID/TIMESTAMP/URL, lead to the same page here.

The answer is made from the address alone. So any number will do, and it can reveal nothing about what is held.
"""

import re
from contextlib import suppress
from urllib.parse import parse_qs, urlencode

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse

from access.replay.links import parse_timestamp
from access.replay.responses import redirect

ROUTE = r"^(?P<collection>[0-9]{1,9}|all|org-[0-9]{1,9})/(?P<rest>.+)"

_EARLIEST = "19910101000000"
_FOR_FILES = ("id_", "im_", "js_", "cs_", "oe_")  # the modifiers with which another page uses a file as it is
_WHEN = re.compile(
    r"(?:(?P<timemap>timemap/link)"
    r"|(?P<digits>[0-9]*+)(?:-[0-9]++)?(?:(?P<calendar>\*|%2[Aa])|(?P<modifier>[a-z]{2}_))?)/+"
)
_URL = re.compile(r"(?:(?P<scheme>https?)(?::|%3A)/*|(?=[^/?]+\.[^/?]))(?P<rest>[^/].*)", re.IGNORECASE | re.DOTALL)


@login_not_required
def old_address(request: HttpRequest, collection: str, rest: str) -> HttpResponse:
    # Django's path has lost the difference between %2F and /.
    path = new_path(request.META.get("RAW_URI") or request.get_full_path())
    if not path:
        raise Http404
    return redirect(settings.REPLAY_URL + path)


def new_path(old_path: str) -> str:
    """Return the path on the replay host for an old path with its query, or nothing if it names no page."""
    rest = old_path.lstrip("/").partition("/")[2].lstrip("/")
    if rest.startswith("query?"):  # Wayback's search form
        typed = parse_qs(rest.partition("?")[2]).get("url", [""])[0]
        return f"/web/?{urlencode({'url': typed})}"
    when = _WHEN.match(rest)
    found = _URL.match(rest, when.end() if when else 0)
    if not found:
        return ""
    url = f"{(found['scheme'] or 'http').lower()}://{found['rest']}"
    if not when:
        return f"/web/{url}"
    if when["timemap"]:
        return f"/web/timemap/link/{url}"
    if when["calendar"]:
        year = _timestamp(when["digits"])[:4] if len(when["digits"]) >= 4 else ""
        return f"/web/{year}*/{url.removesuffix('*')}"
    step = _timestamp(when["digits"]) + ("id_" if when["modifier"] in _FOR_FILES else "")
    return f"/web/{step}/{url}" if step else f"/web/{url}"


def _timestamp(digits: str) -> str:
    """Return as much of a timestamp as is a date. Nothing stands for the latest capture."""
    if digits and digits < "19" and len(digits) < 4:  # Wayback reads /0/ and /1/ as the first capture
        return _EARLIEST
    for length in range(min(len(digits), 14) // 2 * 2, 3, -2):  # more digits would name a capture here
        with suppress(ValueError):
            parse_timestamp(digits[:length])
            return digits[:length]
    return ""
