"""Telling one page from another, and a site's own from the rest."""

from hashlib import blake2b

from acquisition.models import Capture
from crawler.urls import domain_of, host_of


def page_number(key: str) -> int:
    """Return the number that stands for a look-up key."""
    return int.from_bytes(blake2b(key.encode(), digest_size=8).digest(), signed=True)


def checksum_of(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=16).hexdigest()


class OwnPages:
    """The addresses on the domains of a capture's seeds and front page."""

    def __init__(self, capture: Capture) -> None:
        starts = [capture.entry_url, *capture.crawl_settings.get("seeds", [capture.site.url])]
        self._domains = {domain_of(host_of(url)) for url in starts if url}

    def __contains__(self, url: str) -> bool:
        return url.startswith("http") and domain_of(host_of(url)) in self._domains
