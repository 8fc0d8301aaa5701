"""Asking yt-dlp about a player, and making its requests for it."""

import json
import os
import selectors
import subprocess
import sys
import threading
import time
from base64 import b64decode, b64encode
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from crawler.fetcher import Exchange
from crawler.statuses import Cancelled, FetchError

MAX_REQUESTS = 60
MAX_ANSWER_BYTES = 16 * 1024 * 1024
MAX_LINE_BYTES = 64 * 1024 * 1024
MAX_SILENT_SECONDS = 180
WAKE_SECONDS = 0.5

_SCRIPT = str(Path(__file__).with_name("extractor.py"))
_KEPT_VARIABLES = ("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "LD_LIBRARY_PATH", "HOME")  # to find the package
_OF_THE_PACKING = ("content-encoding", "content-length", "transfer-encoding")
_processes = threading.Semaphore(4)  # for the whole process, however many captures it runs

Send = Callable[[str, str, dict[str, str], bytes], Exchange]  # of an address, a method, headers and a body


class LeftOut(Exception):
    """A film is not kept. `rule` names the cause in the crawl log."""

    def __init__(self, rule: str, detail: str = "") -> None:
        super().__init__(detail or rule)
        self.rule = rule


def is_installed() -> bool:
    return find_spec("yt_dlp") is not None


def extract(url: str, headers: dict[str, str], send: Send, cancel: threading.Event) -> dict[str, Any]:
    """Return yt-dlp's details of the film at an address. Raises LeftOut or Cancelled."""
    while not _processes.acquire(timeout=WAKE_SECONDS):
        if cancel.is_set():
            raise Cancelled
    try:
        environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        with subprocess.Popen(
            [sys.executable, "-P", _SCRIPT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env=environment | {"YTDLP_NO_PLUGINS": "1"},
            process_group=0,  # Ctrl-C is to pause the capture, and must not pass for a failure of yt-dlp
        ) as process:
            try:
                return _converse(process, {"url": url, "headers": headers}, send, cancel)
            finally:
                process.kill()
    finally:
        _processes.release()


def _converse(process: Any, message: dict[str, Any], send: Send, cancel: threading.Event) -> dict[str, Any]:
    rule = "film-not-found"
    for _ in range(MAX_REQUESTS + 1):
        _write(process, message)
        reply = _read(process, cancel)
        if "details" in reply:
            return reply["details"]
        if "error" in reply:
            raise LeftOut(rule, reply["error"])
        request = reply["request"]
        try:
            exchange = send(request["url"], request["method"], request["headers"], b64decode(request["body"]))
        except FetchError as error:
            rule = error.rule
            message = {"error": rule}
            continue
        with exchange.body:
            body = b64encode(exchange.content(MAX_ANSWER_BYTES)).decode()
        headers = [(name, value) for name, value in exchange.headers if name.lower() not in _OF_THE_PACKING]
        message = {"status": exchange.status, "headers": headers, "body": body}
    raise LeftOut("film-not-found", "yt-dlp made too many requests.")


def _write(process: Any, message: dict[str, Any]) -> None:
    left = memoryview(json.dumps(message).encode() + b"\n")
    try:
        while left:
            left = left[process.stdin.write(left) :]
    except BrokenPipeError:
        raise LeftOut("film-not-found", "yt-dlp ended early.") from None


def _read(process: Any, cancel: threading.Event) -> dict[str, Any]:
    line = bytearray()
    deadline = time.monotonic() + MAX_SILENT_SECONDS
    with selectors.PollSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while not line.endswith(b"\n"):
            is_ready = selector.select(WAKE_SECONDS)
            if cancel.is_set():
                raise Cancelled
            block = process.stdout.read(1 << 16) if is_ready else b""
            line += block
            has_failed = not block if is_ready else time.monotonic() > deadline
            if has_failed or len(line) > MAX_LINE_BYTES:
                raise LeftOut("film-not-found", "yt-dlp gave no answer.")
    return json.loads(line)
