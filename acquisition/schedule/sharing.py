"""One capture for all the collections that want a site: which capture will do for which order."""

from dataclasses import replace
from datetime import timedelta
from math import inf
from typing import Any

from collection.buckets import period_of
from collection.models import Bucket
from collection.profiles import Profile
from crawler.settings import ENGINES, SCOPES

MAX_AGE = timedelta(hours=12)

_LIMITS = ("max_hops", "max_urls", "max_bytes", "max_seconds", "max_films", "max_film_bytes")
_COMPARED_APART = (*_LIMITS, "scope", "scope_prefixes", "linked_pages", "engine", "delay", "user_agent")


def covers(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Return whether a capture under the first crawl settings fetches all that one under the others would."""
    blanks = dict.fromkeys(_COMPARED_APART)
    if one | blanks != other | blanks:
        return False
    wider = SCOPES.index(one["scope"]) - SCOPES.index(other["scope"])
    return (
        (wider > 0 or (wider == 0 and one["scope_prefixes"] == other["scope_prefixes"]))
        and one["linked_pages"] >= other["linked_pages"]
        and ENGINES.index(one["engine"]) >= ENGINES.index(other["engine"])
        and all(_or_endless(one[name]) >= _or_endless(other[name]) for name in _LIMITS)
    )


def fresh_for(bucket: Bucket) -> timedelta:
    """Return how long a capture that another collection asked for stands in for one of this bucket's."""
    return min(period_of(bucket.rule) / 2, MAX_AGE)


def as_at_home(wanted: Profile, home: Profile) -> Profile:
    """Return a listing's profile with the home's rules, steps and robots.txt policy: the home answers for it."""
    rules = [*home.rules, *(rule for rule in wanted.rules if rule not in home.rules)]
    return replace(
        wanted,
        rules=rules,
        robots=home.robots,
        robots_reason=home.robots_reason,
        steps=home.steps,
        delay=wanted.delay if home.delay is None else home.delay,
    )


def _or_endless(limit: float | None) -> float:
    return inf if limit is None else limit
