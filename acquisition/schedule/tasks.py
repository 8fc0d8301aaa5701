import threading
from typing import Any

from celery import shared_task
from celery.signals import beat_init, worker_init

from acquisition.schedule import sweeps, watch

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


@beat_init.connect
@worker_init.connect
def start_watching(**_: Any) -> None:
    watch.start_watching()
