"""CDX queries in pywb's dialect.

The answer's resources are chosen before its first line is sent, so that its status and headers can say if it is whole.
"""

import heapq
import json
import math
import re
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.http import HttpRequest, JsonResponse, QueryDict
from django.http.response import HttpResponseBase

from access.cdx import paging
from access.cdx.filters import BadQueryError, LineTest, field_named, read_collapses, read_filters
from access.cdx.lines import Line, as_cdxj, in_blocks, lines_of, lines_with_ids
from access.policy.decision import Viewer, viewer_of
from access.policy.sifting import on_each_side
from access.replay import responses
from access.replay.links import parse_timestamp
from access.replay.responses import NOT_CACHED
from acquisition.models import Resource
from core.web.streaming import PausableResponse
from crawler.surt import url_key

MAX_LINES = 100_000
MAX_FIELDS = 20
MATCH_TYPES = ("exact", "prefix", "host", "domain")
_OF_ROWS = ("url", "matchType", "from", "to", "filter")
PARAMETERS = (
    *_OF_ROWS,
    *("collapse", "collapseTime", "sort", "closest", "reverse", "limit"),
    *("page", "pageSize", "showNumPages", "fl", "fields", "output"),
)
TRUNCATED = "X-Truncated"  # the header of an answer that `limit` has cut
NARROW_IT = "Narrow it with a longer url, or with from and to."


class Answer(NamedTuple):
    ids: Sequence[int]  # of its resources, in order
    is_whole: bool


class EmptyPageError(Exception):
    """Filters have left nothing of a page. Clients take an empty answer for the end, but go on after a 404."""


def answer(viewer: Viewer, asked: QueryDict) -> Answer:
    """Return what matches a query. Raise BadQueryError if it is malformed, or if a limit of ours would cut it."""
    row_tests, line_tests = read_filters(asked.getlist("filter"))
    line_tests += read_collapses(asked.getlist("collapse"), _number(asked, "collapseTime"))
    rows = _rows(asked, row_tests)
    if asked.get("page") or asked.get("pageSize"):
        return _page(viewer, rows, line_tests, asked)
    asked_limit = _number(asked, "limit")
    limit = MAX_LINES if asked_limit is None else min(asked_limit, MAX_LINES)
    matches = _in_order(viewer, rows, asked, 0, limit + 1)
    if line_tests:
        matches = _passing(matches, line_tests)
    ids = array("q", islice(matches, limit + 1))
    is_whole = len(ids) <= limit
    if not is_whole and limit != asked_limit:
        raise BadQueryError(f"Over {MAX_LINES:,} lines match this query. {NARROW_IT} Or ask for it by page.")
    return Answer(ids[:limit], is_whole)


def page_count(viewer: Viewer, asked: QueryDict) -> dict[str, int]:
    """Return the answer to showNumPages."""
    rows = _rows(asked, read_filters(asked.getlist("filter"))[0])
    size = _page_size(asked)
    blocks = math.ceil(_walk(viewer, rows, asked).count() / paging.BLOCK_LINES)
    return {"pages": math.ceil(blocks / size), "pageSize": size, "blocks": blocks}


def chosen_fields(asked: QueryDict) -> list[str]:
    names = [name.strip() for name in (asked.get("fl") or asked.get("fields") or "").split(",") if name.strip()]
    if len(names) > MAX_FIELDS:
        raise BadQueryError(f"fl may name at most {MAX_FIELDS} fields.")
    return [field_named(name) for name in names]


def _rows(asked: QueryDict, row_tests: list[Q]) -> QuerySet[Resource]:
    keys = _keys(asked.get("url", "").strip(), asked.get("matchType", ""))
    return Resource.objects.filter(keys, _times(asked), *row_tests)


def _page(viewer: Viewer, rows: QuerySet[Resource], tests: list[LineTest], asked: QueryDict) -> Answer:
    """Return a page. What needs whole lines, such as collapsing, thins a page out and does not move its ends."""
    number = _number(asked, "page") or 0
    limit = _number(asked, "limit")
    size = _page_size(asked) * paging.BLOCK_LINES
    wanted = size if tests or limit is None else min(size, limit + 1)
    lead = 1 if number and tests else 0  # the line before the page, into which its first may collapse
    found = _in_order(viewer, rows, asked, number * size - lead, lead + wanted + 1)
    before = list(islice(found, lead))
    ids = list(islice(found, wanted))
    if number and not ids:
        raise BadQueryError(f"There is no page {number}. The first is 0, and showNumPages=true counts them.")
    has_more = next(found, None) is not None
    if tests:
        ids = [pk for pk in _passing(iter(before + ids), tests) if pk not in before]
        if has_more and not ids:
            raise EmptyPageError
    is_cut = (limit is not None and len(ids) > limit) or (has_more and not asked.get("page"))
    return Answer(array("q", ids[:limit]), not is_cut)


