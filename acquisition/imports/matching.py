"""Which site each imported record belongs to."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.db.models import Case, Exists, OuterRef, Q, When
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from acquisition.models import Capture, Resource
from collection.models import Collection, Nomination, Seed, Site
from collection.nominations.decisions import admit_as_inactive
from collection.nominations.proposals import Proposal, nominate_all
from collection.sites.listings import belonging_to
from collection.sites.seed_keys import seed_key
from collection.timeline import Actor
from crawler.platforms import account_of, platform_of
from crawler.surt import url_key
from crawler.urls import BadUrlError, host_of, origin_of, parse_seed, resolve, target_of, without_route, without_www
from crawler.warc.reader import Found

# Such a URL would come out of the parser as it went in, and parsing is the dearest part of placing a record.
_NORMAL_URL = re.compile(r"(?=.{,500}$)https?://(?:(?!xn--)[a-z0-9-]+\.)+[a-z]+/(?:[\w~-][\w~.-]*+/?)*+", re.ASCII)
_FEW_HOSTS = 20
# Of a seed: the site that holds its captures. What is private to a collection does not go to another.
_HOME = Case(When(site__listed__is_private=True, then="site"), default=Coalesce("site__listing_of", "site"))


class Location(NamedTuple):
    """Where a URL lies. On a shared platform the account takes the host's part."""

    home: str
    path: str
    root: str  # the URL of that host or account


def location_of(url: str) -> Location:
    parsed = url if _NORMAL_URL.fullmatch(url) else resolve(url, "") or "http://unreadable.invalid/"
    if account := account_of(parsed):
        return Location(seed_key(account.prefix), target_of(parsed), account.prefix)
    return Location(without_www(host_of(parsed)), target_of(parsed), origin_of(parsed) + "/")


def is_page(record: Found) -> bool:
    return record.status in (0, 200, 304) and ("html" in record.mime or (record.kind == "revisit" and not record.mime))


class LocationIndex:
    """Finds the site that a URL belongs to. The site id 0 means none."""

    def __init__(self) -> None:
        self._folders: dict[str, dict[str, int]] = defaultdict(dict)  # by home and by a seed's folder: its site
        self._stems: dict[tuple[str, str], int] = {}  # by home and path, for seeds such as /news with no last slash
        self._seeds: dict[str, int] = {}
        self._shared: set[str] = set()  # homes with more than one site in a folder
        self._platforms: set[str] = set()  # homes where a seed names no account, but a hashtag or a video

    def learn(self, seed: str, site_id: int) -> None:
        seed = without_route(seed)
        location = location_of(seed)
        self._seeds.setdefault(seed_key(seed), site_id)
        is_account = seed_key(location.root) == seed_key(seed)
        folder = "/" if is_account else location.path.partition("?")[0].rpartition("/")[0] + "/"
        if not is_account and platform_of(seed) and not account_of(seed):
            self._platforms.add(location.home)
            return
        if not location.path.endswith("/"):
            self._stems.setdefault((location.home, location.path), site_id)
        if self._folders[location.home].setdefault(folder, site_id) != site_id:
            self._shared.add(location.home)

    def with_seed(self, url: str) -> int:
        parsed = resolve(url, "")
        return self._seeds.get(seed_key(parsed), 0) if parsed else 0

    def site_at(self, url: str, location: Location) -> int:
        """Return the site with this seed, or with the deepest seed folder above it, or else the host's only site."""
        if location.home in self._platforms and (exact := self.with_seed(url)):
            return exact
        folders = self._folders.get(location.home)
        if not folders:
            return 0
        if len(folders) == 1 and location.home not in self._shared:
            return next(iter(folders.values()))
        if exact := self.with_seed(url):
            return exact
        path = location.path.partition("?")[0]
        while path:
            path = path.rpartition("/")[0]
            if site_id := self._stems.get((location.home, path)) or folders.get(path + "/"):
                return site_id
        return next(iter(folders.values())) if len(folders) == 1 else 0


