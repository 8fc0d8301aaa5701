"""Turning "this address and all below it" into ranges of look-up keys, which the decision can test in SQL."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from functools import cache, partial
from itertools import groupby
from typing import NamedTuple

from django.db.models import Q, QuerySet

from access.models import Answer, EntryPage, Level, Permission, Span, Takedown
from access.policy.rules import added_by_import, private, start_of, today
from acquisition.embedded_films import addresses_in, descriptions, descriptions_of
from acquisition.models import Capture, Resource
from collection.models import Collection, Seed, Site
from collection.profiles.crawl_settings import profile_of
from collection.sites.seed_keys import at_address, seed_key
from core.batches import batches
from crawler.platforms import account_of, platform_of
from crawler.settings import SCOPES
from crawler.surt import is_cache_buster, url_key
from crawler.urls import domain_of, host_of, origin_of, target_of, without_route

MAX_RANGES = 300  # in one query
MAX_REDIRECTS = 5

_PAGE_NAME = re.compile(r"[^/]*\.([sx]?html?|php\d?|aspx?|jsp|cfm)$", re.IGNORECASE)
_EMBARGOED = Q(embargo_until__isnull=False) | Q(embargo_days__isnull=False) | Q(owner_embargo_until__isnull=False)


class Keys(NamedTuple):
    low: str
    high: str
    parameter: str = ""

    @property
    def host(self) -> str:
        return self.low[: self.low.find(")") + 1]

    def holds(self, key: str) -> bool:
        return self.low <= key < self.high and self.parameter in f"&{key.partition('?')[2]}&"

    def lies_within(self, other: "Keys") -> bool:
        is_between = other.low <= self.low and self.high <= other.high
        return self != other and is_between and other.parameter in ("", self.parameter)


# The ranges that sites' spans have now: by site, kind, and whether they open to the public.
_Held = defaultdict[tuple[int, str, bool], set[Keys]]


def in_ranges(ranges: Iterable[tuple[str, str]]) -> Q:
    """Return a filter for the keys in any of these (low, high) ranges."""
    return Q(*(Q(key__gte=low, key__lt=high) for low, high in ranges), _connector=Q.OR)


def around_spans(spans: Iterable[Span]) -> Q:
    """Return a filter for the keys in these spans and, if they are too many for one query, for some between them."""
    ranges = sorted((span.low, span.high) for span in spans)
    groups = batches(ranges, len(ranges) // MAX_RANGES + 1)
    return in_ranges((group[0][0], max(high for _low, high in group)) for group in groups)


def _beginning_with(text: str, parameter: str = "") -> Keys:
    return Keys(text, text[:-1] + chr(ord(text[-1]) + 1), parameter)


def exactly(url: str) -> list[Keys]:
    key = url_key(url)
    return [Keys(key, key + "\x01")]


def below(url: str) -> list[Keys]:
    """Cover the URL and all below it, up to a boundary: /smith does not cover /smithson, nor ?id=7 ?id=71."""
    path, _, query = url_key(url).partition("?")
    if named := [part for part in query.split("&") if part and not is_cache_buster(*part.partition("=")[::2])]:
        # A key's parameters are sorted, so another may come before or between these.
        identity = [part for part in named if part.partition("=")[0].endswith("id")] or named
        return [*exactly(url), _beginning_with(path + "?", f"&{'&'.join(identity)}&")]
    if path.endswith(")/"):
        return [_beginning_with(path)]
    return [Keys(path, path + "\x01"), *(_beginning_with(path + mark) for mark in "/?;")]


def whole_domain(url: str) -> list[Keys]:
    """Cover the URL's host on any port, and its subdomains."""
    name = url_key(url).partition(")")[0].partition(":")[0]
    return [*below(origin_of(url)), *(_beginning_with(name + mark) for mark in "),:")]


