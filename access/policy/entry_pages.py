"""Where each capture opens: at its front page or, if that is taken down or erased, at a page that remains."""

from collections.abc import Collection as Many

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Length

from access.models import EntryPage, Span
from access.policy.rules import spans_over
from access.policy.surt_ranges import Keys, in_ranges, owned_by
from acquisition.models import Capture, Resource
from core.batches import batches
from crawler.surt import url_key


def record(captures: Many[Capture]) -> None:
    """Note the front pages of captures that have just ended."""
    keys = {capture: url_key(capture.entry_url) for capture in captures if capture.entry_url}
    pages = [EntryPage(capture=capture, key=key, opening_key=key) for capture, key in keys.items()]
    EntryPage.objects.bulk_create(
        pages, update_conflicts=True, unique_fields=["capture"], update_fields=["key", "opening_key"]
    )
    for batch in batches(page.capture_id for page in pages):
        refresh(EntryPage.objects.filter(capture__in=batch))


def refresh(pages: QuerySet[EntryPage], erased_ids: Many[int] = ()) -> None:
    """Choose a stand-in for each of these front pages that needs one. `erased_ids` are resources about to go."""
    remaining = Resource.objects.exclude(pk__in=erased_ids)
    takedowns = spans_over(OuterRef("key"), OuterRef("capture__captured_at")).filter(kind=Span.Kind.TAKEDOWN)
    judged = pages.annotate(
        is_stored=Exists(remaining.filter(capture=OuterRef("capture"), key=OuterRef("key"))),
        is_taken_down=Exists(takedowns),
    )
    unusual = judged.filter(Q(is_stored=False) | Q(is_taken_down=True) | Q(is_erased=True) | ~Q(stand_in_url=""))
    owned: dict[int, set[Keys]] = {}
    for page in list(unusual.select_related("capture__site")):
        site = page.capture.site
        stand_in_url = ""
        if page.is_taken_down or not page.is_stored:
            if site.pk not in owned:
                owned[site.pk] = set(owned_by(site))
            stand_in_url = _stand_in(remaining.filter(capture=page.capture).exclude(key=page.key), owned[site.pk])
        EntryPage.objects.filter(pk=page.pk).update(
            is_erased=not page.is_stored,
            stand_in_url=stand_in_url,
            opening_key=url_key(stand_in_url) if stand_in_url else page.key,
        )


def _stand_in(resources: QuerySet[Resource], owned: set[Keys]) -> str:
    """Return the shortest address among the site's own pages that nothing takes down, or else empty text."""
    takedowns = spans_over(OuterRef("key"), OuterRef("at")).filter(kind=Span.Kind.TAKEDOWN)
    ranges = in_ranges((keys.low, keys.high) for keys in owned)
    is_page = Q(mime__contains="html") | Q(mime__contains="pdf")
    pages = resources.filter(ranges, is_page, ~Exists(takedowns), method="GET", status=200, is_orphan=False)
    pages = pages.exclude(key__endswith=")/robots.txt")
    return pages.order_by(Length("key"), "pk").values_list("url", flat=True).first() or ""
