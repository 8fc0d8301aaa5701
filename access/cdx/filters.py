"""A CDX query's fields, filters and collapsing."""

import re
from collections.abc import Callable
from typing import Any

import re2
from django.db.models import Case, F, Q, TextField, Value, When
from django.db.models.functions import Cast, StrIndex, Substr
from django.db.models.lookups import Exact, GreaterThan

from access.cdx.lines import FIELDS, NO_MIME, NO_STATUS, REVISIT, SHA1, Line

MAX_FILTERS = 20

LineTest = Callable[[Line], bool]

_ALIASES = {"original": "url", "mimetype": "mime", "statuscode": "status"}  # the Wayback Machine's names
_FILTER = re.compile(r"(!?)([=~]?)(\w+):(.*)", re.DOTALL)
_COLLAPSE = re.compile(r"(\w+)(?::([1-9][0-9]{0,3}))?")
_QUIET = re2.Options()
_QUIET.log_errors = False
_QUIET.max_mem = 256 * 1024  # a pattern's cost for each line grows with its size

_TEXT = TextField()
# The fields that the database can test, each as a line gives it.
_IN_SQL: dict[str, Any] = {
    "urlkey": F("key"),
    "url": F("url"),
    "mime": Case(
        When(Q(original__isnull=False) | Q(is_orphan=True), then=Value(REVISIT)),
        When(mime="", then=Value(NO_MIME)),
        default="mime",
        output_field=_TEXT,
    ),
    "status": Case(When(status=0, then=Value(NO_STATUS)), default=Cast("status", _TEXT), output_field=_TEXT),
    "digest": Case(
        When(Exact(Substr("digest", 1, len(SHA1)), SHA1), then=Substr("digest", len(SHA1) + 1)),
        default="digest",
        output_field=_TEXT,
    ),
}


class BadQueryError(ValueError):
    pass


def field_named(name: str) -> str:
    name = _ALIASES.get(name, name)
    if name not in FIELDS:
        raise BadQueryError(f"“{name}” is not a field. The fields are: {', '.join(FIELDS)}.")
    return name


def read_filters(texts: list[str]) -> tuple[list[Q], list[LineTest]]:
    """Return the filters that the database can apply, and those that need a whole line."""
    if len(texts) > MAX_FILTERS:
        raise BadQueryError(f"At most {MAX_FILTERS} filters are allowed.")
    of_rows = []
    of_lines = []
    for text in texts:
        parts = _FILTER.fullmatch(text)
        if not parts:
            raise BadQueryError("A filter is written [!][=|~]field:text, such as filter==status:200.")
        sign, operator, name, wanted = parts.groups()
        name = field_named(name)
        if operator != "~" and name in _IN_SQL:
            of_rows.append(_row_test(name, operator, wanted, is_negated=bool(sign)))
        else:
            of_lines.append(_line_test(name, operator, wanted, is_negated=bool(sign)))
    return of_rows, of_lines


def read_collapses(texts: list[str], time_digits: int | None) -> list[LineTest]:
    """Return tests that drop a line which is like the one before it. Each remembers the last that it was given."""
    if len(texts) > MAX_FILTERS:
        raise BadQueryError(f"collapse may be given at most {MAX_FILTERS} times.")
    tests = []
    for text in filter(None, texts):
        parts = _COLLAPSE.fullmatch(text)
        if not parts:
            raise BadQueryError("collapse is written field or field:length, such as collapse=timestamp:8.")
        tests.append(_differs({field_named(parts[1]): int(parts[2]) if parts[2] else None}))
    if time_digits:
        tests.append(_differs({"timestamp": time_digits, "status": None}))
    return tests


def _differs(lengths: dict[str, int | None]) -> LineTest:
    last: list[str] = []

    def test(line: Line) -> bool:
        nonlocal last
        before = last
        last = [line[name][:length] for name, length in lengths.items()]
        return last != before

    return test


def _row_test(name: str, operator: str, wanted: str, *, is_negated: bool) -> Q:
    field = _IN_SQL[name]
    text = Value(wanted, _TEXT)
    test = Q(Exact(field, text) if operator == "=" else GreaterThan(StrIndex(field, text), 0))  # LIKE may ignore case
    return ~test if is_negated else test


def _line_test(name: str, operator: str, wanted: str, *, is_negated: bool) -> LineTest:
    if operator == "~":
        try:
            pattern = re2.compile(wanted, _QUIET)  # in linear time, whatever the pattern
        except re2.error:
            raise BadQueryError(f"“{wanted}” is not a usable pattern.") from None
        return lambda line: bool(pattern.match(line[name])) != is_negated
    return lambda line: (line[name] == wanted if operator == "=" else wanted in line[name]) != is_negated
