"""How an app above says which archived records are closed, so that a new capture does not rely on them."""

from collections.abc import Callable
from typing import Any

from django.db.models import Q

Closure = Callable[[Any, Any], Q]

_CLOSURES: list[Closure] = []


def register(function: Closure) -> None:
    """Register a function that takes references to a URL's key and time, and returns a test of whether it is closed."""
    if function not in _CLOSURES:
        _CLOSURES.append(function)


def is_closed(key: Any, at: Any) -> Q:
    return Q(*(closure(key, at) for closure in _CLOSURES), _connector=Q.OR)
