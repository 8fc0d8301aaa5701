"""Telling a site's own feeds, which a podcast host may serve, from other people's."""

import re
from collections import Counter
from functools import cached_property

from crawler.frontier import Candidate, Hop
from crawler.links import Found, Link
from crawler.links.found import Role
from crawler.scope import Scope
from crawler.urls import host_of, without_www

MAX_LINKED = 3  # outside feeds on one page; more are a blogroll
MAX_ANNOUNCED = 1000  # that are remembered

_FEED_HOST = re.compile(r"https?://(?:[\w-]*\.)?(?:feeds?\d?|rss|feedpress|anchor)\.")
_FEED_PATH = re.compile(r"[/.=_-](?:rss2?|atom|feeds?)(?:\.\w{3}|/podcast)?/?(?:$|[?&])|(?:podcast|index)\.xml", re.I)
_FEED_WORDS = re.compile(
    r"(?:(?:subscribe|via|by|with|to|our|the|podcast)\W+)*(?:(?:rss|atom)(?:\W+feed)?|podcast feed)", re.IGNORECASE
)
_INVITATION = re.compile(r"rss|atom|xml|feed|flux|subscri|suscri|abonn|^(?:our |the )?podcast$|^\W*$", re.IGNORECASE)


class OwnFeeds:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._announced: set[str] = set()

    def hops_from(self, source: Candidate, found: Found) -> "FeedHops":
        if len(self._announced) < MAX_ANNOUNCED:
            self._announced |= found.announced_feeds
        return FeedHops(self._scope, source, found, is_announced=source.url in self._announced)


class FeedHops:
    """What one response's links have to do with feeds."""

    def __init__(self, scope: Scope, source: Candidate, found: Found, *, is_announced: bool) -> None:
        self._scope = scope
        self._source = source
        self._found = found
        self._is_announced = is_announced

    def hop_for(self, link: Link) -> Hop | None:
        """Return the hop to take in place of the link's own, if there is one."""
        source = self._source
        if link.role == Role.ENCLOSURE:
            return Hop.ENCLOSURE
        if link.hop == Hop.REDIRECT:
            is_feed = self._is_announced or bool(_FEED_PATH.search(source.url))
            has_moved = is_feed and source.last_hop == Hop.LINK and not self._is_inside(link.url)
            return Hop.FEED if has_moved and self._is_inside(source.url) else None
        if link.hop != Hop.LINK:
            return None
        if self._found.feed_pages is not None:
            turns = link.role == Role.NEXT and source.is_outside_feed and host_of(link.url) == host_of(source.url)
            return Hop.NEXT if turns and self.is_own else None
        if link.url in self._found.announced_feeds:
            return Hop.FEED if self._is_sites_page and not self._is_inside(link.url) else None
        return self._linked.get(link.url)

    @cached_property
    def is_own(self) -> bool:
        """Return whether the response, which is a feed, is the site's own."""
        source = self._source
        if source.is_seed or self._is_inside(source.url) or source.hops.rstrip("NR").endswith(Hop.FEED):
            return True
        if source.is_requisite and self._scope.is_own_host(source.url):
            return True
        return any(map(self._scope.holds, self._found.feed_pages or ()))

    @cached_property
    def _is_sites_page(self) -> bool:
        return self._source.is_seed or (not self._source.is_requisite and self._is_inside(self._source.url))

    @cached_property
    def _linked(self) -> dict[str, Hop]:
        """Return the outside feeds that a page's anchors offer as if they were its own."""
        links = [link for link in self._found.links.values() if self._is_on_another_host(link)]
        feeds = [link for link in links if _looks_like_feed(link) and not self._is_inside(link.url)]
        if not feeds or not self._is_sites_page:
            return {}
        name = without_www(host_of(self._source.url)).partition(".")[0].replace("-", "")
        links_to = Counter(host_of(link.url) for link in links if not _looks_like_feed(link))
        hops = {}
        for link in feeds:
            is_hosted = bool(_FEED_HOST.match(link.url))
            bears_name = len(name) > 3 and name in re.sub(r"[-_]", "", link.url.lower())
            # A blogroll links to a site beside its feed.
            stands_alone = len(feeds) <= MAX_LINKED and (is_hosted or not links_to[host_of(link.url)])
            is_offered = stands_alone and bool(_INVITATION.search(link.text))
            is_the_one = len(feeds) == 1 and _FEED_WORDS.fullmatch(link.text) and "(" not in link.context
            if is_offered and is_hosted and (bears_name or is_the_one):
                hops[link.url] = Hop.FEED
            elif bears_name or is_offered:
                hops[link.url] = Hop.LINKED_FEED
        return hops

    def _is_on_another_host(self, link: Link) -> bool:
        return link.hop == Hop.LINK and not link.url.startswith(self._origin)

    @cached_property
    def _origin(self) -> str:
        return "/".join(self._source.url.split("/", 3)[:3]) + "/"

    def _is_inside(self, url: str) -> bool:
        return self._scope.holds(url) or bool(self._scope.inclusion(url))


def _looks_like_feed(link: Link) -> bool:
    if link.role == Role.UNSEEN:
        return False
    return bool(_FEED_HOST.match(link.url) or _FEED_PATH.search(link.url) or _FEED_WORDS.fullmatch(link.text))
