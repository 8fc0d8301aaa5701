"""What must not be asked of an outside agent. The access app, which lies above, says what is closed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from collection.models import Seed, SitePassword
from crawler.rules import matcher
from crawler.settings import Rule, Settings
from crawler.urls import domain_of, host_of


class Closures(NamedTuple):
    refused: Callable[[Sequence[int]], Iterable[int]]  # of up to 900 sites, those whose owners have refused
    taken_down: Callable[[], Iterable[tuple[str, Rule]]]  # each address that is closed today, with an exclusion for it


_CLOSURES: list[Closures] = []


def register(closures: Closures) -> None:
    _CLOSURES.append(closures)


class Limits:
    """Make one for a run of batches."""

    def kept_at_home(self, site_ids: Sequence[int]) -> set[int]:
        """Of one batch, the sites that only our own workers may capture: refused, taken down or behind a password."""
        kept = set(SitePassword.objects.filter(site__in=site_ids).values_list("site", flat=True))
        kept.update(pk for closures in _CLOSURES for pk in closures.refused(site_ids))
        seeds = Seed.objects.current().filter(site__in=site_ids).values_list("site", "url") if self._by_domain else ()
        return kept | {pk for pk, url in seeds if any(matcher(rule)(url) for rule in self._beside([url]))}

    def applied_to(self, settings: Settings) -> Settings:
        """With exclusions for what is taken down in the site's own domains. Other takedowns are not disclosed."""
        return replace(settings, rules=[*settings.rules, *self._beside(settings.seeds)])

    def _beside(self, urls: Iterable[str]) -> list[Rule]:
        return [rule for domain in sorted(set(map(_domain, urls))) for rule in self._by_domain.get(domain, ())]

    @cached_property
    def _by_domain(self) -> dict[str, list[Rule]]:
        found = defaultdict(list)
        for closures in _CLOSURES:
            for url, rule in closures.taken_down():
                found[_domain(url)].append(rule)
        return found


def _domain(url: str) -> str:
    return domain_of(host_of(url))
