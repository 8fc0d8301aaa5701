"""A file's size and its three checksums, from one pass over it."""

import hashlib
import json
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from typing import IO, NamedTuple

from crawler.files import append, read_lines

FILE_NAME = "checksums.jsonl"
BLOCK = 1 << 20

_BLOCKS_AHEAD = 4


class Checksums(NamedTuple):
    """A file's size, and its checksums in hex. SHA-256 is the proof; WASAPI's clients ask for the other two."""

    size: int
    md5: str
    sha1: str
    sha256: str


def checksums_of(file: IO[bytes], each_block: Callable[[bytes], object] = len) -> Checksums:
    """Return the checksums from the file's position on. To copy it in the same pass, give the target's `write`."""
    hashes = [hashlib.new(name, usedforsecurity=False) for name in Checksums._fields[1:]]
    size = 0
    while block := file.read(BLOCK):
        for each in hashes:
            each.update(block)
        each_block(block)
        size += len(block)
    return Checksums(size, *(each.hexdigest() for each in hashes))


def checksums_in_threads(file: IO[bytes], each_block: Callable[[bytes], object]) -> Checksums:
    """Like `checksums_of`, with a thread for each checksum."""
    hashes = [hashlib.new(name, usedforsecurity=False) for name in Checksums._fields[1:]]
    size = 0
    with ExitStack() as stack:
        threads = [stack.enter_context(ThreadPoolExecutor(1, each.name)) for each in hashes]
        waiting: deque[list[Future[None]]] = deque()
        while block := file.read(BLOCK):
            waiting.append([thread.submit(each.update, block) for thread, each in zip(threads, hashes, strict=True)])
            each_block(block)
            size += len(block)
            if len(waiting) > _BLOCKS_AHEAD:
                wait(waiting.popleft())
    return Checksums(size, *(each.hexdigest() for each in hashes))


def note_checksums(path: Path) -> None:
    """Record a file's checksums as it closes. Its capture may go on for a day more, and damage then must show."""
    with path.open("rb") as file:
        line = json.dumps({"name": path.name, **checksums_of(file)._asdict()})
    append(str(path.with_name(FILE_NAME)), f"{line}\n".encode())


def noted_checksums(folder: Path) -> dict[str, Checksums]:
    """Return the recorded checksums, by file name."""
    lines = (json.loads(line) for line in read_lines(folder / FILE_NAME) if line.count("{") == 1)  # not a torn one
    return {line.pop("name"): Checksums(**line) for line in lines}
