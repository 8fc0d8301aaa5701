"""Shared platforms, on which the account is the site. platforms.toml lists them."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from crawler.urls import host_of, origin_of, target_of, without_www

_EDITION = re.compile(r"m|mobile|web|[a-z]{2}(-[a-z]{2})?")  # the first part of m.facebook.com or uk.linkedin.com
_TRACKING = re.compile(r"utm_\w+|fbclid|gclid|hl|lang")


@dataclass(frozen=True)
class Platform:
    """platforms.toml explains the fields."""

    name: str
    hosts: list[str]
    subdomains: bool = False
    account: str = ""
    reserved: list[str] = field(default_factory=list)
    tabs: list[str] = field(default_factory=list)
    noise: list[str] = field(default_factory=list)
    trouble: str = ""


class Account(NamedTuple):
    platform: str  # its name
    prefix: str  # its address, spelt as in the URL asked about; it ends at a boundary, as a rule's prefix does
    key: str  # the same for every spelling: x.com/smith
    prefixes: list[str]  # `prefix`, then the account on each of the platform's host names


class _Place(NamedTuple):
    platform: Platform
    subdomain: str  # with its dot
    account: str  # the start of the path that names the account
    rest: str


def platform_of(url: str) -> Platform | None:
    """For any parsed URL on a shared platform, even one that names no account, such as a video's."""
    place = _place_of(url)
    return place.platform if place else None


def account_of(url: str) -> Account | None:
    """The account to which a parsed URL belongs, if it is on a shared platform and names one."""
    place = _place_of(url)
    if not place or not (place.subdomain or place.account):
        return None
    platform, path = place.platform, place.account or "/"
    prefix = origin_of(url) + path
    others = [f"https://{place.subdomain}{host}{p}" for host in platform.hosts for p in (path, path.lower())]
    return Account(platform.name, prefix, _key(place), list(dict.fromkeys([prefix, *others])))


def platform_key(url: str) -> str | None:
    """The same for each spelling of an account's front page, or of one of its posts. None off the platforms."""
    place = _place_of(url)
    if not place:
        return None
    path, _mark, query = place.rest.replace("&", "?", int("?" in place.account)).partition("?")
    path = path.rstrip("/")
    if place.account and path[1:].lower() in place.platform.tabs:
        path = ""
    named = ((part, part.partition("=")[0]) for part in query.split("&") if part)
    kept = "&".join(part for part, name in named if name not in place.platform.noise and not _TRACKING.fullmatch(name))
    return _key(place) + path + (kept and f"?{kept}")


def _key(place: _Place) -> str:
    return place.subdomain + place.platform.hosts[0] + place.account.lower()


def _place_of(url: str) -> _Place | None:
    host, target = without_www(host_of(url)), target_of(url)
    platform = _by_host().get(host)
    if not platform:
        first, _dot, parent = host.partition(".")
        platform = _by_host().get(parent)
        if platform and platform.subdomains:
            return _Place(platform, f"{first}.", "", target)
        if not platform or not _EDITION.fullmatch(first):
            return None
    named = platform.account and re.match(f"(?:{platform.account})(?=[/?&]|$)", target, re.IGNORECASE)
    account = named[0] if named and named[0][1:].lower() not in platform.reserved else ""
    return _Place(platform, "", account, target[len(account) :])


@cache
def _by_host() -> dict[str, Platform]:
    listed = tomllib.loads(files("crawler").joinpath("platforms.toml").read_text("utf-8"))
    platforms = [Platform(name, **details) for name, details in listed.items()]
    return {host: platform for platform in platforms for host in platform.hosts}
