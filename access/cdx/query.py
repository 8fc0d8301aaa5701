"""CDX queries in pywb's dialect."""

import heapq
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice

import re2
from django.db.models import Q, QuerySet
from django.http import HttpRequest, JsonResponse, QueryDict, StreamingHttpResponse
from django.http.response import HttpResponseBase

from access.cdx.lines import FIELDS, Line, as_cdxj, in_blocks, lines_of
from access.policy.decision import viewer_of, visible_resources
from access.replay import responses
from access.replay.links import parse_timestamp
from access.replay.responses import NOT_CACHED
from acquisition.models import Resource
from crawler.surt import url_key

MAX_LINES = 100_000
MAX_FILTERS = 20
MATCH_TYPES = ("exact", "prefix", "host", "domain")

_ALIASES = {"original": "url", "mimetype": "mime", "statuscode": "status"}  # the Wayback Machine's names
_FILTER = re.compile(r"(!?)([=~]?)(\w+):(.*)", re.DOTALL)
_QUIET = re2.Options()
_QUIET.log_errors = False


class BadQueryError(ValueError):
    pass


def answer(resources: QuerySet[Resource], asked: QueryDict) -> Iterable[Line]:
    """Return the lines that match a query. A bad query raises BadQueryError at once, before any line is read."""
    rows = resources.filter(_keys(asked.get("url", "").strip(), asked.get("matchType", "")), _times(asked))
    if len(asked.getlist("filter")) > MAX_FILTERS:
        raise BadQueryError(f"At most {MAX_FILTERS} filters are allowed.")
    tests = [_test(text) for text in asked.getlist("filter")]
    limit = _limit(asked.get("limit", ""))
    sort = asked.get("sort") or ("closest" if asked.get("closest") else "")
    if sort not in ("", "reverse", "closest"):
        raise BadQueryError("sort must be reverse or closest.")
    rows = rows.order_by("-key", "-at", "-pk") if sort == "reverse" else rows.order_by("key", "at", "pk")
    if not tests and sort != "closest":
        return lines_of(rows[:limit])
    lines = (line for line in lines_of(rows) if all(test(line) for test in tests))
    if sort == "closest":
        target = _time("closest", asked.get("closest", ""))
        return heapq.nsmallest(limit, lines, key=lambda line: abs(parse_timestamp(line["timestamp"]) - target))
    return islice(lines, limit)


def chosen_fields(asked: QueryDict) -> list[str]:
    return [_field(name.strip()) for name in (asked.get("fl") or asked.get("fields") or "").split(",") if name.strip()]


def _keys(url: str, match: str) -> Q:
    if url.startswith("*."):
        url, match = url[2:], match or "domain"
    if url.endswith("*"):
        url, match = url[:-1], match or "prefix"
    if not url:
        raise BadQueryError("Give url, such as url=example.org/*.")
    if match and match not in MATCH_TYPES:
        raise BadQueryError(f"matchType must be one of: {', '.join(MATCH_TYPES)}.")
    key = url_key(url if "://" in url else f"http://{url}")
    host = key.partition(")/")[0]
    if match == "prefix":  # a key has lost the URL's last slash, without which /smith/ would take in /smithson
        prefix = key + url[-1] if url[-1] in "/?" and not key.endswith(url[-1]) else key
        return _starting(prefix, key) & ~Q(key__gt=key, key__lt=prefix)
    if match == "host":
        return _starting(f"{host})/")
    if match == "domain":
        return _starting(f"{host}:", f"{host})/") & ~Q(key__gte=f"{host}-", key__lt=f"{host}:")  # ")" < "," < "-"
    return Q(key=key)


def _starting(prefix: str, first: str = "") -> Q:
    """Match keys from `first` to the prefix's last. Unlike LIKE or two ranges, one range is read in index order."""
    return Q(key__gte=first or prefix, key__lt=prefix + "\x7f")


def _times(asked: QueryDict) -> Q:
    """Return the filter for `from` and `to`. Both are inclusive: to=2002 takes in the whole of that year."""
    within = Q(at__gte=_time("from", asked["from"])) if asked.get("from") else Q()
    if digits := asked.get("to"):
        start = _time("to", digits)
        if start.year < 9999:
            within &= Q(at__lt=_after(start, len(digits)))
    return within


def _after(start: datetime, digits: int) -> datetime:
    if digits <= 4:
        return start.replace(year=start.year + 1)
    if digits <= 6:
        return (start + timedelta(days=31)).replace(day=1)
    return start + timedelta(seconds={8: 86400, 10: 3600, 12: 60, 14: 1}[digits])


def _time(name: str, digits: object) -> datetime:
    if isinstance(digits, str) and re.fullmatch(r"([0-9]{2}){2,7}", digits):
        with suppress(ValueError):
            return parse_timestamp(digits)
    raise BadQueryError(f"{name} must be a time of 4 to 14 digits, such as 2002 or 20021105.")


def _limit(text: str) -> int:
    if text and not re.fullmatch(r"[0-9]{1,18}", text):
        raise BadQueryError("limit must be a whole number.")
    return min(int(text or MAX_LINES), MAX_LINES)


def _field(name: str) -> str:
    name = _ALIASES.get(name, name)
    if name not in FIELDS:
        raise BadQueryError(f"“{name}” is not a field. The fields are: {', '.join(FIELDS)}.")
    return name


def _test(text: str) -> Callable[[Line], bool]:
    parts = _FILTER.fullmatch(text)
    if not parts:
        raise BadQueryError("A filter is written [!][=|~]field:text, such as filter==status:200.")
    sign, operator, name, wanted = parts.groups()
    name = _field(name)
    negated = bool(sign)
    if operator == "~":
        try:
            pattern = re2.compile(wanted, _QUIET)  # in linear time, whatever the pattern
        except re2.error:
            raise BadQueryError(f"“{wanted}” is not a usable pattern.") from None
        return lambda line: bool(pattern.match(line[name])) != negated
    return lambda line: (line[name] == wanted if operator == "=" else wanted in line[name]) != negated


_HEADERS = {"Cache-Control": NOT_CACHED, "Content-Security-Policy": responses.RAW, "X-Content-Type-Options": "nosniff"}


def cdx(request: HttpRequest) -> HttpResponseBase:
    """Answer /cdx with what the viewer may replay, and nothing else."""
    output = request.GET.get("output") or "cdxj"
    try:
        if output not in ("cdxj", "json"):
            raise BadQueryError("output must be cdxj or json.")
        if "%00" in request.META.get("QUERY_STRING", ""):
            raise BadQueryError("The query contains a NUL character.")
        fields = chosen_fields(request.GET)
        lines = answer(visible_resources(viewer_of(request)), request.GET)
    except BadQueryError as error:
        return JsonResponse({"message": str(error)}, status=400, headers=_HEADERS)

    def written(line: Line) -> str:
        if output == "json":
            return json.dumps({name: line[name] for name in fields} or line) + "\n"
        return " ".join(line[name] for name in fields) + "\n" if fields else as_cdxj(line)

    media_type = "text/x-ndjson" if output == "json" else "text/plain; charset=utf-8"
    return StreamingHttpResponse(in_blocks(map(written, lines)), content_type=media_type, headers=_HEADERS)
