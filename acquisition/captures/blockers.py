"""How an app above forbids capturing a site, as an opt-in collection may until the owner has agreed."""

from collections.abc import Callable, Iterable, Mapping

from core.batches import batches

Veto = Callable[[list[int]], Mapping[int, str]]

_VETOES: list[Veto] = []


def register(function: Veto) -> Veto:
    """Register a function that takes up to 900 site ids and returns {site id: reason} for those not to capture."""
    if function not in _VETOES:
        _VETOES.append(function)
    return function


def blocked(site_ids: Iterable[int]) -> dict[int, str]:
    """Return the sites that must not be captured, each with a reason for staff to read."""
    return {pk: str(reason) for batch in batches(site_ids) for veto in _VETOES for pk, reason in veto(batch).items()}
