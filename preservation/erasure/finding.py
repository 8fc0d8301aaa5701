"""Which resources an erasure covers."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from django.db.models import Q

from access import spans
from access.rules import start_of
from acquisition.models import Resource
from collection.batches import batches
from crawler.keys import url_key
from preservation.models import Erasure

CONTENT = Q(status=200, size__gt=0)  # error pages and empty replies are the same at countless addresses
ANYWHERE = Q()


def keys_of(address: str) -> list[spans.Keys]:
    if address.startswith("*."):
        return spans.whole_domain(f"http://{address[2:]}/")
    return spans.below(address[:-1]) if address.endswith("*") else spans.exactly(address)


def _holds(keys: spans.Keys, key: str) -> bool:
    return keys.low <= key < keys.high and keys.parameter in f"&{key.partition('?')[2]}&"


class Cover:
    """The erasure need not be saved."""

    def __init__(self, erasure: Erasure) -> None:
        self._erasure = erasure
        self._keys = [keys for address in erasure.addresses for keys in keys_of(address)]
        self._since = erasure.captured_from and start_of(erasure.captured_from)
        self._before = erasure.captured_until and start_of(erasure.captured_until + timedelta(days=1))

    def names(self, url: str, at: datetime) -> bool:
        is_in_time = (not self._since or at >= self._since) and (not self._before or at < self._before)
        key = url_key(url)
        return is_in_time and any(_holds(keys, key) for keys in self._keys)

    def named(self, scope: Q = ANYWHERE, keys: Iterable[spans.Keys] | None = None) -> set[int]:
        rows = Resource.objects.filter(scope)
        rows = rows.filter(at__gte=self._since) if self._since else rows
        rows = rows.filter(at__lt=self._before) if self._before else rows
        found: set[int] = set()
        for some in batches(self._keys if keys is None else keys, 100):
            ranges = Q(*(Q(key__gte=each.low, key__lt=each.high) for each in some), _connector=Q.OR)
            candidates = rows.filter(ranges).values_list("pk", "key")
            found.update(pk for pk, key in candidates if any(_holds(each, key) for each in some))
        return found

    def digests(self, named: Iterable[int]) -> set[str]:
        """Of the content that it names, or has erased already."""
        known = set(self._erasure.records.filter(CONTENT).values_list("digest", flat=True) if self._erasure.pk else ())
        return known.union(_column("digest", "pk", named, CONTENT))

    def identical(self, named: Iterable[int], scope: Q = ANYWHERE) -> set[int]:
        return set(_column("pk", "digest", self.digests(named), scope & CONTENT))

    def holders(self, scope: Q = ANYWHERE) -> set[int]:
        named = self.named(scope)
        return holders_of(named | self.identical(named, scope) if self._erasure.same_content else named)


def holders_of(ids: set[int]) -> set[int]:
    """A revisit's content lies in its original, so that is what must go, and each of its revisits with it."""
    pointing = Q(original__size__gt=0)
    return (ids - set(_column("pk", "pk", ids, pointing))).union(_column("original", "pk", ids, pointing))


def revisits_of(holders: Iterable[int]) -> set[int]:
    return set(_column("pk", "original", holders, Q(original__size__gt=0)))


def _column(name: str, by: str, values: Iterable, condition: Q) -> Iterator:
    for batch in batches(values, 600):
        yield from Resource.objects.filter(condition, **{f"{by}__in": batch}).values_list(name, flat=True)
