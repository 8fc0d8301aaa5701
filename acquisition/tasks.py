from celery import shared_task

from acquisition import claims, deleting, dispatcher, indexing, patch_loading


@shared_task
def wake_dispatcher() -> None:
    """A capture outlives any message, so the worker's dispatcher runs it. This only saves it a second's wait."""
    dispatcher.wake.set()


@shared_task
def index_captures() -> None:
    indexing.index_waiting()


@shared_task
def take_back_captures() -> None:
    """Crawl workers do this too. Here it is done even when none of them is left."""
    if claims.take_back_lapsed():
        indexing.index_waiting()


@shared_task
def discard_forgotten_tests() -> None:
    from acquisition import trials  # which queues tasks of this module

    trials.discard_forgotten_tests()


@shared_task
def index_patches() -> None:
    patch_loading.index_waiting()


@shared_task
def purge_deleted_captures() -> None:
    deleting.purge_expired()
