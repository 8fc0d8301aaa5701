"""What was crawled for a private seed, in files that were imported before anyone said that it is private."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from access.policy.rules import added_by_import, private
from access.policy.withholding import set_withheld
from acquisition.models import Capture, Resource
from collection.models import Seed, Site
from collection.timeline import Actor
from core.batches import batches
from crawler.surt import url_key


@transaction.atomic
def withhold_earlier_imports(site_ids: list[int], actor: Actor) -> None:
    """Withhold the captures that hold one of these private sites' seeds and no public one, under an unlisted site.

    The seeds' spans close only their own directories, and not the pictures and documents that lie elsewhere.
    """
    collections = Site.objects.filter(pk__in=site_ids).values("collection")
    unlisted = added_by_import("site__")
    waiting = Capture.objects.filter(unlisted, site__collection__in=collections, imports__isnull=False)
    waiting = waiting.filter(state=Capture.State.FINISHED, withheld=False)
    of_private = _holding(waiting, Seed.objects.filter(site__in=site_ids).values_list("url", flat=True))
    if not of_private:
        return
    public = Seed.objects.filter(collection__in=collections).exclude(unlisted).exclude(private("site__"))
    of_public = _holding(waiting, public.values_list("url", flat=True))
    reason = _("It was imported before the seed report, and was crawled for a private seed.")
    for ids in batches(of_private - of_public):
        for capture in Capture.objects.filter(pk__in=ids).select_related("site"):
            if not _began_at_own_seed(capture):
                set_withheld(capture, True, reason, actor)


def _began_at_own_seed(capture: Capture) -> bool:
    """Return whether the crawl set out from its site's own address, and only came upon the private seed."""
    pages = capture.resources.filter(Q(mime__contains="html") | ~Q(redirect="")).exclude(url__endswith="/robots.txt")
    return pages.order_by("at", "pk").values_list("key", flat=True).first() == url_key(capture.site.url)


def _holding(captures: QuerySet[Capture], urls: Iterable[str]) -> set[int]:
    """Return the ids of those captures that have a record of one of the addresses."""
    rows = Resource.objects.filter(capture__in=captures).values_list("capture", flat=True)
    return {pk for keys in batches(map(url_key, urls)) for pk in rows.filter(key__in=keys)}
