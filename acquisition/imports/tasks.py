import threading

from celery import shared_task

from acquisition.imports.importer import run_import, unclaimed

_one_at_a_time = threading.Lock()  # the worker's other threads stay free for captures


@shared_task
def run_imports() -> None:
    if _one_at_a_time.acquire(blocking=False):
        try:
            while source := unclaimed().order_by("pk").first():
                run_import(source)
        finally:
            _one_at_a_time.release()
