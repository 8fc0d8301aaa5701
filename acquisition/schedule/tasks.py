import threading

from celery import shared_task

from acquisition.schedule import sweeps

_running = threading.Lock()  # a long crawl list must not take up every one of the worker's threads


@shared_task
def run_schedule() -> None:
    if _running.acquire(blocking=False):
        try:
            sweeps.run_schedule()
        finally:
            _running.release()


@shared_task
def review_holds() -> None:
    sweeps.review_holds()
