"""Finding the sites that have an address as a seed, or whose scope includes it. No server is contacted."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.db.models.functions import Length

from collection.models import Collection, Seed, Site
from collection.profiles.crawl_settings import SettingsMaker, profile_of, with_capture_details
from collection.profiles.descriptions import describe
from collection.sites.seed_keys import seed_key
from crawler.platforms import account_of, platform_of
from crawler.scope import would_capture
from crawler.urls import domain_of, host_of

MAX_SHOWN = 5
MAX_TRIED = 100  # of each kind of neighbour: one host may carry thousands of sites
_IN_USE = (Site.State.NOMINATED, Site.State.APPROVED)


class Covering(NamedTuple):
    site: Site
    sentence: str  # its profile


def duplicates_of(url: str, collections: QuerySet[Collection]) -> list[Site]:
    sites = Site.objects.filter(seeds__key=seed_key(url), seeds__collection__in=collections)
    return list(sites.select_related("collection", "producer").order_by("pk"))


def sites_covering(
    url: str, collections: QuerySet[Collection], but: int | None = None, states: Sequence[str] = _IN_USE
) -> list[Covering]:
    """Return other sites, in one of these states, whose capture would follow a link to the address."""
    in_use = Site.objects.filter(collection__in=collections, state__in=states)
    others = in_use.filter(pk__in=_neighbours(url, collections)).exclude(pk=but or 0)
    maker = SettingsMaker()
    found = []
    for site in with_capture_details(others).order_by("state", "pk"):
        settings = maker.settings_for(site)
        if settings.seeds and seed_key(url) not in map(seed_key, settings.seeds):
            decision = would_capture(settings, url)
            if decision.accepted and decision.rule != "linked-page":
                found.append(Covering(site, describe(profile_of(site), site.url)))
        if len(found) == MAX_SHOWN:
            break
    return found


def _neighbours(url: str, collections: QuerySet[Collection]) -> set[int]:
    """Return the ids of sites with a seed nearby (shortest first, as they reach furthest) or a rule for the domain."""
    domain = domain_of(host_of(url))
    host, _slash, path = seed_key(url).partition("/")
    if account := account_of(url):
        nearby = [Q(key__startswith=account.key)]
    elif platform_of(url):
        nearby = [Q(key=host)]
    else:
        folders = dict.fromkeys((path.rpartition("/")[0], path.partition("/")[0]))
        nearby = [Q(key__contains=domain), Q(key__startswith=host)]
        nearby += [Q(key__startswith=f"{host}/{folder}") for folder in folders]
    seeds = Seed.objects.filter(collection__in=collections).order_by(Length("key"))
    ids = {pk for near in nearby for pk in seeds.filter(near).values_list("site", flat=True)[:MAX_TRIED]}
    ruled = Site.objects.filter(collection__in=collections, profile__isnull=False, profile__rules__icontains=domain)
    return ids | set(ruled.values_list("pk", flat=True)[:MAX_TRIED])
