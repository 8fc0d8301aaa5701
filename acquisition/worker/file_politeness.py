"""A host's turn and its pause, shared by the processes of one machine through a small file for each host.

The turn is the lock on that file, which dies with its holder. Times are monotonic, and so the same for all processes.
"""

import fcntl
import math
import os
import secrets
import struct
import threading
import time
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from crawler.politeness import LocalGate

PAUSE_AFTER_DEATH = 5.0  # at least, since the pause that the dead process would have chosen is not known
POLL_SECONDS = 0.01  # at first; a long wait is polled less often
MAX_POLL_SECONDS = 0.25
PROMISE_SECONDS = 1.0  # for which the others keep a turn for a process that has not come for it
STALE_SECONDS = 3600

_TURN = struct.Struct("<ddd?")
_PROMISE = struct.Struct("<Qdddd")


class _Turn(NamedTuple):
    """The latest turn at a host. Only the holder of the lock writes it."""

    at: float
    pause: float
    page_pause: float
    is_held: bool

    def opens_at(self, *, follows_page: bool) -> float:
        return self.at + max(self.pause, 0 if follows_page else self.page_pause)

    def is_stale(self, now: float) -> bool:
        """Return whether it is long over, or from before the machine was started."""
        is_over = not self.is_held and self.opens_at(follows_page=False) < now - STALE_SECONDS
        return is_over or not 0 < self.at <= now


class _Promise(NamedTuple):
    """Who is to have the next turn. Any waiter writes it, and one that is lost only changes the order."""

    gate: int
    priority: float
    since: float
    begins: float
    ends: float


class FileGate:
    """A `crawler.politeness.Gate`. A process's own captures queue in a LocalGate, and only the first looks at the file.

    `enter` raises OSError if the file cannot be made or opened.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._me = secrets.randbits(63)
        self._local = LocalGate()
        self._held: dict[str, tuple[int, float]] = {}  # the locked file, and when the host opens to pages

    def enter(
        self,
        host: str,
        *,
        priority: int,
        cancel: threading.Event,
        follows_page: bool = False,
        seconds: float = math.inf,
        since: float | None = None,
    ) -> bool:
        began = time.monotonic()
        deadline = began + seconds
        since = since or began
        while self._local.enter(
            host, priority=priority, cancel=cancel, follows_page=follows_page, seconds=seconds, since=since
        ):
            try:
                opens_at = self._take(host, (priority, since), deadline, follows_page=follows_page)
            except OSError:
                self._local.leave(host, 0)
                raise
            if opens_at is None:
                return True
            now = time.monotonic()
            poll = min(POLL_SECONDS + (now - began) / 20, MAX_POLL_SECONDS)
            wait = min(opens_at - now, PROMISE_SECONDS) if opens_at > now else poll
            self._local.leave(host, wait if follows_page else 0, wait)
            seconds = deadline - now
        return False

    def leave(self, host: str, pause: float, page_pause: float = 0) -> None:
        file, pages_open_at = self._held.pop(host)
        now = time.monotonic()
        with suppress(OSError):  # the others then take it for a death, and pause
            os.pwrite(file, _TURN.pack(now, pause, max(page_pause, pages_open_at - now), False), 0)
        os.close(file)
        self._local.leave(host, pause, page_pause)

    def _take(self, host: str, place: tuple[int, float], deadline: float, *, follows_page: bool) -> float | None:
        """Take the host's turn and return None. If it has not come, ask for the next one and return its time."""
        file = self._open(host)
        try:
            is_free = _lock(file)
            turn, promise = _read(file)
            now = time.monotonic()
            if is_free and turn.is_stale(now):
                if not os.fstat(file).st_nlink:  # `tidy` has just removed it
                    return now
                turn = _Turn(now, 0, 0, False)
            elif is_free and turn.is_held:
                turn = _Turn(now, max(turn.pause, PAUSE_AFTER_DEATH), turn.page_pause, False)
                os.pwrite(file, _TURN.pack(*turn), 0)
            opens_at = turn.opens_at(follows_page=follows_page) if is_free else now
            is_promised = promise.gate != self._me and now < promise.ends <= now + 2 * PROMISE_SECONDS
            is_behind = is_promised and (promise.priority, promise.since) <= place
            if is_free and opens_at <= now and not (is_behind and promise.begins <= now):
                taken = _TURN.pack(now, turn.pause, turn.page_pause, True)
                os.pwrite(file, taken + bytes(_PROMISE.size if promise.gate == self._me else 0), 0)
                self._held[host] = (file, turn.at + turn.page_pause)
                return None
            if not is_behind and deadline > max(now, opens_at):
                ends = min(min(opens_at, now + PROMISE_SECONDS) + PROMISE_SECONDS, deadline)
                os.pwrite(file, _PROMISE.pack(self._me, *place, opens_at, ends), _TURN.size)
            return opens_at
        finally:
            if host not in self._held:
                os.close(file)

    def _open(self, host: str) -> int:
        path = f"{self._folder}/{blake2b(host.encode(errors='replace'), digest_size=12).hexdigest()}"
        try:
            return os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        except FileNotFoundError:
            self._folder.mkdir(exist_ok=True)
            return os.open(path, os.O_RDWR | os.O_CREAT, 0o666)


def tidy(folder: Path) -> None:
    """Remove the files of the hosts that have not been asked for a long time."""
    for path in folder.glob("*"):
        with suppress(FileNotFoundError), path.open("rb") as file:
            is_ours = _lock(file.fileno()) and os.fstat(file.fileno()).st_nlink
            if is_ours and _read(file.fileno())[0].is_stale(time.monotonic()):
                path.unlink()


def _lock(file: int) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _read(file: int) -> tuple[_Turn, _Promise]:
    size = _TURN.size + _PROMISE.size
    content = os.pread(file, size, 0).ljust(size, b"\0")
    return _Turn(*_TURN.unpack_from(content)), _Promise(*_PROMISE.unpack_from(content, _TURN.size))
