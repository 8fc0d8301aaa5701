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
from dataclasses import dataclass, field

from django.core.management import CommandError

SUPERVISED = "GLEANERY_SUPERVISED"
GRACE_SECONDS = 20  # a capture closes its files within 10 s of being told to stop
SETTLED_SECONDS = 30


@dataclass
class _Child:
    arguments: Sequence[str]
    descriptors: Sequence[int]
    process: subprocess.Popen[bytes] = field(init=False)
    started: float = 0.0
    quick_deaths: int = 0

    def start(self) -> None:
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
        for child in self._children:
            child.process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for child in self._children:
            try:
                child.process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                os.killpg(child.process.pid, signal.SIGKILL)
                child.process.wait()

    def start(self, *arguments: str, descriptors: Sequence[int] = ()) -> None:
        """Run `gleanery ARGUMENTS`, unless it is running already."""
        if all(child.arguments != arguments for child in self._children):
            child = _Child(arguments, descriptors)
            child.start()
            self._children.append(child)

    def revive(self) -> None:
        """Restart the children that died. One that keeps dying at once has a fault that restarting won't cure."""
        for child in self._children:
            if child.process.poll() is None:
                continue
            name = f"`gleanery {' '.join(child.arguments)}`"
            with suppress(ProcessLookupError):
                os.killpg(child.process.pid, signal.SIGKILL)  # what it left behind
            child.quick_deaths = child.quick_deaths + 1 if time.monotonic() - child.started < SETTLED_SECONDS else 0
            if child.quick_deaths >= 3:
                raise CommandError(f"{name} keeps stopping. The lines above say why.")
            print(f"{name} stopped unexpectedly, and is starting again.", file=sys.stderr)
            child.start()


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
    wanted = 10_240 if hard == resource.RLIM_INFINITY else hard
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
