"""What must not be asked of an outside agent. The access app, which lies above, says what is closed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from django.db.models import Q, QuerySet

from collection.models import Seed, Site, SitePassword
from collection.sites.listings import homes_of
from crawler.rules import matcher
from crawler.settings import Rule, Settings
from crawler.urls import domain_of, host_of


class Closed(NamedTuple):
    url: str
    exclusion: Rule
    collection_id: int  # whose takedown it is, though it holds in all


class Closures(NamedTuple):
    refused: Callable[[Sequence[int]], Iterable[int]]  # of up to 900 sites, those whose owners have refused
    taken_down: Callable[[], Iterable[Closed]]  # today
    seeds_listed: Callable[[], Q]  # a filter for the seeds of sites whose record is public


_CLOSURES: list[Closures] = []


def register(closures: Closures) -> None:
    _CLOSURES.append(closures)


def refused_among(site_ids: Sequence[int]) -> set[int]:
    return {pk for closures in _CLOSURES for pk in closures.refused(site_ids)}


def seeds_known_to(collection_id: int) -> QuerySet[Seed]:
    """Return the collection's seeds and public ones. The agent is told what was left out, so no others may count."""
    known = Q(site__collection=collection_id)
    for closures in _CLOSURES:
        known |= closures.seeds_listed()
    return Seed.objects.filter(known).exclude(site__state=Site.State.REJECTED)


class Limits:
    """Applies refusals, takedowns and passwords to agents' work. Use one instance for a run of batches."""

    def kept_at_home(self, site_ids: Sequence[int]) -> set[int]:
        """Return the sites of one batch that only we may capture: refused, taken down, behind a password, or listed."""
        kept = set(SitePassword.objects.filter(site__in=site_ids).values_list("site", flat=True))
        kept |= refused_among(site_ids) | homes_of(site_ids).keys()
        seeds = Seed.objects.current().filter(site__in=site_ids).values_list("site", "url") if self._by_domain else ()
        return kept | {pk for pk, url in seeds if any(matcher(it.exclusion)(url) for it in self._in_domains_of([url]))}

    def applied_to(self, settings: Settings, collection_id: int) -> Settings:
        """Add exclusions for the collection's own takedowns in the seeds' domains. No other takedown is disclosed."""
        closed = [each.exclusion for each in self._in_domains_of(settings.seeds) if each.collection_id == collection_id]
        return replace(settings, rules=[*settings.rules, *closed])

    def _in_domains_of(self, urls: Iterable[str]) -> list[Closed]:
        return [each for domain in sorted(set(map(_domain, urls))) for each in self._by_domain.get(domain, ())]

    @cached_property
    def _by_domain(self) -> dict[str, list[Closed]]:
        found = defaultdict(list)
        for closures in _CLOSURES:
            for each in closures.taken_down():
                found[_domain(each.url)].append(each)
        return found


def _domain(url: str) -> str:
    return domain_of(host_of(url))
