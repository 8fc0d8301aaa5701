"""Telling a worker that there is work. The database is the truth, so a message that is lost does no harm."""

import logging
from typing import Any

from django.db import transaction
from kombu.exceptions import OperationalError

log = logging.getLogger(__name__)


def nudge(task: Any, *args: Any) -> None:
    """Queue a Celery task once the current transaction has committed."""

    def send() -> None:
        try:
            task.delay(*args)
        except (OperationalError, OSError) as error:
            log.warning("The broker cannot be reached (%s). A sweep will find the work.", error)

    transaction.on_commit(send)
