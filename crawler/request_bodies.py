"""The names and values that a request's body carries."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

Fields = list[tuple[str, str]]

_PART = re.compile(r'; name="([^"]+)"\r\n\r\n(.*?)\r\n--', re.DOTALL)  # of a multipart form, unless it is a file


def fields_of(content_type: str, body: bytes) -> Fields:
    """Return the fields of a form or of JSON, in order. Any other body has none."""
    text = body.decode(errors="replace")
    if content_type.lower().startswith("multipart/form-data"):
        return _PART.findall(text)
    with suppress(ValueError, RecursionError):  # whatever the stated type: scripts often send JSON as plain text
        return list(leaves(json.loads(text)))
    return parse_qsl(text, keep_blank_values=True) if "x-www-form-urlencoded" in content_type.lower() else []


def leaves(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Yield each plain value in parsed JSON, with the nearest name above it."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from leaves(each, key)
    elif isinstance(value, list):
        for each in value:
            yield from leaves(each, name)
    elif name:
        yield name, value if isinstance(value, str) else json.dumps(value)
