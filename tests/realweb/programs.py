"""Running other programs."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def run(*words: object, **options) -> str:
    """Run a command and return its output. If it fails, stop with its last words."""
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, **options)
    if done.returncode:
        raise SystemExit(f"{words[0]} failed:\n{done.stdout[-1500:]}{done.stderr[-1500:]}")
    return done.stdout


def succeeds(*words: object, **options) -> bool:
    return subprocess.run([str(word) for word in words], **QUIET, **options).returncode == 0


def ends_within(seconds: float, *words: object, **options) -> bool:
    """Run a command, and return whether it ended in time, well or badly."""
    command = [str(word) for word in ("timeout", "--kill-after=20", seconds, *words)]
    return subprocess.run(command, **QUIET, **options).returncode not in (124, 137, -signal.SIGKILL)


@contextlib.contextmanager
def process(*words: object, **options) -> Iterator[None]:
    """Keep a program running for the block, and then end it with its children."""
    with subprocess.Popen([str(word) for word in words], start_new_session=True, **QUIET, **options) as running:
        try:
            yield
        finally:
            os.killpg(running.pid, signal.SIGTERM)