def sites_at(collection: Collection, url: str) -> QuerySet[Site]:
    """Return the collection's sites that have this URL as a seed or as a capture's front page."""
    seeded = collection.seeds.filter(at_address(url)).values("site")
    entered = EntryPage.objects.filter(key=url_key(url)).values("capture__site")
    return collection.sites.filter(Q(pk__in=seeded) | Q(pk__in=entered), merged_into=None)


def _whole_sites(sites: Iterable[Site], url: str) -> list[Keys]:
    return sorted({*exactly(url), *(keys for site in sites for each in {site, site.home} for keys in owned_by(each))})


def of_films(films: Iterable[Resource]) -> list[Keys]:
    """Cover the files of described films, whose addresses no curator sees. Neighbours in the index share one range."""
    ranges = set()
    for description in films:
        keys = set(map(url_key, addresses_in(description)))
        for _host, group in groupby(sorted(keys), lambda key: key.partition(")")[0]):
            own = list(group)
            between = Resource.objects.filter(key__gte=own[0], key__lte=own[-1]).order_by("key").distinct()
            for is_film, run in groupby(between.values_list("key", flat=True).iterator(), keys.__contains__):
                if is_film:
                    neighbours = list(run)
                    ranges.add(Keys(neighbours[0], neighbours[-1] + "\x01"))
    return sorted(ranges)


def named_by(takedown: Takedown) -> list[Keys]:
    extents = {Takedown.Extent.URL: exactly, Takedown.Extent.PREFIX: below, Takedown.Extent.DOMAIN: whole_domain}
    extents[Takedown.Extent.SITE] = lambda url: _whole_sites(sites_at(takedown.collection, url), url)
    return extents[Takedown.Extent(takedown.extent)](takedown.url)


def of_takedown(takedown: Takedown) -> list[Span]:
    """Cover what a takedown names, and the films of any embeds among that."""
    named = named_by(takedown)
    within = descriptions(in_ranges((keys.low, keys.high) for keys in named))
    films = [row for row in within if any(keys.holds(row.key) for keys in named)]
    return takedown_spans(takedown, named + of_films(films + descriptions_of(takedown.url, Q())))


def takedown_spans(takedown: Takedown, ranges: Iterable[Keys]) -> list[Span]:
    return _spans(
        ranges,
        kind=Span.Kind.TAKEDOWN,
        takedown=takedown,
        level=Level.READING_ROOM if takedown.spares_reading_room else Level.STAFF,
        since=takedown.captured_from and start_of(takedown.captured_from),
        before=takedown.captured_until and start_of(takedown.captured_until + timedelta(days=1)),
    )


def refresh_sites(site_ids: Iterable[int]) -> None:
    """Rebuild these sites' spans after a change of permission, seeds, profile or policy. Call it in a transaction."""
    speaking = Q(answer__in=[Answer.REFUSED, Answer.READING_ROOM]) | Q(override__isnull=False) | _EMBARGOED
    for batch in batches(site_ids):
        permissions = Permission.objects.filter(speaking, site__in=batch).select_for_update(of=["self"])
        permissions = permissions.filter(site__merged_into=None)  # the kept site speaks for a merged one
        loaded = permissions.select_related("site__collection", "site__producer__type").prefetch_related("site__seeds")
        entries = _entry_urls([permission.site_id for permission in loaded])
        held = _held_by(batch)
        spans = [span for each in loaded for span in _of_permission(each, entries[each.site_id], held)]
        closed = Site.objects.filter(private(), pk__in=batch, merged_into=None)
        closed = closed.select_related("collection", "producer__type").prefetch_related("seeds")
        spans += _of_private(list(closed), held)
        Span.objects.filter(site__in=batch).delete()
        Span.objects.bulk_create(spans, batch_size=500)


