"""Which site an address belongs to, whether it is a site at all, and whether the collection has it."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from itertools import chain
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from django.db.models import OuterRef, QuerySet, Subquery, Value

from acquisition.models import Capture
from collection.models import Collection, Seed, Site
from collection.profiles.crawl_settings import usual_profile
from collection.profiles.rules import exclusions_of
from collection.profiles.scope import directory_of
from collection.sites.seed_keys import seed_key
from crawler.platforms import account_of, platform_of
from crawler.rules import matcher
from crawler.urls import domain_of, host_of, origin_of, resolve, target_of, without_www

MAX_KEY = 300

_PERSONAL = re.compile(r"/(?:~|%7[eE]|@)[^/?]+")  # on any host: home pages, and accounts on servers of the fediverse
_PERSONAL_STARTS = ("~", "@", "%7")
_SERVING_HOST = re.compile(
    r"([\w-]*cdn[\w-]*|static|assets?|img|images?|fonts?|ads?|adserver|analytics|track(ing|er)?|pixel|widgets?|share)"
    r"\d*\.[^.]+\.[^.]"
)
_PART_OF_A_PAGE = re.compile(r"\.(?:css|js|gif|jpe?g|png|svg|webp|ico|woff2?|ttf)(?:\?|$)", re.IGNORECASE)
_SHARING_PATH = re.compile(r"/(?:sharer?|sharearticle|share-offsite|intent)(?:\.php)?(?:/[\w./]*)?\?", re.IGNORECASE)
_BUTTON_TEXT = re.compile(r"(?:share(?: (?:this|it|on|via|to)\b.*)?|tweet(?: this)?|pin it|powered by .*)\W*", re.I)
_WRAPPER = re.compile(r"https?://[^/]+/(?:url|l\.php|redirect|news/apiclick\.aspx|away\.php)\?(.+)")
_CODE = re.compile(r"(?:/\w{1,4})?/(?=\w*[A-Z\d])\w{4,14}")  # what follows the host in a shortened link


class SiteAddress(NamedTuple):
    key: str  # as collection.sites.seed_keys.seed_key gives for `url`
    url: str  # its front page


class SiteMatcher:
    """Matches addresses to sites. Make one for each run over a collection.

    Given `sites` and `captures`, it knows of no others, so that its answers reveal nothing of them.
    """

    def __init__(
        self, collection: Collection, sites: QuerySet[Site] | None = None, captures: QuerySet[Capture] | None = None
    ) -> None:
        sites = collection.sites.all() if sites is None else sites
        captures = Capture.objects.all() if captures is None else captures
        self._rules = [matcher(rule) for rule in exclusions_of(collection.pk)]
        self._depths: dict[str, int] = {}  # hosts that the seeds show to be shared: how many folders name a site
        self._plain: dict[str, bool] = {}
        self._domains: dict[str, int] = {}  # the sites that take in a whole domain
        self.held: dict[str, int] = {}  # by key, the site that has it, in whatever state
        usual = {kind.pk: usual_profile(collection, kind) for kind in collection.producer_types.all()}
        known = Seed.objects.filter(site__in=sites)
        seeds = known.values_list("url", "site", "site__profile", "site__producer__type")
        default = usual_profile(collection, None)
        rows = [(url, site, (own or usual.get(kind, default)).scope) for url, site, own, kind in seeds]
        for url, _site, scope in rows:
            folder = target_of(directory_of(url)).strip("/") if scope == "directory" else ""
            if folder and "?" not in folder:
                host, depth = without_www(host_of(url)), folder.count("/") + 1
                self._depths[host] = min(depth, self._depths.get(host, depth))
        for url, site, scope in rows:
            self._hold(url, site, scope)
        scopes = {site: scope for _url, site, scope in rows}
        for url, site in _entry_urls(sites, captures):
            self._hold(resolve(url, "") or "http://unreadable.invalid/", site, scopes.get(site, "page"))

    def of(self, url: str) -> SiteAddress | None:
        """Return the site of a URL, or None if it is on a shared platform but in nobody's account."""
        scheme, _empty, spelt, rest = url.split("/", 3)
        host = spelt.removeprefix("www.")
        if self._is_plain(host) and not rest.startswith(_PERSONAL_STARTS):
            return SiteAddress(host, f"{scheme}//{spelt}/")
        if platform_of(url):
            account = account_of(url)
            return account and SiteAddress(account.key, account.prefix)
        personal = _PERSONAL.match(f"/{rest}")
        folders = [personal[0][1:]] if personal else _folders(rest)[: self._depths.get(host, 0)]
        front = "/".join([origin_of(url), *folders, ""])
        return SiteAddress(seed_key(front), front)

    def key_of(self, url: str) -> str:
        """Return the key of a URL's site, or "". It is called for every link, so the usual case has a short cut."""
        _scheme, _empty, host, rest = url.split("/", 3)
        host = host.removeprefix("www.")
        if self._is_plain(host) and not rest.startswith(_PERSONAL_STARTS):
            return host if len(host) <= MAX_KEY else ""
        address = self.of(url)
        return address.key if address and len(address.key) <= MAX_KEY else ""

    def linked(self, url: str, text: str, page_host: str) -> SiteAddress | None:
        """Return the site that a link recommends, if any."""
        return self.of(url) if recommends(url, text, page_host) and self.key_of(url) else None

    def is_held(self, address: SiteAddress) -> bool:
        return self.site_at(address) is not None

    def site_at(self, address: SiteAddress) -> int | None:
        """Return the id of the collection's site that has this address."""
        if address.key in self.held:
            return self.held[address.key]
        if self._domains and not platform_of(address.url):
            return self._domains.get(domain_of(host_of(address.url)))
        return None

    def is_excluded(self, url: str) -> bool:
        return any(covers(url) for covers in self._rules)

    def _is_plain(self, host: str) -> bool:
        """Return whether the whole host is one site."""
        if host not in self._plain:
            self._plain[host] = host not in self._depths and not platform_of(f"http://{host}/")
        return self._plain[host]

    def _hold(self, url: str, site: int, scope: str) -> None:
        """Note that the collection has a seed's site. One page of a newspaper does not stand for the newspaper."""
        address = self.of(url)
        if address and (scope not in ("page", "file") or seed_key(directory_of(url)) == address.key):
            self.held.setdefault(address.key, site)
            if scope == "domain" and not platform_of(url):
                self._domains.setdefault(domain_of(host_of(url)), site)


