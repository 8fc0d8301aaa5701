"""Telling a request's counters and tokens, which differ from visit to visit, from what it asks for."""

import json
import re
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

from crawler.request_bodies import Fields
from crawler.surt import is_cache_buster

MIN_FIELDS_WITH_COUNTER = 4

_TOKEN = re.compile(r"(.*[_-])?(wp)?nonce|.*[cx]srf.*|_token|authenticity_token|(trace|correlation|visitor)[_-]?id")
_COUNTER = re.compile(r"draw|s?echo|seq|req(uest)?[_-]?(id|no|num)")
_PAGING = re.compile(r".*(start|offset|skip|page|length|limit|rows)")


def query_of(url: str) -> Fields:
    return parse_qsl(urlsplit(url).query, keep_blank_values=True)


def counters(fields: Fields) -> dict[str, str]:
    """Return the fields that number a script's requests, and that the server repeats in its answer.

    A name is not enough, since draw=12 may be a lottery's. It must come with a request for a page of a list.
    """
    names = [name.lower() for name, _value in fields]
    if "jsonrpc" in names:
        return dict(field for field in fields if field[0] == "id") if names.count("id") == 1 else {}
    if len(names) < MIN_FIELDS_WITH_COUNTER or not any(map(_PAGING.fullmatch, names)):
        return {}
    return {name: value for name, value in fields if _COUNTER.fullmatch(name.lower())}


def passing(fields: Fields) -> set[str]:
    """Return the names of the fields that differ from visit to visit without changing the answer."""
    tokens = {name for name, value in fields if _TOKEN.fullmatch(name.lower()) or is_cache_buster(name, value)}
    return tokens.union(counters(fields))


def steady(fields: Fields) -> Fields:
    """Return the other fields, by name."""
    left_out = passing(fields)
    return sorted((field for field in fields if field[0] not in left_out), key=lambda field: field[0])


def renumbered(body: bytes, numbers: dict[str, str]) -> bytes:
    """Return a JSON answer with the numbers of the request that it now answers, or a script would discard it."""
    with suppress(ValueError, RecursionError):
        answer = json.loads(body)
        stale = [name for name in numbers if isinstance(answer, dict) and name in answer]
        stale = [name for name in stale if str(answer[name]) != numbers[name]]
        for name in stale:
            answer[name] = int(numbers[name]) if isinstance(answer[name], int) else numbers[name]
        if stale:
            return json.dumps(answer).encode()
    return body
