"""How an app above warns against showing a capture, as quality assurance does of an open serious finding."""

from collections.abc import Callable, Iterable, Mapping

from core.batches import batches

Caution = Callable[[list[int]], Mapping[int, str]]

_CAUTIONS: list[Caution] = []


def register(function: Caution) -> None:
    """Add a function that takes up to 900 capture ids, and returns {id: reason} for those that need a look first."""
    _CAUTIONS.append(function)


def cautions_for(capture_ids: Iterable[int]) -> dict[int, str]:
    """Return the captures that someone should look at before they are published, each with a reason for staff."""
    reasons: dict[int, str] = {}
    for batch in batches(capture_ids):
        for caution in _CAUTIONS:
            reasons |= caution(batch)
    return reasons
