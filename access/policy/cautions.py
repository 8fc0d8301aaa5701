"""How an app above warns against showing a capture, as quality assurance does of an open serious finding."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from core.batches import batches


class Caution(NamedTuple):
    findings: str = ""  # in words for staff
    is_not_the_site: bool = False  # it shows a sign-in wall, a parked domain or the like
    is_unchecked: bool = False
    is_unfit: bool = False  # a finding says more than that a part, such as a film, is lacking


Source = Callable[[list[int]], Mapping[int, Caution]]

_SOURCES: list[Source] = []


def register(function: Source) -> None:
    """Add a function that takes up to 900 capture ids, and returns {id: caution} for those that need a look first."""
    _SOURCES.append(function)


def cautions_for(capture_ids: Iterable[int]) -> dict[int, Caution]:
    """Return the captures that someone should look at before they are published, each with a reason for staff."""
    reasons: dict[int, Caution] = {}
    for batch in batches(capture_ids):
        for source in _SOURCES:
            reasons |= source(batch)
    return reasons
