"""What is closed, and so is kept from outside collection agents and from repairs."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from django.db.models import Q
from django.utils import timezone

from access.models import Answer, Permission, Takedown
from access.policy.decision import listed
from acquisition.agents.limits import Closed
from crawler.rules import make_rule, matcher
from crawler.settings import Rule
from crawler.urls import place_of


def refused(site_ids: Sequence[int]) -> Iterable[int]:
    refusals = Permission.objects.filter(site__in=site_ids, answer=Answer.REFUSED, override=None)
    return refusals.values_list("site", flat=True)


def seeds_listed() -> Q:
    return listed(via="site__")


def taken_down() -> Iterator[Closed]:
    today = timezone.localdate()
    current = Takedown.objects.filter(lifted_at=None).exclude(captured_from__gt=today).exclude(captured_until__lt=today)
    for url, extent, collection_id in current.order_by("pk").values_list("url", "extent", "collection"):
        yield Closed(url, _exclusion(url, extent), collection_id)


def takedown_test() -> Callable[[str], bool]:
    """Return a test of whether a takedown closes a URL if it is fetched today."""
    matchers = [matcher(each.exclusion) for each in taken_down()]
    return lambda url: any(covers(url) for covers in matchers)


def _exclusion(url: str, extent: str) -> Rule:
    if extent == Takedown.Extent.URL:
        pattern = rf"(?i)^https?://(www\.)?{re.escape(place_of(url).rstrip('/'))}/?$"
        return Rule(action="exclude", kind="pattern", value=pattern, source="archive")
    return make_rule("exclude", "host" if extent == Takedown.Extent.DOMAIN else "prefix", url, "archive")
