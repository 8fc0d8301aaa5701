"""Which records an erasure covers."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta

import surt
from django.db.models import Q
from django.utils import timezone

from access.policy import surt_ranges
from access.policy.rules import start_of
from acquisition.embedded_films import addresses_in, descriptions, descriptions_of
from acquisition.models import Resource
from core.batches import batches
from crawler.surt import url_key
from preservation.models import Erasure

CONTENT = Q(status=200, size__gt=0)  # error pages and empty replies are the same at countless addresses
ANYWHERE = Q()
OTHER_SCHEMES = ("ftp://", "dns:")  # of records that other tools write, and that the index leaves out


def other_scheme(url: str) -> str:
    """Return the one of OTHER_SCHEMES with which the URL begins, or nothing."""
    return next((scheme for scheme in OTHER_SCHEMES if url.lower().startswith(scheme)), "")


def as_web(url: str) -> str:
    """Return the http URL with the same host and path."""
    scheme = other_scheme(url)
    return f"http://{url[len(scheme) :]}" if scheme else url


def _key_with_case(url: str) -> str:
    try:
        return surt.surt(url, path_lowercase=False, query_lowercase=False)
    except ValueError:
        return url


class Pattern:
    """One line of an order."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.scheme = other_scheme(address)
        self._is_domain = address.startswith("*.")
        self.is_wide = self._is_domain or address.endswith("*")
        if self._is_domain:
            url = f"http://{address[2:]}/"
            self.keys = surt_ranges.whole_domain(url)
        else:
            url = as_web(address.removesuffix("*"))
            self.keys = surt_ranges.below(url) if self.is_wide else surt_ranges.exactly(url)
        self._key_with_case = _key_with_case(url)

    def is_near(self, url: str, key: str) -> bool:
        """Return whether it covers the URL, if letter case is ignored. A wide web address covers ftp and dns too."""
        is_of_scheme = other_scheme(url) == self.scheme or (self.is_wide and not self.scheme)
        return is_of_scheme and any(keys.holds(key) for keys in self.keys)

    def covers(self, url: str, key: str) -> bool:
        return self.is_near(url, key) and (self._is_domain or self._has_same_case(as_web(url)))

    def _has_same_case(self, url: str) -> bool:
        key = _key_with_case(url)
        if not self.is_wide:
            return key == self._key_with_case
        path, _, query = key.partition("?")
        own_path, _, own_query = self._key_with_case.partition("?")
        shared = {part for part in own_query.split("&") if part and part.lower() in query.lower().split("&")}
        return path.startswith(own_path) and shared <= set(query.split("&"))


class Cover:
    """What an erasure covers. The erasure need not be saved."""

    def __init__(self, erasure: Erasure) -> None:
        self._erasure = erasure
        self.patterns = [Pattern(address) for address in erasure.addresses]
        self._since = erasure.captured_from and start_of(erasure.captured_from)
        ends = [erasure.lifted_at, erasure.captured_until and start_of(erasure.captured_until + timedelta(days=1))]
        self._before = min(filter(None, ends), default=None)

    @property
    def reaches_other_schemes(self) -> bool:
        return self._erasure.same_content or any(each.is_wide or each.scheme for each in self.patterns)

    def names(self, url: str, at: datetime) -> bool:
        is_in_time = (not self._since or at >= self._since) and (not self._before or at < self._before)
        key = url_key(as_web(url))
        return is_in_time and any(pattern.covers(url, key) for pattern in self.patterns)

    def candidates(self, patterns: list[Pattern], scope: Q = ANYWHERE) -> Iterator[tuple[int, str, str]]:
        """Yield the id, URL and key of each resource within the dates that these patterns may cover."""
        rows = Resource.objects.filter(self._within_dates(scope))
        ranges = Q(*(Q(key__gte=k.low, key__lt=k.high) for each in patterns for k in each.keys), _connector=Q.OR)
        yield from rows.filter(ranges).values_list("pk", "url", "key")

    def named(self, scope: Q = ANYWHERE) -> set[int]:
        found: set[int] = set()
        for some in batches(self.patterns, 15):
            rows = self.candidates(some, scope)
            found.update(pk for pk, url, key in rows if any(pattern.covers(url, key) for pattern in some))
        return found | self._of_films(found, scope)

    def _of_films(self, named: set[int], scope: Q) -> set[int]:
        """Return the films of the embeds that it names. A platform gives their files new addresses in each capture."""
        films = [row for some in batches(named) for row in descriptions(Q(pk__in=some))]
        for pattern in self.patterns:
            if pattern.address.startswith("http"):
                films += descriptions_of(pattern.address.removesuffix("*"), self._within_dates(scope))
        found: set[int] = set()
        for film in set(films):
            urls = addresses_in(film)
            for keys in batches({url_key(url) for url in urls}):
                rows = Resource.objects.filter(capture=film.capture_id, key__in=keys).values_list("pk", "url")
                found.update(pk for pk, url in rows if url in urls)
        return found

    def _within_dates(self, scope: Q) -> Q:
        scope = scope & Q(at__gte=self._since) if self._since else scope
        return scope & Q(at__lt=self._before) if self._before else scope

    def digests(self, named: Iterable[int]) -> set[str]:
        """Return the digests of the content that it names, or has erased already."""
        known = set(self._erasure.records.filter(CONTENT).values_list("digest", flat=True) if self._erasure.pk else ())
        return known.union(column("digest", "pk", named, CONTENT))

    def identical(self, named: Iterable[int], scope: Q = ANYWHERE) -> set[int]:
        return set(column("pk", "digest", self.digests(named), scope & CONTENT))

    def going(self, scope: Q = ANYWHERE) -> set[int]:
        """Return the ids of the resources to erase: those named and, only if the order says so, identical ones."""
        named = self.named(scope)
        return named | self.identical(named, scope) if self._erasure.same_content else named


def is_named_in_an_order(url: str) -> bool:
    """Return whether any erasure names the URL, whatever its dates."""
    key = url_key(url)
    addresses = (address for listed in Erasure.objects.values_list("addresses", flat=True) for address in listed)
    return any(Pattern(address).covers(url, key) for address in addresses)


def erasure_test() -> Callable[[str], bool]:
    """Return a test of whether an erasure names a URL if it is fetched now."""
    covers = [Cover(erasure) for erasure in Erasure.objects.filter(lifted_at=None)]
    return lambda url: any(cover.names(url, timezone.now()) for cover in covers)


def column(name: str, by: str, values: Iterable, condition: Q = ANYWHERE) -> Iterator:
    """Yield a field of the resources whose field `by` has one of these values."""
    for batch in batches(values, 600):
        yield from Resource.objects.filter(condition, **{f"{by}__in": batch}).values_list(name, flat=True)
