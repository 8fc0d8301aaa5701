"""Which workers are running."""

import logging
import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import Error, connection
from django.db.models import QuerySet
from django.utils import timezone

from acquisition.models import Worker
from crawler.browser import chromium

CRAWL, WORK = QUEUES = ("crawl", "work")
SCHEDULER = "scheduler"  # listed like a worker, though it serves no queue
BEAT_SECONDS = 4
GONE_AFTER = timedelta(seconds=15)

log = logging.getLogger(__name__)


def idle_queues() -> set[str]:
    """Return the queues that no worker is serving."""
    return set(QUEUES) - set(live_workers().values_list("queue", flat=True))


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=timezone.now() - GONE_AFTER)


def browser_problems() -> list[str]:
    """Return why crawl workers can render no pages, and what to do. Among several machines, each is named."""
    workers = live_workers().filter(queue=CRAWL).values_list("name", "browser_problem")
    by_machine = {(name.partition("@")[2].partition(":")[0], problem) for name, problem in workers}
    is_shared = bool(settings.REDIS_URL)
    return [f"{machine}: {problem}" if is_shared else problem for machine, problem in sorted(by_machine) if problem]


def name_prefix(queue: str) -> str:
    """Return the prefix of the names of this machine's workers."""
    return f"{queue}@{socket.gethostname()[:100]}:"


@contextmanager
def presence(queue: str) -> Iterator[str]:
    """List this process as a worker while the block runs. Yields its name, which no other process ever has."""
    name = f"{name_prefix(queue)}{os.getpid()}:{secrets.token_hex(3)}"
    leaving = threading.Event()

    def announce() -> None:
        worker = Worker(name=name, queue=queue, seen_at=timezone.now())
        worker.browser_problem = chromium.absence() if queue == CRAWL else ""
        changing = ["seen_at", "browser_problem"]
        Worker.objects.bulk_create([worker], update_conflicts=True, unique_fields=["name"], update_fields=changing)

    def beat() -> None:
        while not leaving.wait(BEAT_SECONDS):
            with surviving_faults():
                announce()
        connection.close()

    with surviving_faults():  # a worker that is restarted while the database is away waits for it
        Worker.objects.filter(seen_at__lt=timezone.now() - timedelta(days=1)).delete()
        announce()
    thread = threading.Thread(target=beat, name="presence", daemon=True)
    thread.start()
    try:
        yield name
    finally:
        leaving.set()
        thread.join()
        with surviving_faults():
            Worker.objects.filter(name=name).delete()


def watch_browsers() -> None:
    """Try the browsers now, and again for as long as one fails, so that Today tells of it before any page is lost."""
    from crawler.browser.installation import try_browsers  # only a crawl worker needs it

    is_due = True
    while True:
        with surviving_faults():
            if is_due:
                try_browsers()
        time.sleep(chromium.FAULT_SECONDS / 2)
        is_due = bool(chromium.absence()) or any(map(chromium.fault_of, chromium.programs()))


@contextmanager
def surviving_faults() -> Iterator[None]:
    """Log any error in one pass of a loop, which must outlast a busy or restarting database and our own bugs."""
    try:
        yield
    except Error as error:
        log.warning("The database did not answer (%s). Trying again.", error)
        connection.close()
    except Exception:
        log.exception("A turn of the %s thread failed. Trying again.", threading.current_thread().name)
