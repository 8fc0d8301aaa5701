"""URLs as a browser reads them (the WHATWG standard), limited to the ones that can be captured."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from ada_url import URL, join_url

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

MAX_SEED_LENGTH = 2000  # a seed is a database key, and a PostgreSQL index entry holds about 2,700 bytes
MAX_URL_LENGTH = 8000  # what common web servers accept in a request line

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):(?!\d+(?:[/?#]|$))", re.IGNORECASE)  # "host:8080/" has no scheme
_ROUTE = re.compile(r"#(?:!/?+|/).+")
_HOST_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)+[a-z0-9-]{2,63}\.?|localhost|\[.+\]|\d+(\.\d+){3}")


class BadUrlError(ValueError):
    """Text that is not the address of a web site. The message says how to correct it."""

    def __init__(self, wording: str, **values: object) -> None:
        super().__init__(wording % values if values else wording)
        self.wording = wording  # kept apart from its values, so that a page can translate it
        self.values = values


def parse_seed(text: str, *, with_route: bool = False) -> str:
    """Return the URL that a person meant by `text`, which may lack its scheme. Only a route stays of its fragment."""
    text = text.strip()
    if not text:
        raise BadUrlError("No address was given. Enter one such as https://example.org/.")
    shown = text if len(text) <= 80 else text[:77] + "..."
    malformed = BadUrlError("“%(text)s” is not a web address. Enter one such as https://example.org/.", text=shown)
    scheme = _SCHEME.match(text)
    if scheme and scheme[1].lower() not in ("http", "https"):
        raise BadUrlError("“%(text)s” cannot be captured: the address must begin with http:// or https://.", text=shown)
    try:
        url = URL(text if scheme else f"http://{text}")
    except ValueError:
        raise malformed from None
    # The standard reads "2002" or "3.5" as an IP address; a person never means that.
    numeric = url.hostname.replace(".", "").isdigit()
    if not _HOST_NAME.fullmatch(url.hostname) or (numeric and url.hostname not in text):
        raise malformed
    if url.username or url.password:
        raise BadUrlError(
            "This is an e-mail address or contains a user name. Enter the site's address alone, "
            "such as https://example.org/."
        )
    seed = without_route(url.href) + (route_of(url.href) if with_route else "")
    if len(seed) > MAX_SEED_LENGTH:
        raise BadUrlError(
            "“%(text)s” is longer than %(most)s characters. Enter a shorter address.",
            text=shown,
            most=f"{MAX_SEED_LENGTH:,}",
        )
    return seed


def route_of(url: str) -> str:
    """Return a fragment such as #/report/7 or #!report, by which a page's script chooses what to show."""
    fragment = url[len(without_route(url)) :]
    return fragment if _ROUTE.fullmatch(fragment) else ""


def without_route(url: str) -> str:
    return url.partition("#")[0]


def resolve(base: str, reference: str) -> str | None:
    """Return the absolute URL of a link, without fragment or credentials, or None if we cannot fetch it."""
    try:
        url = join_url(base, reference).partition("#")[0]
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")) or len(url) > MAX_URL_LENGTH:
        return None
    if "@" not in url:
        return url
    scheme, _, authority, path = url.split("/", 3)
    return f"{scheme}//{authority.rpartition('@')[2]}/{path}"


def host_of(url: str) -> str:
    """Return the host of a parsed URL, with its port if that is not the scheme's own."""
    return url.split("/", 3)[2]


def origin_of(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def target_of(url: str) -> str:
    """Return the path and query of a parsed URL."""
    return "/" + without_route(url).split("/", 3)[3]


def without_www(host: str) -> str:
    return host.removeprefix("www.")


def place_of(url: str) -> str:
    """Return a parsed URL without its scheme and "www.", which do not tell one site from another."""
    return without_route(url).partition("//")[2].removeprefix("www.").replace("%7E", "~").replace("%7e", "~")


@lru_cache(4096)
def domain_of(host: str) -> str:
    """Return the registered domain of a host: example.co.uk for news.example.co.uk. An IP address is its own."""
    name = URL(f"http://{host}/").hostname
    if name.startswith("[") or name.replace(".", "").isdigit():
        return name
    return _suffixes().privatesuffix(name) or name


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList  # reading the list takes longer than many crawls

    return PublicSuffixList()


def on_site(typed: str, seed: str) -> str:
    """Return the typed address, completed with the seed's host if it is only a path."""
    typed = typed.strip()
    return urljoin(seed, "/") + typed[1:] if typed.startswith("/") and not typed.startswith("//") else typed
