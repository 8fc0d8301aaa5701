"""Writing an export so that an interruption leaves nothing under its final name."""

import fcntl
import os
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.core.management import CommandError


@contextmanager
def draft_of(out: Path, *, is_folder: bool = False) -> Iterator[Path]:
    """Yield a path in a hidden folder beside `out`, and move it to `out` if the block succeeds."""
    out = out.resolve()
    if out.is_dir() and not is_folder:
        raise CommandError(f"{out} is a folder, and this export is a file. Give --out a file's name.")
    if is_folder and out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise CommandError(f"{out} exists already, and this export is a folder. Give --out a new or empty one.")
    folder = out.with_name(f".{out.name}.part")
    with ExitStack() as held:
        try:
            folder.mkdir(exist_ok=True)
            lock = os.open(folder, os.O_RDONLY)
            held.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CommandError(f"Another export is writing {out}.") from None
        except OSError as error:
            raise CommandError(f"{out} cannot be written ({error.strerror}). Give --out another path.") from None
        held.callback(shutil.rmtree, folder, ignore_errors=True)
        if threading.current_thread() is threading.main_thread():
            previous_handler = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
            held.callback(signal.signal, signal.SIGTERM, previous_handler)
        work = folder / "work"
        shutil.rmtree(work, ignore_errors=True)  # left by an export that was killed
        work.mkdir()
        yield work / "draft"
        (work / "draft").replace(out)
