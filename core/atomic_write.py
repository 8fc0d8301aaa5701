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
    """A path to write, in a hidden folder beside `out`. It takes that name once the block has ended well."""
    out = out.resolve()
    if out.is_dir() and not is_folder:
        raise CommandError(f"{out} is a folder, and this export is a file. Give --out a file's name.")
    if is_folder and out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise CommandError(f"{out} exists already, and this export is a folder. Give --out a new or empty one.")
    folder = out.with_name(f".{out.name}.part")
    with ExitStack() as held:
        try:
            folder.mkdir(exist_ok=True)
            held.callback(os.close, lock := os.open(folder, os.O_RDONLY))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CommandError(f"Another export is writing {out}.") from None
        except OSError as error:
            raise CommandError(f"{out} cannot be written ({error.strerror}). Give --out another path.") from None
        held.callback(shutil.rmtree, folder, ignore_errors=True)
        if threading.current_thread() is threading.main_thread():
            held.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, lambda *_: sys.exit(143)))
        shutil.rmtree(work := folder / "work", ignore_errors=True)  # of an export that was killed
        work.mkdir()
        yield work / "draft"
        (work / "draft").replace(out)
