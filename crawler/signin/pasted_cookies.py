"""Reading the cookies that a person has copied from a browser."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from crawler.http.cookies import MAX_COOKIE_BYTES, MAX_PER_DOMAIN
from crawler.urls import without_www

MAX_LENGTH = 1_000_000  # an export may hold every site's cookies

_NAME = re.compile(r"[!#-+\--:<>-~]+")
_VALUE = re.compile(r"[ -:<-~]*")
_HEADER = re.compile(r"^\s*cookie:\s*(.+)", re.IGNORECASE | re.MULTILINE)
_IN_COMMAND = re.compile(
    r"""\s(?:(?:-b|--cookie)\s+\$?(['"])|(?:-H|--header)\s+\$?(['"])cookie:)(.+?)(?:\1|\2)""", re.I
)
_ATTRIBUTES = {"path", "domain", "expires", "max-age", "samesite", "priority"}  # of a Set-Cookie line
_NETSCAPE = re.compile(
    r"(?:#HttpOnly_)?([^#\s]\S*)\s+(TRUE|FALSE)\s+(/\S*)\s+(TRUE|FALSE)\s+(\S+)\s+(\S+)\s*(.*)", re.I
)


class BadCookiesError(ValueError):
    """Its message says how to correct the text, and quotes none of it."""


class PastedCookie(NamedTuple):
    name: str
    value: str
    domain: str = ""  # with a dot in front if it covers subdomains; empty for all of the site's hosts
    path: str = "/"
    secure: bool = False
    expires: float = 0  # none if 0


def parse_cookies(text: str, seeds: Sequence[str]) -> list[PastedCookie]:
    """Return the cookies for the seeds' hosts. Those of other sites are dropped.

    The text is a Cookie header, a curl command, a cookies.txt file, JSON, or rows of a browser's table of cookies.
    """
    if len(text) > MAX_LENGTH:
        raise BadCookiesError(f"That is more than {MAX_LENGTH:,} characters. Export the cookies of this site alone.")
    text = text.strip("\ufeff \t\r\n")
    found = list(_from_json(text) if text.startswith(("[", "{")) else _from_lines(text))
    if not found:
        raise BadCookiesError("No cookies were found. Paste a Cookie header, a cookies.txt file or a JSON export.")
    hosts = sorted({urlsplit(seed).hostname or "" for seed in seeds})
    own = [cookie for cookie in found if any(_covers(cookie.domain, host) for host in hosts)]
    if not own:
        raise BadCookiesError(f"None of these cookies is for {', '.join(hosts)}. Export them while you are there.")
    usable = [cookie for cookie in own if _is_usable(cookie)]
    if not usable:
        raise BadCookiesError("The cookies are cut short, or hold characters that no cookie has. Copy them again.")
    if len(usable) > MAX_PER_DOMAIN * len(hosts):
        raise BadCookiesError(f"Give at most {MAX_PER_DOMAIN} cookies for a host. Leave out those for statistics.")
    return usable


def _covers(domain: str, host: str) -> bool:
    name = domain.lstrip(".")
    return not domain or without_www(name) == without_www(host) or (domain != name and host.endswith(domain))


def _is_usable(cookie: PastedCookie) -> bool:
    is_short = len(cookie.name + cookie.value + cookie.domain + cookie.path) < MAX_COOKIE_BYTES - 50
    return is_short and bool(_NAME.fullmatch(cookie.name) and _VALUE.fullmatch(cookie.value + cookie.path))


def _from_lines(text: str) -> Iterator[PastedCookie]:
    if header := _HEADER.search(text):
        text = header[1]
    elif command := _IN_COMMAND.search(text):
        text = command[3]
    for line in filter(None, map(str.strip, text.splitlines())):
        cells = line.split("\t")
        if len(cells) in (6, 7) and cells[1].upper() in ("TRUE", "FALSE") and not cells[4]:
            line = "\t".join([*cells[:4], "0", *cells[5:]])  # some tools give a session's cookie no date
        if row := _NETSCAPE.fullmatch(line):
            domain, has_subdomains, path, secure, expires, name, value = row.groups()
            domain = f".{domain.lstrip('.')}" if has_subdomains.upper() == "TRUE" else domain
            yield PastedCookie(name, value, domain.lower(), path, secure.upper() == "TRUE", _moment(expires))
        elif len(cells) >= 4 and cells[3].startswith("/"):
            yield PastedCookie(cells[0], cells[1], cells[2].lower(), cells[3])
        elif not line.startswith("#"):
            yield from _from_pairs(re.sub(r"(?i)^set-cookie:", "", line))


def _from_pairs(line: str) -> Iterator[PastedCookie]:
    if line[:1] in "'\"" and line[-1:] == line[:1]:  # as a console shows a string
        line = line[1:-1]
    for pair in line.split(";"):
        name, equals, value = (part.strip() for part in pair.partition("="))
        if equals and name.lower() not in _ATTRIBUTES:
            yield PastedCookie(name, value)


def _from_json(text: str) -> Iterator[PastedCookie]:
    try:
        items = json.loads(text)
    except (ValueError, RecursionError):
        raise BadCookiesError("The JSON is damaged or cut short. Copy all of it again.") from None
    while isinstance(items, dict) and "value" not in items:
        inner = items.get("cookies") or (next(iter(items.values())) if len(items) == 1 else None)
        if not isinstance(inner, list | dict):
            items = [{"name": name, "value": value} for name, value in items.items()]
            break
        items = inner
    for item in items if isinstance(items, list) else [items]:
        if isinstance(item, dict) and (cookie := _from_object(item)):
            yield cookie


def _from_object(item: dict[str, Any]) -> PastedCookie | None:
    values = {key.lower().removesuffix(" raw"): value for key, value in item.items()}
    name = values.get("name")
    value = values.get("value", values.get("content"))
    if not isinstance(name, str) or not isinstance(value, str):
        return None
    domain = str(values.get("domain") or values.get("host") or "").rpartition("://")[2].strip("/ ").lower()
    if domain and values.get("hostonly") is False:
        domain = f".{domain.lstrip('.')}"
    expires = _moment(values.get("expirationdate") or values.get("expires") or values.get("expiry"))
    path = str(values.get("path") or "/").strip()
    return PastedCookie(name.strip(), value.strip(), domain, path, values.get("secure") is True, expires)


def _moment(given: Any) -> float:
    """Return a number or an ISO date as seconds since 1970, or 0 for anything else."""
    with suppress(TypeError, ValueError, OverflowError):
        seconds = float(given)
        return seconds if 0 < seconds < 1e18 else 0
    with suppress(TypeError, ValueError, OverflowError):
        return max(datetime.fromisoformat(given).timestamp(), 0)
    return 0
