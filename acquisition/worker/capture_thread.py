"""Running one capture, in a thread of the worker or of a crawl process. That thread never touches the database."""

import logging
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from django.conf import settings
from django.utils.translation import gettext as _

from acquisition.models import Capture
from acquisition.models.captures import attempt_folder
from acquisition.worker import claims
from acquisition.worker.crew import CrawlProcess, ProcessDiedError, RemoteEngine
from acquisition.worker.disk_space import no_room_message
from acquisition.worker.shared_cache import shared_cache
from crawler.capture.journal import holds_capture
from crawler.engine import Engine, Outcome
from crawler.outcome import FILE_NAME as OUTCOME
from crawler.settings import Rule, Settings
from crawler.shortages import ProxyDownError, is_full_disk, is_shortage

E = TypeVar("E")

log = logging.getLogger(__name__)


class Run:
    """Runs one capture, with the Engine's `options`. Once `has_ended`, the dispatcher's thread calls `hand_on`."""

    def __init__(
        self, capture: Capture, done: Callable[[], None], process: CrawlProcess | None = None, **options: Any
    ) -> None:
        self.capture = capture
        self._done = done
        make: Callable[..., Engine | RemoteEngine] = partial(RemoteEngine, process) if process else Engine
        self.engine = _build(make, capture, priority=capture.priority, **options)
        self._ended = threading.Event()
        self._rules_known = len(capture.added_rules)
        self._result: Outcome | Exception = Outcome(interrupted=True)

    @property
    def has_ended(self) -> bool:
        return self._ended.is_set()

    def start(self) -> None:
        if isinstance(self.engine, RemoteEngine):
            self.engine.start(self._end)
        else:
            threading.Thread(target=self.run, name=f"capture-{self.capture.pk}", daemon=True).start()

    def run(self) -> None:
        """Run a capture that has no other process, in the calling thread."""
        assert isinstance(self.engine, Engine)
        try:
            result: Outcome | Exception = self.engine.run()
        except Exception as error:  # whatever it was, the other captures go on and this one must not stay running
            if not is_full_disk(error) and not is_shortage(error):
                log.exception("%s broke off", self.capture)
            result = error
        self._end(result)

    def join(self, seconds: float) -> None:
        self._ended.wait(seconds)

    def _end(self, result: Outcome | Exception) -> None:
        self._result = result
        _remove_if_superseded(self.capture)
        self._ended.set()
        self._done()

    def follow(self, halt: str, added_rules: list[Rule]) -> None:
        """Apply the pause, stop or exclusions that people have asked for since the capture was claimed."""
        for rule in added_rules[self._rules_known :]:
            self.engine.exclude(rule)
        self._rules_known = len(added_rules)
        if halt:
            self.engine.stop()

    def hand_on(self) -> None:
        result = self._result
        if isinstance(result, ProcessDiedError):
            claims.take_back(self.capture, self.engine.progress)
        elif isinstance(result, ProxyDownError):
            if not self.capture.proxy_failed_at:
                log.warning("%s is waiting. %s", self.capture, result)
            if claims.put_down_for_proxy(self.capture, self.engine.progress, str(result)):
                # This attempt has all that the one before had, and a long wait must not fill the disk with them.
                shutil.rmtree(attempt_folder(self.capture.pk, self.capture.attempt - 1), ignore_errors=True)
        elif isinstance(result, Exception) and is_full_disk(result):
            claims.put_down_for_room(self.capture, self.engine.progress, no_room_message())
        elif isinstance(result, Exception) and is_shortage(result):
            claims.put_down_for_room(self.capture, self.engine.progress, shortage_message(result))
        elif isinstance(result, Exception):
            claims.hand_to_indexer(self.capture, self.engine.progress, fault_message(result))
        elif result.limit == "disk":
            claims.put_down_for_room(self.capture, self.engine.progress, result.problem)
        elif result.interrupted:
            claims.put_down(self.capture, self.engine.progress)
        else:
            claims.hand_to_indexer(self.capture, self.engine.progress)


def engine_for(capture: Capture, **options: Any) -> Engine:
    """Return an engine for the capture's current attempt, which resumes from the earlier ones."""
    return _build(Engine, capture, **options)


def _build(make: Callable[..., E], capture: Capture, **options: Any) -> E:
    return make(
        settings_of(capture),
        capture.folder,
        f"gleanery-{capture.pk}-{capture.attempt}",
        guard=settings.NETWORK_GUARD,
        cache=shared_cache(),
        resume_from=latest_folder(capture.pk, capture.attempt - 1),
        **options,
    )


def settings_of(capture: Capture) -> Settings:
    """Return the capture's frozen settings, with the exclusions that were added since."""
    frozen = Settings.from_json(capture.crawl_settings)
    return replace(frozen, rules=[*frozen.rules, *capture.added_rules])


def latest_folder(capture_id: int, attempt: int) -> Path | None:
    """Return the folder of the last attempt, up to this one, that wrote anything."""
    folders = (attempt_folder(capture_id, earlier) for earlier in range(attempt, 0, -1))
    return next(filter(holds_capture, folders), None)


def _remove_if_superseded(capture: Capture) -> None:
    """Remove what a stalled attempt wrote after a later one had finished, since the indexer may have tidied already."""
    with suppress(OSError):
        attempts = [int(folder.name) for folder in capture.folder.parent.iterdir() if folder.name.isdecimal()]
        if any((attempt_folder(capture.pk, n) / OUTCOME).exists() for n in attempts if n > capture.attempt):
            shutil.rmtree(capture.folder)


def shortage_message(error: Exception) -> str:
    text = _("The server is overloaded (%(cause)s). Nothing is lost, and the capture will resume by itself.")
    return text % {"cause": getattr(error, "strerror", None) or error}


def fault_message(error: Exception) -> str:
    if isinstance(error, OSError):
        text = _("The capture's files could not be used (%(cause)s). Ask your administrator to check the data folder.")
        return text % {"cause": error.strerror or error}
    text = _("Gleanery had an internal error (%(cause)s). The server's log has the details. Capture the site again.")
    return text % {"cause": type(error).__name__}
