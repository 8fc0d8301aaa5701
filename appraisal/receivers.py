"""Dropping what was read from captures that have moved or been erased. `tasks.appraise` reads them again."""

import threading
from typing import Any

from django.db.models import F
from django.dispatch import receiver

from access.signals import access_changed
from acquisition.models import Capture, Resource
from acquisition.signals import capture_divided, capture_patched, content_erased, crawl_worker_started
from appraisal.analysis import surveys
from appraisal.models import Exploration, Ranking, Reading, SharedLink, SignInTrial, Suggestion, Survey
from appraisal.models.suggestions import MAX_LINKERS
from collection.models import Site
from collection.signals import places_swapped, site_merged, site_moved
from core.batches import batches
from crawler.politeness import Gate


@receiver(site_merged)
def follow_merge(merged: Site, kept: Site, **_: Any) -> None:
    surveys.forget_links([merged.pk, kept.pk])
    if Survey.objects.filter(pk=merged.pk).delete()[0]:
        Survey.objects.get_or_create(site=kept)
    Suggestion.objects.filter(site=merged).update(site=kept)


@receiver(places_swapped)
def follow_swap(one: Site, other: Site, **_: Any) -> None:
    for model in (Suggestion, SharedLink):
        ones = list(model.objects.filter(site=one).values_list("pk", flat=True))
        model.objects.filter(site=other).update(site=one)
        model.objects.filter(pk__in=ones).update(site=other)


@receiver(site_moved)
def follow_move(site: Site, **_: Any) -> None:
    surveys.forget_links([site.pk])
    Survey.objects.filter(site=site).update(advised=None)  # it was a bucket of the old collection


@receiver(capture_patched)
def read_again(capture: Capture, **_: Any) -> None:
    Reading.objects.filter(pk=capture.pk).update(url_count=-1)


@receiver(access_changed, sender=Capture)
def follow_opening(site_ids: list[int], **_: Any) -> None:
    """Read the links anew if a capture that signed in may have been opened or closed."""
    for batch in batches(site_ids):
        surveys.forget_links(Capture.objects.filter(site__in=batch, signed_in=True).values_list("site", flat=True))


@receiver([content_erased, capture_divided])
def forget_erased(resources: list[Resource], capture_ids: set[int], **_: Any) -> None:
    sites = dict(Site.objects.filter(captures__in=capture_ids).values_list("pk", "collection"))
    surveys.forget_links(sites)
    SignInTrial.objects.filter(site__in=sites).update(picture=None)
    for batch in batches(capture_ids):
        Reading.objects.filter(pk__in=batch).update(words="", prints={}, url_count=-1)
    collections, urls = set(sites.values()), {resource.url for resource in resources}
    Ranking.objects.filter(pk__in=collections).update(topic="", version=F("version") + 1, erasures=F("erasures") + 1)
    quoting = [
        pk
        for pk, linkers in Suggestion.objects.filter(collection__in=collections).values_list("pk", "linkers")
        if not sites.keys().isdisjoint(linkers) or len(linkers) >= MAX_LINKERS
    ]
    for batch in batches(quoting):
        Suggestion.objects.filter(pk__in=batch, state=Suggestion.State.OPEN).delete()
        Suggestion.objects.filter(pk__in=batch).update(reasons=[], evidence=[], words="")
    # An exploring crawl may have seen the same pages on the live web.
    for pk, finds in Exploration.objects.filter(collection__in=collections).values_list("pk", "finds"):
        left = {key: find for key, find in finds.items() if urls.isdisjoint(_pages_of(find))}
        if left != finds:
            Exploration.objects.filter(pk=pk).update(finds=left)


def _pages_of(find: dict[str, Any]) -> list[str]:
    return [find["url"], *(link[3] for link in find["links"].values())]


@receiver(crawl_worker_started)
def run_due_jobs(gate: Gate, leaving: threading.Event, **_: Any) -> None:
    from appraisal.live_checks.live_jobs import run_due_jobs  # only a crawl worker needs all that this loads

    run_due_jobs(gate, leaving)
