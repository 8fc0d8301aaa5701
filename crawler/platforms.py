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
    """A shared platform. platforms.toml explains the fields."""

    name: str
    hosts: list[str]
    subdomains: bool = False
    account: str = ""
    reserved: list[str] = field(default_factory=list)
    tabs: list[str] = field(default_factory=list)
    noise: list[str] = field(default_factory=list)
    trouble: str = ""

    @property
    def needs_sign_in(self) -> bool:
        return self.trouble == "sign-in"


class Account(NamedTuple):
    platform: str  # its name
    prefix: str  # its address, spelt as in the URL asked about; it ends at a boundary, as a rule's prefix does
    key: str  # the same for every spelling: x.com/smith
    prefixes: list[str]  # `prefix`, then the account on each of the platform's host names


class _Location(NamedTuple):
    platform: Platform
    subdomain: str  # with its dot
    account: str  # the start of the path that names the account
    rest: str

    @property
    def key(self) -> str:
        return self.subdomain + self.platform.hosts[0] + self.account.lower()


def platform_of(url: str) -> Platform | None:
    """Return the shared platform that a parsed URL is on, even if it names no account, as a video's does not."""
    found = _locate(url)
    return found.platform if found else None


def account_of(url: str) -> Account | None:
    """Return the account to which a parsed URL belongs, if it is on a shared platform and names one."""
    found = _locate(url)
    if not found or not (found.subdomain or found.account):
        return None
    path = found.account or "/"
    prefix = origin_of(url) + path
    others = [f"https://{found.subdomain}{host}{p}" for host in found.platform.hosts for p in (path, path.lower())]
    return Account(found.platform.name, prefix, found.key, list(dict.fromkeys([prefix, *others])))


def platform_key(url: str) -> str | None:
    """Return one key for all spellings of an account's front page, or of one of its posts. None off the platforms."""
    found = _locate(url)
    if not found:
        return None
    rest = found.rest.replace("&", "?", 1) if "?" in found.account else found.rest
    path, _mark, query = rest.partition("?")
    path = path.rstrip("/")
    if found.account and path[1:].lower() in found.platform.tabs:
        path = ""
    named = ((part, part.partition("=")[0]) for part in query.split("&") if part)
    kept = "&".join(part for part, name in named if name not in found.platform.noise and not _TRACKING.fullmatch(name))
    return found.key + path + (kept and f"?{kept}")


def _locate(url: str) -> _Location | None:
    host, target = without_www(host_of(url)), target_of(url)
    platform = _by_host().get(host)
    if not platform:
        first, _dot, parent = host.partition(".")
        platform = _by_host().get(parent)
        if platform and platform.subdomains:
            return _Location(platform, f"{first}.", "", target)
        if not platform or not _EDITION.fullmatch(first):
            return None
    named = platform.account and re.match(f"(?:{platform.account})(?=[/?&]|$)", target, re.IGNORECASE)
    account = named[0] if named and named[0][1:].lower() not in platform.reserved else ""
    return _Location(platform, "", account, target[len(account) :])


@cache
def _by_host() -> dict[str, Platform]:
    listed = tomllib.loads(files("crawler").joinpath("platforms.toml").read_text("utf-8"))
    platforms = [Platform(name, **details) for name, details in listed.items()]
    return {host: platform for platform in platforms for host in platform.hosts}
