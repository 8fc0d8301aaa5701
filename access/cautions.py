"""How an app above warns against publishing a site, as quality assurance does of an open serious finding."""

from collections.abc import Callable, Iterable, Mapping

from collection.batches import batches

Caution = Callable[[list[int]], Mapping[int, str]]

_CAUTIONS: list[Caution] = []


def register(function: Caution) -> None:
    """Add a function that takes up to 900 site ids, and returns {site id: reason} for those that need a look first."""
    _CAUTIONS.append(function)


def cautions_for(site_ids: Iterable[int]) -> dict[int, str]:
    """Return the sites that someone should look at before they are published, each with a reason for staff."""
    reasons: dict[int, str] = {}
    for batch in batches(site_ids):
        for caution in _CAUTIONS:
            reasons |= caution(batch)
    return reasons