def add_missing() -> None:
    """Give spans to the embargoes and overrides that were stored without any. Call it inside a transaction."""
    lacking = Permission.objects.filter(_EMBARGOED).exclude(site__spans__kind=Span.Kind.EMBARGO)
    overridden = Permission.objects.exclude(override=None).exclude(site__spans__kind=Span.Kind.OVERRIDE)
    refresh_sites({pk for each in (lacking, overridden) for pk in each.values_list("site", flat=True)})


def reach_further(site_ids: Iterable[int]) -> bool:
    """Return whether an answer or an embargo for one of these sites may close captures of others."""
    closing = Span.objects.filter(kind__in=[Span.Kind.ANSWER, Span.Kind.EMBARGO])
    return any(closing.filter(site__in=batch).exists() for batch in batches(site_ids))


def _held_by(site_ids: list[int]) -> _Held:
    held: _Held = defaultdict(set)
    rows = Span.objects.filter(site__in=site_ids).values_list("site", "kind", "level", *Keys._fields)
    for site_id, kind, level, *keys in rows:
        held[site_id, kind, level == Level.PUBLIC].add(Keys(*keys))
    return held


def _reach(ranges_at: Callable[[str], Iterable[Keys]], scope: str, held: set[Keys]) -> set[Keys]:
    """Return the ranges for a scope, with those that are held for an earlier one. A crawl setting must open nothing."""
    ranges = set(ranges_at(scope))
    if held <= ranges:
        return ranges
    ranges |= held.intersection(keys for each in SCOPES for keys in ranges_at(each))
    return {keys for keys in ranges if not any(map(keys.lies_within, ranges))}


def _of_permission(permission: Permission, entry_urls: list[str], held: _Held) -> Iterator[Span]:
    site = permission.site
    override = permission.override or Level.STAFF
    scope = profile_of(site).scope
    owned_at = cache(lambda each: set(_owned_by(site, entry_urls, each)))
    if permission.override is not None:
        before = held[site.pk, Span.Kind.OVERRIDE, override == Level.PUBLIC]
        # An override that lets anyone in overrules other owners, so it does not grow with the scope.
        would_grow = before and not before.issuperset(_around(without_route(site.url), scope))
        keys = _reach(owned_at, "page" if would_grow and override > Level.STAFF else scope, before)
        yield from _spans(keys, kind=Span.Kind.OVERRIDE, site=site, level=override)
    if permission.answer in (Answer.REFUSED, Answer.READING_ROOM) and override < Level.PUBLIC:
        closed = permission.answer == Answer.REFUSED and site.collection.policy != Collection.Policy.LEGAL_DEPOSIT
        level = max(override, Level.STAFF if closed else Level.READING_ROOM)
        keys = _reach(owned_at, scope, held[site.pk, Span.Kind.ANSWER, False])
        yield from _spans(keys, kind=Span.Kind.ANSWER, site=site, level=level)
    keys = _reach(owned_at, scope, held[site.pk, Span.Kind.EMBARGO, False])
    if permission.embargo:
        level = Level.READING_ROOM if permission.embargo_spares_reading_room else Level.STAFF
        terms = {"embargo_until": permission.embargo_until, "embargo_days": permission.embargo_days}
        yield from _spans(keys, kind=Span.Kind.EMBARGO, site=site, level=level, **terms)
    if permission.owner_embargo_until:
        until = permission.owner_embargo_until
        yield from _spans(keys, kind=Span.Kind.EMBARGO, site=site, level=Level.STAFF, embargo_until=until)


def _of_private(sites: list[Site], held: _Held) -> Iterator[Span]:
    """Cover private sites' seeds and where they redirected to, whose pages imported files often give to other sites."""
    redirects = _redirects_from({url_key(seed.url) for site in sites for seed in site.seeds.all()})
    for site in sites:
        before = held[site.pk, Span.Kind.ANSWER, False]
        ranges = _reach(partial(_private_ranges, site, redirects), profile_of(site).scope, before)
        yield from _spans(ranges, kind=Span.Kind.ANSWER, site=site, level=Level.STAFF)


