"""Which of the sites that were asked of an agent each delivered record belongs to, if any."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import timedelta

from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from acquisition.agents.limits import seeds_known_to
from acquisition.agents.work import asked, settings_of
from acquisition.captures.blockers import blocked
from acquisition.imports.matching import Location, LocationIndex, is_page, location_of
from acquisition.models import Capture, Crawl, WarcImport
from collection.sites.seed_keys import seed_key
from collection.timeline import Actor
from core.batches import batches
from core.text import printable
from crawler.scope import Scope
from crawler.urls import domain_of, host_of, resolve
from crawler.warc.reader import Found

CLOCK_ERROR = timedelta(hours=1)

_CAUSES = {
    "unasked": _("it belongs to no site that was asked for in this crawl"),
    "excluded": _("its address is excluded"),
    "date": _("it is dated before the crawl began, or in the future"),
}


class DeliveryMatcher:
    """Works like an import's `Matcher`, but creates no sites. A record that is left out gets the site id 0."""

    def __init__(self, source: WarcImport, crawl: Crawl) -> None:
        self._crawl = crawl
        self._earliest = crawl.started_at - CLOCK_ERROR
        self._latest = source.uploaded_at + CLOCK_ERROR
        self._asked = LocationIndex()
        self._all = LocationIndex()
        self._scopes: dict[int, Scope] = {}
        self._by_domain: dict[str, int] = {}
        self._first = 0
        self._left_out: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def survey(self, records: Iterable[Found]) -> None:
        """Load only the sites on this file's hosts, since an agent may send a file for each of 50,000 sites."""
        roots = {location_of(url).root for record in records for url in (record.url, record.referrer) if url}
        hosts = {host for root in roots for host in _hosts_of(root)}
        hosts |= set(map(domain_of, hosts))
        seeds = seeds_known_to(self._crawl.bucket.collection_id).order_by("pk").values_list("key", "url", "site")
        near = [(url, site_id) for key, url, site_id in seeds.iterator(5000) if _head(key) in hosts]
        begun = Capture.objects.filter(crawl_entries__crawl=self._crawl).exclude(entry_url="")
        moved = [(url, pk) for url, pk in begun.values_list("entry_url", "site") if _head(url.split("//")[1]) in hosts]
        self._load({site_id for _url, site_id in (*near, *moved)})
        for url, site_id in sorted(near, key=lambda seed: seed[1] not in self._scopes):  # where two tie, the asked wins
            self._all.learn(url, site_id)
            if site_id in self._scopes:
                self._asked.learn(url, site_id)
        for url, site_id in moved:  # an earlier file showed where its seed leads
            self._follow(site_id, url)
        self._first = 0
        for record in records:
            site_id = self._asked.with_seed(record.url) if record.redirect else 0
            if site_id:
                self._follow(site_id, record.redirect)
            self._first = self._first or self._asked.site_at(record.url, location_of(record.url))

    def add_sites(self, source: str, actor: Actor) -> int:
        return 0

    def owners(self, records: Iterable[Found]) -> Iterator[tuple[Found, int]]:
        last = self._first
        by_home: dict[str, int] = {}  # for hosts that are no site's: whose they last were
        for record in records:
            url, location = resolve(record.url, "") or "", location_of(record.url)
            led_from = self._led_from(record.referrer, last, by_home) if record.referrer else 0
            site_id = self._owner(record, url, location, led_from, last) if url else 0
            if site_id or is_page(record):  # an unasked page's embedded files must not go to the site before it
                last = by_home[location.home] = site_id
            if cause := self._cause_to_leave_out(record, url, site_id):
                self._left_out[cause] += 1
                self._examples.setdefault(cause, printable(record.url)[:200])
            yield record, 0 if cause else site_id

    def problems(self) -> list[str]:
        return [
            ngettext(
                "%(count)s record is left out, as %(cause)s: %(url)s",
                "%(count)s records are left out, each as %(cause)s. The first is %(url)s",
                count,
            )
            % {"count": f"{count:,}", "cause": _CAUSES[cause], "url": self._examples[cause]}
            for cause, count in self._left_out.items()
        ]

    def _load(self, site_ids: set[int]) -> None:
        for batch in batches(sorted(site_ids - self._scopes.keys())):
            entries = asked().filter(crawl=self._crawl, request__site__in=batch).select_related("request")
            wanted = list(entries.exclude(request__site__in=list(blocked(batch))).order_by("pk"))
            settings = settings_of(wanted)
            for entry in (entry for entry in wanted if entry.pk in settings):
                self._scopes.setdefault(entry.request.site_id, Scope(settings[entry.pk]))
                for seed in settings[entry.pk].seeds:
                    self._by_domain.setdefault(domain_of(host_of(seed)), entry.request.site_id)

    def _follow(self, site_id: int, target: str) -> None:
        """Count a seed's redirect target as the site's. Keep its scope, or a false redirect could claim other sites."""
        url = resolve(target, "")
        if url and site_id in self._scopes and not self._belongs_to_unasked_site(url, location_of(url)):
            self._asked.learn(url, site_id)

    def _belongs_to_unasked_site(self, url: str, location: Location) -> bool:
        site_id = self._all.site_at(url, location)
        return bool(site_id) and site_id not in self._scopes

    def _led_from(self, referrer: str, last: int, by_home: dict[str, int]) -> int:
        """Return the referrer's site. Across hosts, browsers name only the origin, which several sites may share."""
        url, location = resolve(referrer, ""), location_of(referrer)
        if last and url and location.path == "/" and self._scopes[last].is_own_host(url):
            return last
        return self._asked.site_at(referrer, location) or by_home.get(location.home, 0)

    def _owner(self, record: Found, url: str, location: Location, led_from: int, last: int) -> int:
        if of_seed := self._asked.with_seed(url):
            return of_seed
        own = self._asked.site_at(url, location)
        for site_id in (led_from, own, last, self._by_domain.get(domain_of(host_of(url)))):
            if site_id and self._scopes[site_id].holds(url):
                return site_id if is_page(record) else led_from or site_id
        if self._belongs_to_unasked_site(url, location):
            return 0  # replay goes by address, so this would show as part of that site
        return led_from or own or (0 if is_page(record) else last)

    def _cause_to_leave_out(self, record: Found, url: str, site_id: int) -> str:
        if not site_id:
            return "unasked"
        if self._scopes[site_id].exclusion(url):
            return "excluded"
        return "" if self._earliest <= record.at <= self._latest else "date"


def _hosts_of(root: str) -> set[str]:
    return {_head(seed_key(root)), _head(host_of(root))}


def _head(key: str) -> str:
    return re.split(r"[/?]", key, maxsplit=1)[0].removeprefix("www.")
