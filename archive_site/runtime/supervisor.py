"""Running the web server, the workers and the scheduler as children of one command."""

import gc
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TextIO

from django.core.management import CommandError

from acquisition.worker import disk_space

SUPERVISED = "GLEANERY_SUPERVISED"
GRACE_SECONDS = 20  # a capture closes its files within 10 s of being told to stop
SETTLED_SECONDS = 30
QUICK_DEATHS = 3  # a child that dies so often at once has a fault that restarting won't cure
RETRY_SECONDS = 30
MACOS_OPEN_FILES = 10_240  # what every version grants


@dataclass
class _Child:
    arguments: Sequence[str]
    descriptors: Sequence[int]
    is_vital: bool
    process: subprocess.Popen[bytes] | None = None
    started: float = 0.0
    quick_deaths: int = 0
    awaits_room: bool = False

    def __str__(self) -> str:
        return f"`gleanery {' '.join(self.arguments)}`"

    def note_death(self) -> None:
        assert self.process
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)  # what it left behind
        self.process = None
        self.quick_deaths = self.quick_deaths + 1 if time.monotonic() - self.started < SETTLED_SECONDS else 0
        if self.quick_deaths < QUICK_DEATHS:
            say(f"{self} stopped unexpectedly, and is starting again.")
        elif self.is_vital:
            raise CommandError(f"{self} keeps stopping. The lines above say why.")
        else:
            say(f"{self} keeps stopping. The lines above say why. It is tried every {RETRY_SECONDS} seconds.")

    def start_if_due(self) -> None:
        if not self.is_vital and disk_space.is_full():
            if not self.awaits_room:
                say(f"The disk is full. {self} will start when there is room. The archive can still be read.")
            self.awaits_room = True
            self.quick_deaths = 0
        elif self.quick_deaths < QUICK_DEATHS or time.monotonic() - self.started > RETRY_SECONDS:
            self.awaits_room = False
            try:
                self._start()
            except OSError as error:
                if self.is_vital:
                    raise
                self.quick_deaths = QUICK_DEATHS
                say(f"{self} cannot start ({error.strerror}). It is tried every {RETRY_SECONDS} seconds.")

    def _start(self) -> None:
        self.started = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "archive_site", *self.arguments],  # -P: not whatever lies in this folder
            env=os.environ | {SUPERVISED: "1", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            stdin=subprocess.PIPE,  # closes when this process dies, however it dies
            stdout=subprocess.DEVNULL,  # only banners go there; faults go to standard error
            pass_fds=self.descriptors,
            start_new_session=True,  # Ctrl-C reaches only the supervisor, which stops its children in order
        )


class Supervisor:
    """A context manager that starts child processes, and stops them all on exit."""

    def __init__(self) -> None:
        self._children: list[_Child] = []

    def __enter__(self) -> "Supervisor":
        return self

    def __exit__(self, *_: object) -> None:
        processes = [child.process for child in self._children if child.process]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for process in processes:
            try:
                process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def start(self, *arguments: str, descriptors: Sequence[int] = (), is_vital: bool = True) -> None:
        """Run `gleanery ARGUMENTS`, unless it is running already. One that is not vital waits for room on the disk."""
        if all(child.arguments != arguments for child in self._children):
            child = _Child(arguments, descriptors, is_vital)
            self._children.append(child)
            child.start_if_due()

    def revive(self) -> None:
        """Restart the children that died. Raises CommandError if a vital one keeps dying at once."""
        for child in self._children:
            if child.process and child.process.poll() is not None:
                child.note_death()
            if not child.process:
                child.start_if_due()


def say(text: str, stream: TextIO | None = None) -> None:
    """Tell the person at the terminal, by default on standard error. That may be a file on a full disk."""
    with suppress(OSError):
        print(text, file=stream or sys.stderr, flush=True)


def follow_supervisor() -> None:
    """Stop this child process when its supervisor is gone, so that even `kill -9` leaves nothing running."""

    def wait() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    if os.environ.pop(SUPERVISED, None):
        threading.Thread(target=wait, daemon=True).start()


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Yield an event that is set by Ctrl-C, a closed terminal or a service manager."""
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    wanted = [number for number in numbers if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, lambda *_: stop.set()) for number in wanted}  # nohup stays in force
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def spare_the_collector() -> None:
    """Exempt everything loaded so far from garbage collection, since a full collection stops every thread."""
    gc.freeze()
    gc.set_threshold(20_000)


def raise_open_file_limit() -> None:
    """Raise the limit on open files, usually 1,024 or less. Each running capture holds a few files and sockets."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MACOS_OPEN_FILES if hard == resource.RLIM_INFINITY else hard
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    except ValueError:  # macOS can state a hard limit that is more than it grants
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(wanted, MACOS_OPEN_FILES)), hard))
