from celery import shared_task

from acquisition.captures import deletion
from acquisition.index import indexer
from acquisition.patches.indexer import index_waiting
from acquisition.worker import claims, dispatcher


@shared_task
def wake_dispatcher() -> None:
    """A capture outlives any message, so the worker's dispatcher runs it. This only saves it a second's wait."""
    dispatcher.wake.set()


@shared_task
def index_captures() -> None:
    indexer.index_waiting()


@shared_task
def take_back_captures() -> None:
    """Crawl workers do this too. Here it is done even when none of them is left."""
    if claims.take_back_lapsed():
        indexer.index_waiting()


@shared_task
def discard_forgotten_tests() -> None:
    from acquisition.captures import trial_captures  # which queues tasks of this module

    trial_captures.discard_forgotten_tests()


@shared_task
def index_patches() -> None:
    index_waiting()


@shared_task
def purge_deleted_captures() -> None:
    deletion.purge_expired()
