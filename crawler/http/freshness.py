"""Whether a response may be reused for others, and for how long (RFC 9111)."""

import re
from email.utils import mktime_tz, parsedate_tz

from crawler.fetcher import Exchange

_DIRECTIVE = re.compile(r'([\w-]+)(?:\s*=\s*(?:"([^"]*)"|([^,\s]*)))?')
_NOT_FOR_OTHERS = {"private", "no-store", "no-cache"}
_SECONDS = re.compile(r"[0-9]{1,18}")


def fresh_seconds(exchange: Exchange) -> float:
    """Return for how long after its request a shared cache may reuse a response. It must say so itself."""
    stated = _DIRECTIVE.findall(",".join(exchange.header_values("cache-control")))
    directives = {name.lower(): quoted or plain for name, quoted, plain in reversed(stated)}
    if _NOT_FOR_OTHERS & directives.keys() or (not stated and "no-cache" in exchange.header("pragma").lower()):
        return 0
    received = exchange.began.timestamp() + exchange.seconds
    date = timestamp_in(exchange.header("date")) or received
    max_age = directives.get("s-maxage", directives.get("max-age"))
    lifetime = (timestamp_in(exchange.header("expires")) or date) - date if max_age is None else _seconds_in(max_age)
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


def _seconds_in(text: str) -> int:
    return int(text) if _SECONDS.fullmatch(text.strip()) else 0
