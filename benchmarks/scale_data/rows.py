"""Storing rows by the column, and drawing their values."""

import random
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any, TypeVar

from django.db.models import Model
from django.utils import timezone

from core.db.writers import insert_rows

T = TypeVar("T")
NOW = timezone.now()
_SYLLABLES = [start + vowel for start in "bcdfghjklmnprstvwz" for vowel in "aeiou"]

chance = random.Random(1)


def fill(pattern: Model, **columns: Iterable[Any]) -> list[int]:
    """Store copies of an object that differ in these columns, and return their ids."""
    return insert_rows(pattern, list(columns), list(zip(*columns.values(), strict=True)))


def some(items: Sequence[T], share: float) -> list[T]:
    """At least the last."""
    return [item for item in items[:-1] if chance.random() < share] + list(items[-1:])


def mixed(items: Sequence[object], shares: dict[T, float]) -> list[T]:
    """A value for each item."""
    return chance.choices(list(shares), list(shares.values()), k=len(items))


def numbers(items: Sequence[object], most: int) -> list[int]:
    return chance.choices(range(most + 1), k=len(items))


def pks(items: Iterable[Any]) -> list[int]:
    return [item.pk for item in items]


def spread(items: Sequence[object], from_days_ago: float, to_days_ago: float = 0) -> list[datetime]:
    """A time for each item, in order."""
    step = timedelta(from_days_ago - to_days_ago) / (len(items) or 1)
    return [NOW - timedelta(from_days_ago) + step * number for number in range(len(items))]


def word(syllables: int = 3) -> str:
    return "".join(chance.choices(_SYLLABLES, k=syllables))
