"""The jobs that keep the full-text index up to date."""

from datetime import timedelta

from django.utils import timezone

from access.models import Span
from access.policy.surt_ranges import state_of_spans
from acquisition.models import Capture, Deletion, Resource
from acquisition.sweeps import Sweep, change_of, stretch, within
from catalog.fulltext import indexer
from catalog.fulltext.quotations import quoting_within
from catalog.models import Text, TextCopy, Unrendered
from core.db.id_lists import ids_of
from core.jobs import enqueue_on_commit, job, periodic, stopping

REVIEWED = 100_000  # resources in each hour, and as many texts


@periodic(seconds=15)
def index_text(after: int | None = None) -> None:
    """Index waiting pages. While captures wait, do just one batch, so that a long crawl cannot starve the index."""
    newest = indexer.newest_resource()
    last_outdated = indexer.index_outdated_batch(0)
    last = indexer.index_batch(indexer.frontier() if after is None else after)
    has_upkeep = indexer.tend_index()
    while (last or last_outdated or has_upkeep) and not (stopping.is_set() or indexer.captures_need_the_machine()):
        last_outdated = last_outdated and indexer.index_outdated_batch(last_outdated)
        last = last and indexer.index_batch(last)
        has_upkeep = indexer.tend_index()
    indexer.pack_copies()
    indexer.clear_leftovers()
    if not last:
        indexer.note_looked_at(newest)


@job
def drop_deleted_text() -> None:
    indexer.clear_leftovers()


@periodic(seconds=600)
def review_quotations() -> None:
    """Follow what sends no news: an embargo that runs out, or a refused site's new address."""
    with change_of("quotations", state_of_spans()) as has_changed:
        if has_changed:
            unrendered = set(ids_of(Unrendered.objects.all()))
            quoting = quoting_within(Span.objects.all())
            indexer.restore_renderings(unrendered - quoting)
            read_again(indexer.drop_renderings(quoting) | (unrendered - quoting))


def read_again(capture_ids: set[int]) -> None:
    """Queue the work that follows when these captures' pages have been taken out of the index."""
    if capture_ids:
        enqueue_on_commit(drop_deleted_text)
        enqueue_on_commit(index_text)


@periodic(seconds=3600)
def review_text() -> None:
    """Drop texts that nothing holds, look for pages that were missed, and try again what could not be read."""
    lately_purged = Deletion.objects.filter(purged_at__gt=timezone.now() - timedelta(hours=3))
    indexer.forget(Text.objects.filter(site__in=lately_purged.values("capture__site")))
    with stretch("texts", Text.objects.all(), REVIEWED) as bounds:
        indexer.forget(Text.objects.filter(within("pk", *bounds)), within("text", *bounds))
    drop_deleted_text()

    captures = Sweep("text of captures", Capture, with_stretch=False)
    indexer.queue_missed(captures.narrow(indexer.readable(), "capture"))
    captures.finish()
    with stretch("text of resources", Resource.objects.all(), REVIEWED) as bounds:
        indexer.queue_missed(indexer.readable().filter(within("pk", *bounds)))
    TextCopy.objects.filter(text=None, is_outdated=False).update(is_outdated=True)
    index_text()
