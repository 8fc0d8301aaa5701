"""The type with which each app offers its exports to the `export` command, the download page and the API."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from collection.models import Collection
from collection.permissions import Ability

CSV = ("csv", "text/csv; charset=utf-8")


class Export(NamedTuple):
    description: Any
    content: Callable[[Collection], Iterable[str | bytes]]
    kind: tuple[str, str] = CSV  # the file's ending and its media type
    ability: Ability = Ability.VIEW
