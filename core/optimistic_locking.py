"""Keeping two people's edits from overwriting each other.

A form carries a mark of each value as it was shown. A save applies only what its author changed, and is refused
where someone else has changed that same value meanwhile. No writer has to keep a version number for this to hold.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from hashlib import sha256
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Model

Marks = dict[str, str]


class ConflictError(ValidationError):
    """`marks` are those of the values that its messages quote: saving again with them replaces these values."""

    def __init__(self, messages: Any, marks: Marks) -> None:
        super().__init__(messages)
        self.marks = marks


def mark(value: object) -> str:
    """Return a short hash of a value. All empty values have the same one."""
    plain = _plain(value)
    return sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16] if plain else ""


def marks_of(values: Mapping[str, object]) -> Marks:
    return {key: mark(value) for key, value in values.items() if value}


def _plain(value: object) -> object:
    if isinstance(value, Model):
        return str(value.pk)
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, list):
        return sorted(str(_plain(item)) for item in value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return str(value).replace("\r\n", "\n").strip() if value else None
