"""Listing the records of a whole file, in one process or in several.

Each further process guesses where a record begins in its share of the file, and walks on from there. Its results are
used only from an offset that the walk from the file's start has reached too. So a wrong guess, or a process that
dies, costs time and changes nothing.
"""

import gc
import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from copy import copy
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from crawler.warc.items import Item, Request
from crawler.warc.limits import Allowance, Cost, GrowthError
from crawler.warc.reader import Aside, Damage, Found
from crawler.warc.walker import Walker

MAX_PROCESSES = 16
START_BYTES = 8_000_000  # about as much is read while a process starts
STRETCH_LINES = 10_000  # of headers; this bounds the results that are in memory

_PROGRAM = "import sys; from crawler.warc.scanner import main; main(sys.argv[1:])"

log = logging.getLogger(__name__)


class Stretch(NamedTuple):
    """Some steps in a row."""

    start: int
    end: int
    items: list[Item]
    cost: Cost


def read_records(file: IO[bytes], allowance: Allowance | None = None) -> Iterator[Found | Aside | Damage]:
    """Yield each record, with what its request record just before or after it says. Reading goes on after damage.

    Raises GrowthError when the allowance is used up.
    """
    return _paired(joined(file, allowance or Allowance(sys.maxsize), ()))


def read_on_cores(
    path: Path, cores: int, allowance: Allowance | None, heartbeat: Callable[[], None]
) -> Generator[Found | Aside | Damage, None, None]:
    """Yield what `read_records` would. Temporary files go beside the file. Close this to end its processes."""
    allowance = allowance or Allowance(sys.maxsize)
    with path.open("rb") as file, ExitStack() as stack:
        helpers = []
        with suppress(OSError):  # with no process or descriptor to spare, this one reads the rest
            for start, stop in _shares(file.seek(0, os.SEEK_END), min(cores, MAX_PROCESSES)):
                spool = stack.enter_context(TemporaryFile(dir=path.parent))
                helpers.append(stack.enter_context(closing(_Helper(path, start, stop, allowance, spool))))
        stretches = chain.from_iterable(helper.stretches(heartbeat) for helper in helpers)
        yield from _paired(joined(file, allowance, stretches))


def _shares(size: int, cores: int) -> Iterator[tuple[int, int]]:
    """Return the ranges for further processes. The first range is this one's, and is longer by its head start."""
    shared = size - START_BYTES
    count = max(1, min(cores, shared // START_BYTES))
    return pairwise(START_BYTES + shared * number // count for number in range(1, count + 1))


def stretches_of(file: IO[bytes], start: int, stop: int, allowance: Allowance) -> Iterator[Stretch]:
    """Walk over the records that seem to begin in a range. Raises GrowthError."""
    walker = Walker(file, allowance)
    position = walker.find_record(start, stop)
    while position < stop:
        first = position
        before = copy(allowance)
        items: list[Item] = []
        while position < stop and before.lines_left - allowance.lines_left < STRETCH_LINES:
            step = walker.step(position)
            items += step.items
            position = step.end
        yield Stretch(first, position, items, allowance.cost_since(before))


def joined(file: IO[bytes], allowance: Allowance, stretches: Iterable[Stretch]) -> Iterator[Item]:
    """Walk over a file, and skip the stretches that others have walked already."""
    walker = Walker(file, allowance)
    position = 0
    last = Stretch(walker.size, walker.size, [], Cost(0, 0))
    for stretch in chain(stretches, [last]):
        while position < stretch.start:
            step = walker.step(position)
            yield from step.items
            position = step.end
        if position == stretch.start and allowance.take_if_left(stretch.cost):
            yield from stretch.items
            position = stretch.end


def _paired(items: Iterable[Item]) -> Iterator[Found | Aside | Damage]:
    held: Found | Request | None = None
    for item in items:
        if isinstance(item, (Aside, Damage)):
            yield item
        elif held and type(held) is not type(item) and held.url == item.url:
            found, request = (held, item) if isinstance(held, Found) else (item, held)
            assert isinstance(found, Found) and isinstance(request, Request)
            is_bare = request.method == found.method and not request.referrer
            yield found if is_bare else found._replace(**request._asdict())
            held = None
        else:
            if isinstance(held, Found):
                yield held
            held = item
    if isinstance(held, Found):
        yield held


class _Helper:
    """A process that walks over a range, and writes its stretches to a temporary file. It loads no Django."""

    def __init__(self, path: Path, start: int, stop: int, allowance: Allowance, spool: IO[bytes]) -> None:
        self._start = start
        self._spool = spool
        order = pickle.dumps((path, start, stop, allowance, os.getpid()))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, order.hex()],
            env=dict(os.environ) | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            stdin=subprocess.DEVNULL,
            stdout=spool,
            stderr=subprocess.DEVNULL,
        )

    def stretches(self, heartbeat: Callable[[], None]) -> Iterator[Stretch]:
        yield Stretch(self._start, self._start, [], Cost(0, 0))  # so that what lies before is read without waiting
        while self._process.poll() is None:
            heartbeat()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(0.005)
        if self._process.returncode:
            log.warning("A process that read part of a file ended with %d. Another reads on.", self._process.returncode)
        self._spool.seek(0)
        with suppress(EOFError, pickle.UnpicklingError):  # the last may be cut short
            while True:
                yield pickle.load(self._spool)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()


def main(arguments: list[str]) -> None:
    """Be a `_Helper`'s process."""
    gc.freeze()
    path, start, stop, allowance, parent = pickle.loads(bytes.fromhex(arguments[0]))
    with path.open("rb") as file, suppress(GrowthError):  # the parent finds out whether that counts
        for stretch in stretches_of(file, start, stop, allowance):
            if os.getppid() != parent:
                return
            pickle.dump(stretch, sys.stdout.buffer)