class Matcher:
    """Call `survey` with a file's records, then `add_sites`, and then `owners` with the same records."""

    def __init__(self, collection: Collection, unknown_sites: Iterable[int] = ()) -> None:
        """`unknown_sites` get records only where they would be added, if the collection lacked them."""
        self._collection = collection
        self._index = LocationIndex()
        self._unknown: dict[str, str] = {}  # by home: the seed for a new site
        self._first = 0
        self._private: set[int] = set()
        left_out = {*unknown_sites, *_emptied(collection)}
        seeds = collection.seeds.exclude(site__state=Site.State.REJECTED)
        for url, site_id, is_private in seeds.values_list("url", _HOME, "site__listed__is_private"):
            if site_id not in left_out:
                self._index.learn(url, site_id)
            if is_private:
                self._private.add(site_id)

    def survey(self, records: Iterable[Found]) -> None:
        """Find the sites to add: a page on an unknown host starts one, unless another page led to it."""
        self._first = 0
        self._unknown = {}
        homes: set[str] = set()
        fallback = None
        for record in records:
            location = location_of(record.url)
            fallback = fallback or location
            owner = self._index.site_at(record.url, location)
            self._first = self._first or owner or self._site_of_referrer(record)
            if owner and record.redirect and self._index.with_seed(record.url):
                if not self._index.site_at(record.redirect, location_of(record.redirect)):
                    # Follow the redirect, as a crawl does for its seed.
                    self._index.learn(resolve(record.redirect, "") or location.root, owner)
            elif not owner and is_page(record) and not self._was_led_to(record, location, homes):
                self._unknown.setdefault(location.home, location.root)
            homes.add(location.home)
        if self._unknown:
            self._recall_moves()
        if fallback and not self._first and not self._unknown:
            self._unknown[fallback.home] = fallback.root

    def _was_led_to(self, page: Found, location: Location, homes: set[str]) -> bool:
        """Return whether a page on another host led to it: one earlier in the file, or one of a known site."""
        if not page.referrer:
            return False
        home = location_of(page.referrer).home
        return home != location.home and bool(home in homes or self._site_of_referrer(page))

    def _site_of_referrer(self, record: Found) -> int:
        return self._index.site_at(record.referrer, location_of(record.referrer)) if record.referrer else 0

    def _recall_moves(self) -> None:
        """Know the hosts to which seeds redirected in earlier files: only a crawl's first file has the redirect."""
        captures = Capture.objects.filter(belonging_to(self._collection, "site__")).exclude(entry_url="")
        captures = captures.exclude(site__state=Site.State.REJECTED)
        if len(self._unknown) <= _FEW_HOSTS:  # or each of many small files would parse every capture's address
            hosts = {without_www(host_of(root)) for root in self._unknown.values()}
            captures = captures.filter(Q(*(Q(entry_url__icontains=host) for host in hosts), _connector=Q.OR))
        for url, site_id in captures.values_list("entry_url", "site").distinct():
            home = location_of(url).home
            if home in self._unknown and _has_redirected(site_id, url):
                self._index.learn(url, site_id)
                self._first = self._first or site_id
                del self._unknown[home]

    def add_sites(self, source: str, actor: Actor) -> int:
        """Add and count new sites, in a transaction. They are inactive, since an import is no request to capture."""
        seeds = [seed for seed in map(_as_seed, self._unknown.values()) if seed]
        reason = _("Found in the imported file %(name)s") % {"name": source}
        made = nominate_all(self._collection, [Proposal(seed, reason=reason) for seed in seeds], actor)
        if made:
            ours = Nomination.objects.filter(site__collection=self._collection, pk__gte=made[0].pk, reason=reason)
            admit_as_inactive(ours, actor, _("Added from an imported file, and not captured from the live web"))
        known = dict(self._collection.seeds.values_list("key", _HOME)) if seeds else {}
        for seed in seeds:  # among them any that was rejected earlier, which keeps that state
            self._index.learn(seed, known[seed_key(seed)])
            self._first = self._first or known[seed_key(seed)]
        return len(made)

    def owners(self, records: Iterable[Found]) -> Iterator[tuple[Found, int]]:
        """Yield each record's site. An embedded file goes with its page, an unclaimed one with the record before."""
        last = self._first
        by_home: dict[str, int] = {}  # for hosts that are no site's: whose they last were
        for record in records if last else ():
            location = location_of(record.url)
            own = self._index.site_at(record.url, location)
            if record.referrer and not (own and is_page(record)):
                source = location_of(record.referrer)
                own = self._index.site_at(record.referrer, source) or by_home.get(source.home) or own
            elif by_home.get(location.home) in self._private and self._is_loose(record, location, own):
                own = by_home[location.home]
            last = by_home[location.home] = own or last
            yield record, last

    def _is_loose(self, record: Found, location: Location, site_id: int) -> bool:
        """Return whether it is a file that a site has only because that site's seed is the whole host."""
        is_file = not is_page(record) and not record.redirect and not self._index.with_seed(record.url)
        return is_file and bool(site_id) and site_id == self._index.with_seed(location.root)

    def problems(self) -> list[str]:
        """Return the reasons why records were left out. This matcher leaves none out."""
        return []


def _emptied(collection: Collection) -> list[int]:
    """Return the sites that an import added, and whose records have all moved to the sites of a later list."""
    deleted = Capture.objects.filter(state=Capture.State.DELETED, imports__collection=collection)
    sites = Site.objects.filter(pk__in=deleted.values("site"), state=Site.State.INACTIVE, listed=None)
    return list(
        sites.exclude(Exists(Resource.objects.filter(capture__site=OuterRef("pk")))).values_list("pk", flat=True)
    )


def _has_redirected(site_id: int, entry_url: str) -> bool:
    """Return whether a seed of the site redirected, in a capture that has this front page."""
    keys = [url_key(url) for url in Seed.objects.filter(site=site_id).values_list("url", flat=True)]
    rows = Resource.objects.filter(key__in=keys, capture__site=site_id, capture__entry_url=entry_url)
    return rows.exclude(redirect="").exists()


def _as_seed(url: str) -> str:
    try:
        return parse_seed(url)
    except BadUrlError:
        return ""