def recommends(url: str, text: str, page_host: str) -> bool:
    """Return False for share buttons, CDNs, credits and the like."""
    # A share button, translator or validator is told the address of the page that it stands on.
    if "?" in url and f"//{page_host}" in unquote(url.partition("?")[2]).replace("//www.", "//"):
        return False
    return not (_is_no_site(host_of(url)) or is_furniture(url) or _BUTTON_TEXT.fullmatch(text))


def unwrapped(url: str) -> str:
    """Return the real target of a link that a search engine or platform passes through an address of its own."""
    wrapper = "?" in url and _WRAPPER.match(url)
    if wrapper:
        inner = (value for name, value in parse_qsl(wrapper[1]) if name in ("url", "q", "u", "to"))
        return next(filter(None, (resolve(value, "") for value in inner)), url)
    return url


def is_furniture(url: str) -> bool:
    """Return whether a URL is a picture, script or share button, which nobody means to recommend."""
    return bool(_PART_OF_A_PAGE.search(url) or ("?" in url and _SHARING_PATH.search(url)))


def looks_shortened(url: str) -> bool:
    is_listed = _is_under(host_of(url), _listed("shorteners"))
    return is_listed or (not platform_of(url) and bool(_CODE.fullmatch(target_of(url))))


def _folders(rest: str) -> list[str]:
    *folders, last = rest.partition("?")[0].split("/")
    return [*folders, last] if last and "." not in last else folders


@lru_cache(200_000)
def _is_no_site(host: str) -> bool:
    if _is_under(host, _listed()):
        return host != "sites.google.com"
    return bool(_SERVING_HOST.match(host)) and not platform_of(f"http://{host}/")


def _is_under(host: str, domains: frozenset[str]) -> bool:
    parts = host.split(".")
    return any(".".join(parts[at:]) in domains for at in range(len(parts) - 1))


@cache
def _listed(only: str = "") -> frozenset[str]:
    """Return the domains in not-sites.toml: those of one list, or of all."""
    lists = tomllib.loads(files("acquisition.links").joinpath("not-sites.toml").read_text("utf-8"))
    return frozenset(lists[only] if only else chain(*lists.values()))


def _entry_urls(sites: QuerySet[Site], captures: QuerySet[Capture]) -> list[tuple[str, int]]:
    """Return where each site's seed led in its first capture and in its latest, with the site's id."""
    own = captures.filter(site=OuterRef("pk"), state=Capture.State.FINISHED).values("entry_url")
    first = Subquery(own.order_by("is_test", "pk")[:1])
    latest = Subquery(own.filter(is_test=Value(False)).order_by("-pk")[:1])
    rows = sites.values_list("pk", first, latest).order_by("pk")
    return [(url, site) for site, *urls in rows for url in dict.fromkeys(urls) if url]
