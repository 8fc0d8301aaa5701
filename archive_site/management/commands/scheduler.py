import os
import signal
import sys
from typing import Any

from celery.beat import Scheduler, Service

from acquisition.worker.presence import SCHEDULER, presence
from archive_site.celery import app
from archive_site.runtime.supervisor import follow_supervisor
from core.commands import ArchiveCommand


class Command(ArchiveCommand):
    help = "Run only the scheduler, Celery beat (`serve` starts this)."

    def handle(self, *args: Any, **options: Any) -> None:
        follow_supervisor()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that it takes itself off the list of workers
        os.environ["CELERY_SKIP_CHECKS"] = "1"
        app.loader.import_default_modules()  # their `periodic` decorators fill the schedule
        with presence(SCHEDULER):
            # Its schedule is not stored: what is due is in the database, and it holds nothing to save when stopped.
            Service(app, scheduler_cls=Scheduler).start()
