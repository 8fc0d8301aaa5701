"""What is closed, and so is kept from outside collection agents."""

import re
from collections.abc import Iterable, Iterator, Sequence

from django.utils import timezone

from access.models import Answer, Permission, Takedown
from crawler.rules import make_rule
from crawler.settings import Rule
from crawler.urls import place_of


def refused(site_ids: Sequence[int]) -> Iterable[int]:
    refusals = Permission.objects.filter(site__in=site_ids, answer=Answer.REFUSED, override=None)
    return refusals.values_list("site", flat=True)


def taken_down() -> Iterator[tuple[str, Rule]]:
    today = timezone.localdate()
    current = Takedown.objects.filter(lifted_at=None).exclude(captured_from__gt=today).exclude(captured_until__lt=today)
    for url, extent in current.order_by("pk").values_list("url", "extent"):
        if extent == Takedown.Extent.URL:
            pattern = rf"(?i)^https?://(www\.)?{re.escape(place_of(url).rstrip('/'))}/?$"
            yield url, Rule(action="exclude", kind="pattern", value=pattern, source="archive")
        else:
            yield url, make_rule("exclude", "host" if extent == Takedown.Extent.DOMAIN else "prefix", url, "archive")
