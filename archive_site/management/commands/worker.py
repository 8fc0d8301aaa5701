import logging
import os
import threading
import warnings
from argparse import ArgumentParser
from contextlib import ExitStack
from typing import Any

from celery.exceptions import SecurityWarning
from celery.signals import setup_logging, worker_ready
from celery.worker.consumer import Consumer

from acquisition.worker.dispatcher import Dispatcher
from acquisition.worker.presence import CRAWL, QUEUES, presence, watch_browsers
from archive_site.celery import app
from archive_site.runtime.supervisor import follow_supervisor, raise_open_file_limit, spare_the_collector
from core.commands import ArchiveCommand
from core.jobs import stop_jobs

STOP_SECONDS = 15  # less than the supervisor allows

log = logging.getLogger(__name__)


class _Consumer(Consumer):
    def on_unknown_task(self, body: Any, message: Any, exc: Exception) -> None:
        """Drop a message that was queued before an upgrade. A periodic job will find its work."""
        log.info("A message for the unknown task %s was dropped.", exc)
        message.ack()


class Command(ArchiveCommand):
    help = "Run only one Celery worker (`serve` starts these)."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=QUEUES, help="crawl: captures sites; work: indexes, and all else")

    def handle(self, *args: Any, **options: Any) -> None:
        queue = options["queue"]
        warnings.simplefilter("ignore", SecurityWarning)  # as root, it advises an option that this command lacks
        os.environ["CELERY_SKIP_CHECKS"] = "1"
        setup_logging.connect(lambda **_: None, weak=False)  # keep Django's
        raise_open_file_limit()
        follow_supervisor()
        spare_the_collector()
        with ExitStack() as running:
            name = running.enter_context(presence(queue))
            running.callback(stop_jobs, STOP_SECONDS)
            if queue == CRAWL:
                threading.Thread(target=watch_browsers, name="browsers", daemon=True).start()
                # Only once Celery handles SIGTERM: from then on, leaving this block checkpoints every capture.
                dispatcher = running.enter_context(Dispatcher(name))
                worker_ready.connect(lambda **_: dispatcher.start(), weak=False)
            app.Worker(
                hostname=name,
                queues=[queue],
                consumer_cls=_Consumer,
                pool_cls="threads",
                concurrency=1 if queue == CRAWL else 4,
                quiet=True,
                without_gossip=True,
                without_mingle=True,
                without_heartbeat=True,
            ).start()
