"""The jobs that keep the full-text index up to date."""

from access.models import Span
from catalog.fulltext import indexer
from catalog.fulltext.quotations import quoting_within
from catalog.models import Text, TextCopy, Unrendered
from core.db.id_lists import ids_of
from core.jobs import enqueue_on_commit, job, periodic, stopping


@periodic(seconds=15)
def index_text(after: int | None = None) -> None:
    """Index waiting pages. While captures wait, do just one batch, so that a long crawl cannot starve the index."""
    last = indexer.index_batch(indexer.frontier() if after is None else after)
    while last is not None and not stopping.is_set() and not indexer.captures_need_the_machine():
        last = indexer.index_batch(last)


@job
def drop_deleted_text() -> None:
    indexer.forget(Text.objects.all())
    indexer.clear_leftovers()


@periodic(seconds=600)
def review_quotations() -> None:
    """Follow what sends no news: an embargo that runs out, or a refused site's new address."""
    unrendered = set(ids_of(Unrendered.objects.all()))
    quoting = quoting_within(Span.objects.all())
    indexer.restore_renderings(unrendered - quoting)
    read_again(indexer.drop_renderings(quoting) | (unrendered - quoting))


def read_again(capture_ids: set[int]) -> None:
    """Queue the work that follows when these captures' pages have been taken out of the index."""
    first = indexer.pages_of(capture_ids).order_by("pk").values_list("pk", flat=True).first() if capture_ids else None
    if first:
        enqueue_on_commit(drop_deleted_text)
        enqueue_on_commit(index_text, first - 1)


@periodic(seconds=3600)
def review_text() -> None:
    """Look through the whole archive for what was missed, and try again what could not be read."""
    drop_deleted_text()
    TextCopy.objects.filter(text=None).delete()
    index_text(0)
