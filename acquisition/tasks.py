from celery import shared_task

from acquisition import dispatcher, indexing
from acquisition.workers import CRAWL


@shared_task(queue=CRAWL)
def wake_dispatcher() -> None:
    """A capture outlives any message, so the worker's dispatcher runs it. This only saves it a second's wait."""
    dispatcher.wake.set()


@shared_task
def index_captures() -> None:
    indexing.index_waiting()