def _page_size(asked: QueryDict) -> int:
    size = _number(asked, "pageSize")
    if size == 0:
        raise BadQueryError("pageSize must be at least 1.")
    return min(size or paging.USUAL_BLOCKS, paging.MAX_BLOCKS)


def _in_order(viewer: Viewer, rows: QuerySet[Resource], asked: QueryDict, start: int, wanted: int) -> Iterator[int]:
    """Return the ids of the rows that the viewer may replay, in the order that the query asks for, from `start` on."""
    if _sort(asked) != "closest":
        return _walk(viewer, rows, asked).ids(start, wanted)
    target = _time("closest", asked.get("closest", ""))
    sides = on_each_side(viewer, rows, target, start + wanted)
    found = heapq.merge(*sides, key=lambda row: abs(row[0].replace(microsecond=0) - target))
    skipped = sum(1 for _row in islice(found, min(start, MAX_LINES)))
    if skipped == MAX_LINES:
        raise BadQueryError(f"No page of the closest lines begins after the first {MAX_LINES:,}. {NARROW_IT}")
    return (row[-1] for row in found)


def _walk(viewer: Viewer, rows: QuerySet[Resource], asked: QueryDict) -> paging.Walk:
    order = ("-key", "-at", "-pk") if _sort(asked) == "reverse" else ("key", "at", "pk")
    return paging.Walk(viewer, rows, order, [asked.getlist(name) for name in _OF_ROWS])


def _sort(asked: QueryDict) -> str:
    sort = asked.get("sort") or ("closest" if asked.get("closest") else "reverse" if _is_on(asked, "reverse") else "")
    if sort not in ("", "closest", "reverse"):
        raise BadQueryError("sort must be reverse or closest.")
    return sort


def _passing(ids: Iterator[int], tests: list[LineTest]) -> Iterator[int]:
    """Yield the ids whose lines pass. Only what the viewer may replay counts towards a refusal."""
    for pk, line in lines_with_ids(islice(ids, MAX_LINES)):
        if all(test(line) for test in tests):
            yield pk
    if next(ids, None):
        tried = f"This query would have to filter or collapse over {MAX_LINES:,} lines."
        raise BadQueryError(f"{tried} {NARROW_IT} Or ask for it by page.")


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


def _number(asked: QueryDict, name: str) -> int | None:
    text = asked.get(name, "")
    digits = 18 if name == "limit" else 9
    if text and not re.fullmatch(rf"[0-9]{{1,{digits}}}", text):
        raise BadQueryError(f"{name} must be a whole number of at most {digits} digits.")
    return int(text) if text else None


def _is_on(asked: QueryDict, name: str) -> bool:
    text = asked.get(name, "").lower()
    if text not in ("", "true", "1", "false", "0"):
        raise BadQueryError(f"{name} must be true or false.")
    return text in ("true", "1")


def _check_names(asked: QueryDict) -> None:
    """Refuse what would otherwise be ignored, and so give a wrong answer that looks right."""
    for name, values in asked.lists():
        if name not in PARAMETERS:
            raise BadQueryError(f"“{name[:100]}” is not a parameter. The parameters are: {', '.join(PARAMETERS)}.")
        if len(set(values)) > 1 and name not in ("filter", "collapse"):
            raise BadQueryError(f"Give {name} only once.")


_HEADERS = {"Cache-Control": NOT_CACHED, "Content-Security-Policy": responses.RAW, "X-Content-Type-Options": "nosniff"}


def cdx(request: HttpRequest) -> HttpResponseBase:
    """Answer /cdx with what the viewer may replay, and nothing else."""
    output = request.GET.get("output") or "cdxj"
    try:
        if output not in ("cdxj", "json"):
            raise BadQueryError("output must be cdxj or json.")
        if "%00" in request.META.get("QUERY_STRING", ""):
            raise BadQueryError("The query contains a NUL character.")
        _check_names(request.GET)
        fields = chosen_fields(request.GET)
        if _is_on(request.GET, "showNumPages"):
            return JsonResponse(page_count(viewer_of(request), request.GET), headers=_HEADERS)
        found = answer(viewer_of(request), request.GET)
    except BadQueryError as error:
        return refusal(str(error), 400)
    except EmptyPageError:
        return refusal("No line on this page matches. Ask for the next.", 404)

    def written(line: Line) -> str:
        if output == "json":
            return json.dumps({name: line[name] for name in fields} or line) + "\n"
        return " ".join(line[name] for name in fields) + "\n" if fields else as_cdxj(line)

    media_type = "text/x-ndjson" if output == "json" else "text/plain; charset=utf-8"
    headers = _HEADERS if found.is_whole else _HEADERS | {TRUNCATED: "true"}
    return PausableResponse(in_blocks(map(written, lines_of(found.ids))), content_type=media_type, headers=headers)


def refusal(message: str, status: int) -> JsonResponse:
    return JsonResponse({"message": message}, status=status, headers=_HEADERS)
