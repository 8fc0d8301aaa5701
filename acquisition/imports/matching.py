"""Which site each imported record belongs to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.utils.translation import gettext as _

from collection.models import Collection, Nomination, Site
from collection.nominations.decisions import approve
from collection.nominations.proposals import Proposal, nominate_all
from collection.sites.seed_keys import seed_key
from collection.sites.states import deactivate
from collection.timeline import Actor
from crawler.platforms import account_of
from crawler.urls import BadUrlError, host_of, origin_of, parse_seed, resolve, target_of, without_www
from crawler.warc.reader import Found


class Location(NamedTuple):
    """Where a URL lies. On a shared platform the account takes the host's part."""

    home: str
    path: str
    root: str  # the URL of that host or account


def location_of(url: str) -> Location:
    parsed = resolve(url, "") or "http://unreadable.invalid/"
    if account := account_of(parsed):
        return Location(seed_key(account.prefix), target_of(parsed), account.prefix)
    return Location(without_www(host_of(parsed)), target_of(parsed), origin_of(parsed) + "/")


def is_page(record: Found) -> bool:
    return record.status in (0, 200, 304) and ("html" in record.mime or (record.kind == "revisit" and not record.mime))


class LocationIndex:
    """Which site lies where. The site 0 is none."""

    def __init__(self) -> None:
        self._folders: dict[str, dict[str, int]] = defaultdict(dict)  # by home and by a seed's folder: its site
        self._seeds: dict[str, int] = {}

    def learn(self, seed: str, site_id: int) -> None:
        place = location_of(seed)
        self._seeds.setdefault(seed_key(seed), site_id)
        is_account = seed_key(place.root) == seed_key(seed)
        folder = "/" if is_account else place.path.partition("?")[0].rpartition("/")[0] + "/"
        self._folders[place.home].setdefault(folder, site_id)

    def with_seed(self, url: str) -> int:
        return self._seeds.get(seed_key(parsed), 0) if (parsed := resolve(url, "")) else 0

    def site_at(self, url: str, place: Location) -> int:
        """The site with this seed, or else with the deepest seed folder that holds it, or else the host's only one."""
        if not (folders := self._folders.get(place.home)):
            return 0
        if exact := self.with_seed(url):
            return exact
        path = place.path.partition("?")[0]
        while path:
            path = path.rpartition("/")[0]
            if site_id := folders.get(path + "/"):
                return site_id
        return next(iter(folders.values())) if len(folders) == 1 else 0


class Matcher:
    """Call `survey` with a file's records, then `add_sites`, and then `owners` with the same records."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._places = LocationIndex()
        self._unknown: dict[str, str] = {}  # by home: the seed for a new site
        self._first = 0
        for url, site_id in collection.seeds.exclude(site__state=Site.State.REJECTED).values_list("url", "site"):
            self._places.learn(url, site_id)

    def survey(self, records: Iterable[Found]) -> None:
        """A page on an unknown host begins a new site, unless another page in the file led to it."""
        self._first, self._unknown = 0, {}
        homes: set[str] = set()
        fallback = None
        for record in records:
            place = location_of(record.url)
            fallback = fallback or place
            owner = self._places.site_at(record.url, place)
            self._first = self._first or owner
            if owner and record.redirect and self._places.with_seed(record.url):
                if not self._places.site_at(record.redirect, location_of(record.redirect)):
                    self._places.learn(resolve(record.redirect, "") or place.root, owner)  # as a crawl follows its seed
            elif not owner and is_page(record) and place.home not in self._unknown:
                led_from = record.referrer and location_of(record.referrer).home
                if led_from == place.home or led_from not in homes:
                    self._unknown[place.home] = place.root
            homes.add(place.home)
        if fallback and not self._first and not self._unknown:
            self._unknown[fallback.home] = fallback.root

    def add_sites(self, source: str, actor: Actor) -> int:
        """They are inactive: importing a site's past is no request to capture it now. Call it in a transaction."""
        seeds = [seed for seed in map(_as_seed, self._unknown.values()) if seed]
        reason = _("Found in the imported file %(name)s") % {"name": source}
        made = nominate_all(self._collection, [Proposal(seed, reason=reason) for seed in seeds], actor)
        if made:
            ours = Nomination.objects.filter(site__collection=self._collection, pk__gte=made[0].pk, reason=reason)
            approve(ours, actor)
            deactivate(Site.objects.filter(pk__in=ours.values("site")), actor, _("it came from an imported file"))
        known = dict(self._collection.seeds.values_list("key", "site")) if seeds else {}
        for seed in seeds:  # among them any that was rejected earlier, which keeps that state
            self._places.learn(seed, known[seed_key(seed)])
            self._first = self._first or known[seed_key(seed)]
        return len(made)

    def owners(self, records: Iterable[Found]) -> Iterator[tuple[Found, int]]:
        """A requisite goes with the page that asked for it; what nothing claims, with the record before it."""
        last = self._first
        by_home: dict[str, int] = {}  # for hosts that are no site's: whose they last were
        for record in records if last else ():
            place = location_of(record.url)
            own = self._places.site_at(record.url, place)
            if record.referrer and not (own and is_page(record)):
                source = location_of(record.referrer)
                own = self._places.site_at(record.referrer, source) or by_home.get(source.home) or own
            last = by_home[place.home] = own or last
            yield record, last

    def problems(self) -> list[str]:
        """Why records were left out, which here none is."""
        return []


def _as_seed(url: str) -> str:
    try:
        return parse_seed(url)
    except BadUrlError:
        return ""
