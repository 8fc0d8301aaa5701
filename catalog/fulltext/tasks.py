"""Indexing on the `work` queue, in slices, and on one thread at most: the others stay free for captures."""

import threading
import time

from celery import shared_task

from access.models import Span
from catalog.fulltext import indexer
from catalog.fulltext.quotations import quoting_within
from catalog.models import Text, TextCopy, Unrendered
from core.db.id_lists import ids_of
from core.jobs import enqueue_on_commit

SLICE_SECONDS = 5

_turn = threading.Lock()


@shared_task
def index_text(after: int | None = None) -> None:
    """While captures wait, each sweep indexes one batch and no more, so that a long crawl cannot starve the index."""
    if not _turn.acquire(blocking=False):
        return
    try:
        onward = _slice(indexer.frontier() if after is None else after)
    finally:
        _turn.release()
    if onward is not None:
        enqueue_on_commit(index_text, onward)


@shared_task
def drop_deleted_text() -> None:
    with _turn:
        indexer.forget(Text.objects.all())
        indexer.clear_leftovers()


@shared_task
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


@shared_task
def review_text() -> None:
    """Looks through the whole archive for what was missed, and tries again what could not be read."""
    drop_deleted_text()
    TextCopy.objects.filter(text=None).delete()
    index_text(0)


def _slice(after: int) -> int | None:
    """Where to go on, if at all."""
    deadline = time.monotonic() + SLICE_SECONDS
    while (last := indexer.index_batch(after)) is not None and not indexer.captures_need_the_machine():
        if time.monotonic() > deadline:
            return last
        after = last
    return None
