"""Whether a response may be reused for others, and for how long (RFC 9111)."""

import re
from email.utils import mktime_tz, parsedate_tz

from crawler.fetcher import Exchange

EARLIEST_DATE = 788_918_400  # 1995; build tools stamp every file with 1970, 1980 or 1985
MIN_UNCHANGED_SECONDS = 86_400  # a file that changed more recently may be one that changes all the time
FRESH_SHARE = 0.1  # of the time since its last change, for which a file with no stated lifetime is fresh

_DIRECTIVE = re.compile(r'([\w-]+)(?:\s*=\s*(?:"([^"]*)"|([^,\s]*)))?')
_NOT_FOR_OTHERS = {"private", "no-store", "no-cache"}
_SECONDS = re.compile(r"[0-9]{1,18}")
_STATIC_TYPE = re.compile(r"(image|audio|video)/.*|.*(css|script|font.*)")


def fresh_seconds(exchange: Exchange, *, may_estimate: bool) -> float:
    """Return for how long after its request a shared cache may reuse a response.

    It must say so itself or, with `may_estimate`, be a file that has long been unchanged (RFC 9111, 4.2.2).
    """
    stated = _DIRECTIVE.findall(",".join(exchange.header_values("cache-control")))
    directives = {name.lower(): quoted or plain for name, quoted, plain in reversed(stated)}
    if _NOT_FOR_OTHERS & directives.keys() or (not stated and "no-cache" in exchange.header("pragma").lower()):
        return 0
    received = exchange.began.timestamp() + exchange.seconds
    date = timestamp_in(exchange.header("date")) or received
    max_age = directives.get("s-maxage", directives.get("max-age"))
    lifetime: float = 0
    if max_age is not None:
        lifetime = _seconds_in(max_age)
    elif exchange.header_values("expires"):
        lifetime = (timestamp_in(exchange.header("expires")) or date) - date
    elif may_estimate:
        lifetime = _estimated_lifetime(exchange, date)
    age = max(_seconds_in(exchange.header("age").partition(",")[0]), exchange.began.timestamp() - date)
    return max(0, lifetime - age)


def varies_on(exchange: Exchange) -> set[str]:
    """Return the names in the Vary header, in lower case."""
    return set(",".join(exchange.header_values("vary")).lower().replace(",", " ").split())


def timestamp_in(text: str) -> float | None:
    """Return the time of an HTTP date, or None if it is not one."""
    try:
        parts = parsedate_tz(text)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None


def _estimated_lifetime(exchange: Exchange, date: float) -> float:
    modified_at = timestamp_in(exchange.header("last-modified")) or date
    is_static = exchange.status == 200 and _STATIC_TYPE.fullmatch(exchange.mime)
    is_settled = EARLIEST_DATE <= modified_at <= date - MIN_UNCHANGED_SECONDS
    return (date - modified_at) * FRESH_SHARE if is_static and is_settled else 0


def _seconds_in(text: str) -> int:
    return int(text) if _SECONDS.fullmatch(text.strip()) else 0
