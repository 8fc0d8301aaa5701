"""The thread that runs one capture. It never touches the database."""

import logging
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _

from acquisition.models import Capture
from acquisition.models.captures import attempt_folder
from crawler.engine import Engine
from crawler.politeness import Gate
from crawler.settings import Settings
from crawler.warc import Original

log = logging.getLogger(__name__)


class Run(threading.Thread):
    """When it ends, `next_state` and `message` say what becomes of the capture."""

    def __init__(
        self, capture: Capture, gate: Gate, originals: Mapping[str, Original], done: Callable[[], None]
    ) -> None:
        super().__init__(name=f"capture-{capture.pk}", daemon=True)
        self.capture, self._done = capture, done
        self.next_state, self.message = "", ""
        self.engine = Engine(
            Settings.from_json(capture.crawl_settings),
            capture.folder,
            f"gleanery-{capture.pk}-{capture.attempt}",
            guard=settings.NETWORK_GUARD,
            gate=gate,
            priority=capture.priority,
            originals=originals,
            resume_from=_earlier_folder(capture),
        )

    def run(self) -> None:
        try:
            outcome = self.engine.run()
            self.message = outcome.problem if outcome.limit == "disk" else ""
            self.next_state = Capture.State.WAITING if outcome.interrupted else Capture.State.INDEXING
        except Exception as error:  # whatever it was, the other captures go on and this one must not stay running
            log.exception("%s broke off", self.capture)
            self.message = fault_message(error)
            self.next_state = Capture.State.INDEXING  # the indexer ends every capture
        self._done()


def _earlier_folder(capture: Capture) -> Path | None:
    folders = (attempt_folder(capture.pk, attempt) for attempt in range(capture.attempt - 1, 0, -1))
    return next((folder for folder in folders if folder.exists()), None)


def fault_message(error: Exception) -> str:
    if isinstance(error, OSError):
        text = _("The capture's files could not be used (%(cause)s). Ask your administrator to check the data folder.")
        return text % {"cause": error.strerror or error}
    text = _("Gleanery met a fault of its own (%(cause)s). The server's log has the details. Capture the site again.")
    return text % {"cause": type(error).__name__}
