"""Giving a producer type, field or information page its place among the others: an order, and a name for addresses."""

from collections.abc import Iterable
from itertools import count
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils.text import slugify


def free_slug(name: str, taken: Iterable[str], otherwise: str) -> str:
    """Return a slug that is not taken. `otherwise` serves for a name in a script that a slug cannot hold."""
    base, used = slugify(name)[:50].strip("-") or otherwise, set(taken)
    return base if base not in used else next(slug for n in count(2) if (slug := f"{base}-{n}") not in used)


def last_place(siblings: QuerySet[Any]) -> int:
    return siblings.aggregate(last=Max("position", default=-1))["last"] + 1


@transaction.atomic
def move(item: Any, siblings: QuerySet[Any], place: int) -> None:
    """Move an item to `place` among the others, counting from 0."""
    ordered = [other for other in siblings if other != item]
    ordered.insert(max(place, 0), item)
    for position, each in enumerate(ordered):
        each.position = position
    siblings.bulk_update(ordered, ["position"])
