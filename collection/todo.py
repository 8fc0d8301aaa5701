"""The types with which each app offers its kinds of work to the staff home page."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from collection.permissions import Ability


class Urgency(IntEnum):
    URGENT = 0  # something is being lost, or shown that should not be
    TODAY = 1  # someone is waiting
    NO_HURRY = 2


class TodoRule(NamedTuple):
    """A kind of work: who can do it, the things that need it, and the list that shows just those things."""

    ability: Ability
    things: Callable[[], QuerySet[Any]]
    text: Any  # from ngettext_lazy, with %d
    page: str  # the name of a route that takes the collection's slug
    query: str = ""
    collection: str = "collection"  # the path from a thing to its collection
    urgency: Urgency = Urgency.TODAY
    whose: Callable[[User], Q] = lambda user: Q()


class TodoItem(NamedTuple):
    """A line of the page."""

    urgency: Urgency
    text: str
    href: str = ""


def counted(text: Any, count: int) -> str:
    """Fill in a text from ngettext_lazy with a count that has thousands separators."""
    return str(text % count).replace(str(count), f"{count:,}", 1)
