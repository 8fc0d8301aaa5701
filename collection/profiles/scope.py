"""How far a scope reaches from a site's seeds, given that a shared platform is never taken whole."""

from dataclasses import replace
from functools import partial
from math import inf
from typing import Any, NamedTuple

from collection.profiles import Profile
from crawler.platforms import account_of, platform_of
from crawler.rules import make_rule
from crawler.settings import ENGINES, SCOPES, Rule, Settings
from crawler.urls import domain_of, host_of, origin_of, target_of

_DEFAULT_LIMITS = {
    "depth": Settings.max_hops,
    "max_urls": Settings.max_urls,
    "max_bytes": inf,
    "max_hours": Settings.max_seconds / 3600,
    "max_films": Settings.max_films,
    "max_film_bytes": Settings.max_film_bytes,
}


class Reach(NamedTuple):
    scope: str
    prefixes: list[str]
    rules: list[Rule]


def reach_of(scope: str, seeds: list[str]) -> Reach:
    """Return how far the seeds reach. One on a platform covers its account, and the others keep the scope."""
    shared = [seed for seed in seeds if is_shared(seed)]
    if scope in ("file", "page") or not shared:
        return Reach(scope, [], [])
    own = [seed for seed in seeds if seed not in shared]
    prefixes = [prefix for seed in shared for prefix in _prefixes(seed, scope)]
    prefixes += [directory_of(seed) if scope == "directory" else origin_of(seed) + "/" for seed in own]
    domains = [make_rule("include", "host", domain_of(host_of(seed))) for seed in own if scope == "domain"]
    return Reach("directory", list(dict.fromkeys(prefixes)), domains)


def widened(profile: Profile, other: Profile) -> Profile:
    """Return a profile whose scope, inclusions, engine and limits reach as far as another's too."""
    limits: dict[str, Any] = {
        name: max(getattr(profile, name), getattr(other, name), key=partial(_or_default, default))
        for name, default in _DEFAULT_LIMITS.items()
    }
    inclusions = [rule for rule in other.rules if rule["action"] == "include" and rule not in profile.rules]
    return replace(
        profile,
        scope=max(profile.scope, other.scope, key=SCOPES.index),
        linked_pages=profile.linked_pages or other.linked_pages,
        engine=max(profile.engine, other.engine, key=ENGINES.index),
        rules=[*profile.rules, *inclusions],
        **limits,
    )


def _or_default(default: float, limit: float | None) -> float:
    return default if limit is None else limit


def is_shared(seed: str) -> bool:
    """Return whether the seed is on a shared platform. A platform's own front page is a site like any other."""
    return bool(account_of(seed) or (platform_of(seed) and target_of(seed) != "/"))


def directory_of(seed: str) -> str:
    """Return the seed without its file name. One with a query, such as /profile?id=7, stands for itself."""
    folder, _slash, name = seed.rpartition("/")
    return f"{folder}/" if "." in name and "?" not in seed else seed


def _prefixes(seed: str, scope: str) -> list[str]:
    account = account_of(seed)
    if not account:
        return [seed]
    within = directory_of(seed)
    narrower = scope == "directory" and within.startswith(account.prefix) and within[len(account.prefix) :].strip("/")
    return [within] if narrower and "?" not in within else account.prefixes
