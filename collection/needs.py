"""The shape in which each app offers its kinds of work to the staff home page."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.db.models import QuerySet

from collection.permissions import Ability


class Need(NamedTuple):
    """A kind of work: who can do it, the things that need it, and the list on which to do it."""

    ability: Ability
    things: Callable[[], QuerySet[Any]]
    text: Any  # from ngettext_lazy, with %d
    page: str  # the name of a route that takes the collection's slug
    query: str = ""
    collection: str = "collection"  # the path from a thing to its collection
