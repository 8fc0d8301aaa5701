"""One capture for all the collections that want a site: which capture will do for which order."""

from dataclasses import replace
from datetime import timedelta
from math import inf
from typing import Any

from django.utils.translation import gettext as _

from collection.buckets import period_of
from collection.models import Bucket, Site
from collection.profiles import Profile
from collection.profiles.crawl_settings import profile_of
from collection.profiles.rules import exclusions_of
from collection.sites.listing_actions import SHAREABLE
from crawler.settings import ENGINES, ROBOTS_MODES, SCOPES, Rule
from crawler.urls import host_of, without_www

MAX_AGE = timedelta(hours=12)

_LIMITS = ("max_hops", "max_urls", "max_bytes", "max_seconds", "max_films", "max_film_bytes")
_COMPARED_APART = (*_LIMITS, "scope", "scope_prefixes", "linked_pages", "engine", "rules", "delay", "user_agent")


def covers(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Return whether a capture under the first crawl settings fetches all that one under the others would."""
    blanks = dict.fromkeys(_COMPARED_APART)
    if one | blanks != other | blanks:
        return False
    wider = SCOPES.index(one["scope"]) - SCOPES.index(other["scope"])
    return (
        (wider > 0 or (wider == 0 and one["scope_prefixes"] == other["scope_prefixes"]))
        and _rules(one, "exclude") <= _rules(other, "exclude")
        and _rules(one, "include") >= _rules(other, "include")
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


def limits_at_home(listing: Site, home: Site) -> list[str]:
    """Return in words each way in which the home's settings capture less than the listing asks for."""
    wanted = profile_of(listing)
    theirs = profile_of(home)
    seeds = list(listing.seeds.current())
    lost = {seed.key for seed in seeds} - set(home.seeds.current().values_list("key", flat=True))
    lines = [_("Its home no longer captures %s.") % seed.url for seed in seeds if seed.key in lost]
    own = {(rule["kind"], rule["value"]) for rule in (*wanted.rules, *exclusions_of(listing.collection_id))}
    hosts = {without_www(host_of(seed.url)) for seed in seeds}
    # A list may be long, and what it says of other hosts is not about this site.
    listed = [rule for rule in exclusions_of(home.collection_id) if _may_touch(rule, hosts)]
    if any(rule["action"] == "exclude" and (rule["kind"], rule["value"]) not in own for rule in theirs.rules + listed):
        lines.append(_("Its home excludes some addresses from every capture."))
    if ROBOTS_MODES.index(wanted.robots) > ROBOTS_MODES.index(theirs.robots):
        lines.append(_("Its home obeys robots.txt where this profile would not."))
    if wanted.steps and wanted.steps != theirs.steps:
        lines.append(_("The steps in this profile are not carried out. Only its home's are."))
    if not Site.objects.filter(SHAREABLE, pk=home.pk).exists():
        lines.append(_("Its home keeps it private, or captures it with a password."))
    return lines


def _may_touch(rule: Rule, hosts: set[str]) -> bool:
    if rule["kind"] == "pattern":
        return True
    named = rule["value"] if rule["kind"] == "host" else without_www(host_of(rule["value"]))
    return any(f".{host}".endswith(f".{named}") or named.endswith(f".{host}") for host in hosts)


def _rules(settings: dict[str, Any], action: str) -> set[tuple[str, str]]:
    return {(rule["kind"], rule["value"]) for rule in settings["rules"] if rule["action"] == action}


def _or_endless(limit: float | None) -> float:
    return inf if limit is None else limit