def _private_ranges(site: Site, redirects: dict[str, set[str]], scope: str) -> Iterator[Keys]:
    for url in (without_route(seed.url) for seed in site.seeds.all()):
        yield from _private_part(url, scope)
        for target in _destinations(url, redirects):
            part = _private_part(target, "directory" if scope == "domain" else scope)
            is_above = any(keys.holds(url_key(url)) for keys in part)  # such as the front page, or a sign-in page
            if not is_above and not _belongs_elsewhere(target, site):
                yield from part


def _private_part(url: str, scope: str) -> list[Keys]:
    if scope in ("file", "page"):
        return exactly(url)
    return _around(url, "domain" if scope == "domain" and target_of(url) == "/" else "directory")


def _redirects_from(keys: set[str]) -> dict[str, set[str]]:
    """Return by key the addresses to which these keys have redirected in any capture, and those in their turn."""
    found: dict[str, set[str]] = defaultdict(set)
    rows = Resource.objects.filter(redirect__startswith="http").values_list("key", "redirect").distinct()
    for _hop in range(MAX_REDIRECTS):
        pairs = [pair for batch in batches(keys) for pair in rows.filter(key__in=batch)]
        for key, target in pairs:
            found[key].add(target)
        keys = {url_key(target) for _key, target in pairs}.difference(found)
    return found


def _destinations(url: str, redirects: dict[str, set[str]]) -> set[str]:
    found: set[str] = set()
    step = {url}
    while step:
        step = {target for each in step for target in redirects.get(url_key(each), ())} - found
        found |= step
    return found


def _belongs_elsewhere(url: str, site: Site) -> bool:
    """Return whether an address is a platform's own, or the seed of another site that no import merely added."""
    if platform_of(url) and not account_of(url):
        return True
    return Seed.objects.filter(key=seed_key(url)).exclude(site=site).exclude(added_by_import("site__")).exists()


def owned_by(site: Site) -> Iterator[Keys]:
    """Return the owner's URLs: around every seed that the site ever had, and where those redirected to."""
    return _owned_by(site, _entry_urls([site.pk])[site.pk], profile_of(site).scope)


def _entry_urls(site_ids: list[int]) -> defaultdict[int, list[str]]:
    urls = defaultdict(list)
    captures = Capture.objects.filter(site__in=site_ids, entry_url__startswith="http")
    for site_id, url in captures.values_list("site", "entry_url").distinct():
        urls[site_id].append(url)
    return urls


def _owned_by(site: Site, entry_urls: list[str], scope: str) -> Iterator[Keys]:
    for url in {site.url, *(seed.url for seed in site.seeds.all())}:
        yield from _around(without_route(url), scope)
    for url in entry_urls:
        # A site that has closed often redirects to somebody else's.
        is_anothers = site.collection.seeds.filter(key=seed_key(url)).exclude(site=site).exists()
        if not is_anothers and (account_of(url) or not platform_of(url)):
            yield from _around(url, "page" if scope in ("file", "page") else "directory")


def _around(url: str, scope: str) -> list[Keys]:
    if account := account_of(url):
        return [keys for prefix in account.prefixes for keys in below(prefix)]
    if scope in ("file", "page") or platform_of(url):
        return exactly(url) if target_of(url) == "/" and platform_of(url) else below(url)
    if scope == "directory":
        return below(url if "?" in url else _PAGE_NAME.sub("", url))
    if scope == "domain":
        return whole_domain(f"http://{domain_of(host_of(url))}/")
    return below(origin_of(url))


def _spans(ranges: Iterable[Keys], **values: object) -> list[Span]:
    return [Span(host=keys.host, **keys._asdict(), **values) for keys in ranges]


def state_of_spans() -> object:
    """Return a value that stays the same for as long as the spans close and open the same addresses."""
    terms = [field.attname for field in Span._meta.concrete_fields if not field.primary_key]
    return today(), sorted(map(repr, Span.objects.values_list(*terms)))
