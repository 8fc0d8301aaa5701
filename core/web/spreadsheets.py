"""Writing CSV in which text stays text."""

import csv
import io
from collections.abc import Iterable, Iterator

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from core.batches import batches

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def inert(value: object) -> object:
    """Quote text that looks like a formula, which a spreadsheet program would otherwise run."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def csv_text(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    yield "\ufeff"  # without it, Excel does not read the file as UTF-8
    for batch in batches(rows):
        text = io.StringIO()
        csv.writer(text).writerows(map(inert, row) for row in batch)
        yield text.getvalue()


def csv_response(name: str, rows: Iterable[Iterable[object]]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.csv")}
    return StreamingHttpResponse(csv_text(rows), content_type="text/csv; charset=utf-8", headers=headers)
