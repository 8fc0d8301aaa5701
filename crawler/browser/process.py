"""One running Chromium, as its owner sees it: commands with a time limit, and an end that leaves nothing behind."""

import json
import os
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from crawler.browser import chromium
from crawler.browser.proxy import Proxy
from crawler.statuses import Cancelled

LAUNCH_SECONDS = 120

# Nothing else is passed on: the worker's environment holds the archive's passwords.
_ENVIRONMENT = ("PATH", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH", "PYTHONPATH", "FONTCONFIG_FILE", "FONTCONFIG_PATH")


class BrowserError(Exception):
    """The browser crashed, or could not be started. It has been ended."""


class BrowserTimeoutError(BrowserError):
    pass


class Browser:
    """A running Chromium, for one thread at a time. Any failure ends it."""

    def __init__(self, cancel: threading.Event, niceness: int = 0, program: str = "") -> None:
        self.is_alive = True
        self.pages = 0
        self.group = 0  # of Chromium's processes
        self.proxy = Proxy()
        self._program = program or chromium.program() or ""
        self._has_started = False
        try:
            self._folder = tempfile.mkdtemp(prefix="gleanery-")
            self._driver = self._start_driver(niceness)
        except OSError as error:  # which must not pass for a fault of the capture's own disk
            self.proxy.close()
            raise BrowserError(f"The browser could not be started ({error.strerror or error}).") from error
        self.group = self._result(LAUNCH_SECONDS, cancel)
        self._has_started = True

    def _start_driver(self, niceness: int) -> subprocess.Popen[bytes]:
        environment = {name: os.environ[name] for name in _ENVIRONMENT if name in os.environ}
        return subprocess.Popen(
            [sys.executable, "-m", "crawler.browser.driver", self._program, self._folder, str(niceness)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            cwd=Path(__file__).parents[2],
            env=environment | {"HOME": str(Path.home()), "TMPDIR": self._folder, "XDG_CONFIG_HOME": self._folder},
            start_new_session=True,
        )

    def do(self, command: str, *arguments: Any, seconds: float, cancel: threading.Event) -> Any:
        """Call one of the methods of `tab.Tab`. Raises BrowserError or Cancelled."""
        assert self._driver.stdin
        line = memoryview(json.dumps([command, arguments]).encode() + b"\n")
        with suppress(OSError):  # that it has died shows in its answer
            while line:
                line = line[self._driver.stdin.write(line) :]
        return self._result(seconds, cancel)

    def end(self) -> None:
        if not self.is_alive:
            return
        self.is_alive = False
        self.proxy.close()
        for group in filter(None, (self.group, self._driver.pid)):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGKILL)
        with self._driver:
            pass  # closes the pipes, and waits
        for _try in range(20):  # a dying process may write a last file
            shutil.rmtree(self._folder, ignore_errors=True)
            if not os.path.exists(self._folder):
                break
            time.sleep(0.05)

    def _result(self, seconds: float, cancel: threading.Event) -> Any:
        try:
            answer = json.loads(self._line(time.monotonic() + seconds, cancel))
            if "error" in answer:
                text = answer["error"]
                if not self._has_started and chromium.is_lasting(text):
                    raise BrowserError(chromium.note_fault(self._program, text))
                raise BrowserError(text[:300])
        except BaseException:
            self.end()
            raise
        return answer["result"]

    def _line(self, deadline: float, cancel: threading.Event) -> bytearray:
        assert self._driver.stdout
        line = bytearray()
        with selectors.DefaultSelector() as selector:
            selector.register(self._driver.stdout, selectors.EVENT_READ)
            while not line.endswith(b"\n"):
                if cancel.is_set():
                    raise Cancelled
                if time.monotonic() > deadline:
                    raise BrowserTimeoutError("The page took too long.")
                if selector.select(0.25):
                    if not (block := self._driver.stdout.read(1 << 16)):
                        raise BrowserError("The browser ended unexpectedly.")
                    line += block
        return line
