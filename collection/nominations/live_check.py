"""Trying an address on the live web before it is nominated, as a capture would begin."""

import threading
from contextlib import closing, suppress
from typing import NamedTuple

from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from collection.profiles import Profile
from collection.profiles.crawl_settings import user_agent
from crawler.content import html
from crawler.fetcher import Exchange, Fetcher
from crawler.frontier import Candidate, Hop
from crawler.http.robots import Robots, RobotsFile
from crawler.links import read_links, redirect_of
from crawler.platforms import account_of, platform_of
from crawler.scope import MAX_REDIRECTS
from crawler.shortages import ProxyDownError
from crawler.statuses import Cancelled, FetchError, Status
from crawler.urls import MAX_SEED_LENGTH, host_of, origin_of, target_of

SECONDS = 10  # for the whole check
MAX_BYTES = 600 * 1024


class Remark(NamedTuple):
    code: str  # answers, redirect, slash, robots, robots-requisites, error, unreachable or unchecked
    text: str
    url: str = ""  # the fix: a better seed
    robots: str = ""  # the fix: another way to treat robots.txt


class _Page(NamedTuple):
    status: int
    onward: str = ""
    title: str = ""
    requisites: tuple[str, ...] = ()


class _Forbidden(Exception):
    """robots.txt forbids the address."""


def check_live(url: str, profile: Profile) -> list[Remark]:
    """Fetch an address from `clean_seed`, and return remarks on how a capture of it would begin."""
    check = _Check(url, profile)
    # In a thread, because looking up a name and connecting cannot be hurried.
    thread = threading.Thread(target=check.run, daemon=True)
    thread.start()
    thread.join(SECONDS)
    check.cancel.set()
    late = _("%(host)s did not answer within %(seconds)g seconds. A capture waits longer, and tries again.")
    return check.remarks or [Remark("unreachable", late % {"host": host_of(url), "seconds": SECONDS})]


def _code_of(error: FetchError) -> str:
    return "unchecked" if error.status == Status.PROXY else "unreachable"


class _Check:
    def __init__(self, url: str, profile: Profile) -> None:
        self.remarks: list[Remark] = []
        self.cancel = threading.Event()
        self._seed = self._url = url
        self._profile = profile
        self._fetcher = Fetcher(settings.NETWORK_GUARD, user_agent(), cancel=self.cancel)
        self._robots = Robots(lambda candidate: self._fetch(candidate.url), lambda _url: False)

    def run(self) -> None:
        with closing(self._fetcher), suppress(Cancelled):
            try:
                remarks = self._judge(self._follow())
            except _Forbidden:
                text = _(
                    "The robots.txt of %s forbids this address, so a capture would get nothing. Ask the owner to "
                    "allow the archive in. A curator can record a reason for ignoring it."
                )
                remarks = [*self._moved(), Remark("robots", text % host_of(self._url), robots="ignore")]
            except FetchError as error:
                remarks = [*self._moved(offer=False), Remark(_code_of(error), str(error))]
            except ProxyDownError as error:
                remarks = [Remark("unchecked", _("The address was not checked. %s") % error)]
            self.remarks = remarks

    def _follow(self) -> _Page:
        for _hop in range(MAX_REDIRECTS + 1):
            page = self._visit(self._url)
            if not page.onward:
                break
            self._url = page.onward
        return page

    def _judge(self, page: _Page) -> list[Remark]:
        if page.onward:
            return [Remark("error", _("The address redirects without ever reaching a page. Check it in a browser."))]
        works = 200 <= page.status < 300
        remarks = self._moved(offer=works)
        if not remarks and (self._profile.scope == "directory" or not works) and self._works_with_slash():
            remarks.append(self._slash())
        if not works:
            refused = page.status in (401, 403, 429)
            advice = _("It blocks the crawler, or needs a password.") if refused else _("Check it in a browser.")
            return [*remarks, Remark("error", _("The site answered with the error %d.") % page.status + f" {advice}")]
        text = _("The site answers, with the title “%s”.") % page.title[:200] if page.title else _("The site answers.")
        return [*remarks, *self._blocked_requisites(page), Remark("answers", text)]

    def _moved(self, *, offer: bool = True) -> list[Remark]:
        if self._url == self._seed:
            return []
        if self._url == self._seed + "/":
            return [self._slash()]
        # An account that is gone or private leads to its platform's front or sign-in page, which is not the site.
        astray = platform_of(self._url) and not account_of(self._url)
        better = self._url if offer and not astray and len(self._url) <= MAX_SEED_LENGTH else ""
        return [Remark("redirect", _("The address redirects to %s") % self._url[:300], better)]

    def _slash(self) -> Remark:
        return Remark("slash", _("The address is a directory, but lacks its final slash."), self._seed + "/")

    def _works_with_slash(self) -> bool:
        name = target_of(self._seed).rpartition("/")[2]
        if not name or "." in name or "?" in self._seed or platform_of(self._seed):
            return False
        with suppress(FetchError, _Forbidden):
            return self._visit(self._seed + "/")[:2] == (200, "")
        return False

    def _blocked_requisites(self, page: _Page) -> list[Remark]:
        own = [url for url in page.requisites if origin_of(url) == origin_of(self._url)]
        blocked = [url for url in own if self._profile.robots == "obey" and self._robots_file(url).refusal(url)]
        if not blocked:
            return []
        text = ngettext(
            "robots.txt forbids %(count)d file that the page needs (%(path)s), so it may look broken.",
            "robots.txt forbids %(count)d files that the page needs, such as %(path)s, so it may look broken.",
            len(blocked),
        ) % {"count": len(blocked), "path": target_of(blocked[0])[:200]}
        return [Remark("robots-requisites", text, robots="ignore-requisites")]

    def _robots_file(self, url: str) -> RobotsFile:
        address = origin_of(url) + "/robots.txt"
        return self._robots.known(url) or self._robots.read(Candidate(address, self._seed))

    def _visit(self, url: str) -> _Page:
        if self._profile.robots != "ignore":
            file = self._robots_file(url)
            if refusal := file.refusal(url):
                raise refusal if file.failure else _Forbidden
        exchange = self._fetch(url)
        with exchange.body:
            if "html" not in exchange.mime or exchange.status != 200:
                return _Page(exchange.status, redirect_of(exchange) or "")
            content = exchange.content(MAX_BYTES)
            title = html.describe(exchange.header("content-type"), content).title
            links = read_links(exchange).links.values()
        onward = next((link.url for link in links if link.hop == Hop.REDIRECT and link.url != url), "")
        return _Page(200, onward, title, tuple(link.url for link in links if link.hop == Hop.EMBED))

    def _fetch(self, url: str) -> Exchange:
        return self._fetcher.fetch(url, max_bytes=MAX_BYTES, max_seconds=SECONDS)
