"""Logs as one JSON object on each line. This is set up before Django loads, so that a failure to start is JSON too."""

import io
import json
import logging
import os
import sys
import threading
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TextIO

VARIABLE = "GLEANERY_LOG_FORMAT"
FORMATS = ("text", "json")


def chosen_format() -> str:
    return os.environ.get(VARIABLE, "").strip().lower() or "text"


class JsonFormatter(logging.Formatter):
    """Leaves out what libraries attach to a record, such as a whole request, since that can hold secrets."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            "process": record.process,
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry)


class _JsonStream(io.TextIOBase):
    """Stands in for standard output or error, and makes an entry of each text that is written to it."""

    encoding = "utf-8"

    def __init__(self, stream: TextIO, name: str, level: int) -> None:
        self._stream = stream
        self._name = name
        self._level = level

    def write(self, text: str) -> int:
        if text.strip():
            self.log(self._level, text.strip())
        return len(text)

    def log(self, level: int, message: str, error: BaseException | None = None) -> None:
        exc_info = (type(error), error, error.__traceback__) if error else None
        record = logging.LogRecord(self._name, level, "", 0, message, None, exc_info)
        with suppress(OSError):  # the log may be a file on a full disk
            self._stream.write(JsonFormatter().format(record) + "\n")
            self._stream.flush()

    def fileno(self) -> int:
        return self._stream.fileno()


def convert_output() -> None:
    """If JSON is chosen, turn what this process writes outside the log into entries: prints, warnings and crashes."""
    if chosen_format() != "json":
        return
    output = open(os.dup(1), "w")  # noqa: SIM115 - it lasts as long as the process
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)  # Celery writes its farewell straight to the descriptor
    errors = _JsonStream(sys.stderr, "stderr", logging.WARNING)
    sys.stdout = _JsonStream(output, "stdout", logging.INFO)
    sys.stderr = errors

    def log_uncaught(hooked: Any) -> None:
        if hooked.exc_type is not SystemExit:
            errors.log(logging.ERROR, "An error was not handled.", hooked.exc_value)

    sys.excepthook = lambda kind, error, trace: errors.log(logging.CRITICAL, "The process has failed.", error)
    sys.unraisablehook = log_uncaught
    threading.excepthook = log_uncaught
