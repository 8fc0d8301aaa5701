"""Bringing a response's body from Django's threads to the event loop, a block at a time."""

import asyncio
import os
import threading
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO, Any

from django.conf import settings
from django.db import close_old_connections, connections
from django.http import FileResponse
from django.urls import get_urlconf, set_urlconf

from acquisition.worker import disk_space
from archive_site.web.precedence import Precedence, are_pages_in_demand
from core.web.streaming import PausableResponse

BLOCK = 256 * 1024
STEP_SECONDS = 0.02  # after which a block is sent as it is
READING_THREADS = 4
CROWDS_BYTES_PER_SECOND = 64 * 1024**2  # in each process, while pages are in demand
SPOOLING_THREADS = 4
MAX_SPOOLED_BYTES = 2 * 1024**3  # in each process
UNSPOOLED_SECONDS = 20  # for which a client may hold up a body that cannot be spooled


class Body:
    """A response's body, which one thread at a time may read. The response is closed after the last block."""

    def __init__(self, response: Any) -> None:
        self.is_pausable = not response.streaming or isinstance(response, PausableResponse | FileResponse)
        self.has_ended = False
        self._response = response
        self._urlconf = get_urlconf()
        if isinstance(response, FileResponse):
            response.block_size = BLOCK
        self._parts = iter(response)

    def read(self) -> bytes:
        """Return the next block. It can be empty before the end, if the body is slow to make."""
        set_urlconf(self._urlconf)
        parts = []
        size = 0
        deadline = time.monotonic() + STEP_SECONDS
        try:
            for part in self._parts:
                parts.append(part)
                size += len(part)
                if self._response.streaming and (size >= BLOCK or time.monotonic() > deadline):
                    break
            else:
                self.close()
        except BaseException:
            self.close()
            raise
        return b"".join(parts)

    def close(self) -> None:
        if not self.has_ended:
            self.has_ended = True
            self._response.close()
            # Here and not in the event loop: a generator that is dropped may close a cursor of this thread's.
            self._parts = iter(())
            self._response = None


class Bodies:
    """The threads that make the rest of each body, after its view has returned."""

    def __init__(self, precedence: Precedence) -> None:
        self._precedence = precedence
        self._readers = ThreadPoolExecutor(READING_THREADS, "body")
        self._spoolers = ThreadPoolExecutor(SPOOLING_THREADS, "spool")
        self._spools: set[_Spool] = set()
        self._wanted_blocks = 0
        self._next_block_at = 0.0

    async def as_taken(self, body: Body, left: threading.Event) -> AsyncIterator[bytes]:
        """Yield a pausable body, making each block only when it is asked for."""
        try:
            while not (body.has_ended or left.is_set()):
                yield await self._next_block(body)
        finally:
            if not body.has_ended:
                self._readers.submit(body.close)

    async def spooled(self, body: Body, left: threading.Event) -> AsyncIterator[bytes]:
        """Yield a body that is made without a pause, since it may hold a database cursor."""
        spool = _Spool()
        self._spools.add(spool)
        filling = asyncio.get_running_loop().run_in_executor(self._spoolers, self._fill, spool, body, left)
        try:
            while (block := await spool.take()) is not None and not left.is_set():
                yield block
        finally:
            spool.abandon()
            try:
                await filling
            finally:
                self._spools.discard(spool)
                spool.close()

    async def _next_block(self, body: Body) -> bytes:
        """Make a block. A crowd of fast clients takes turns, or it would use all the processors that pages need."""
        loop = asyncio.get_running_loop()
        self._wanted_blocks += 1
        try:
            if self._wanted_blocks > READING_THREADS and are_pages_in_demand():
                self._next_block_at = max(self._next_block_at, loop.time()) + BLOCK / CROWDS_BYTES_PER_SECOND
                await asyncio.sleep(self._next_block_at - loop.time())
            return await loop.run_in_executor(self._readers, self._read, body)
        finally:
            self._wanted_blocks -= 1

    def _read(self, body: Body) -> bytes:
        close_old_connections()
        with self._precedence.turn():
            return body.read()

    def _fill(self, spool: "_Spool", body: Body, left: threading.Event) -> None:
        try:
            while not (body.has_ended or left.is_set() or spool.is_abandoned):
                with self._precedence.turn():
                    block = body.read()
                if block:
                    spool.put(block, self._has_room())
        finally:
            spool.end()
            body.close()
            connections.close_all()

    def _has_room(self) -> bool:
        return sum(spool.size for spool in list(self._spools)) < MAX_SPOOLED_BYTES and disk_space.has_room()


class _Spool:
    """Blocks on their way from a thread to the event loop. One waits in memory, and the others in a file."""

    def __init__(self) -> None:
        self.size = 0
        self.is_abandoned = False
        self._loop = asyncio.get_running_loop()
        self._waiting: asyncio.Queue[bytes | range | None] = asyncio.Queue()
        self._place_in_memory = threading.Semaphore()
        self._file: IO[bytes] | None = None

    def put(self, block: bytes, has_room: bool) -> None:
        """Add a block. Without room on the disk, wait a while for the client, and then raise TimeoutError."""
        if not self._place_in_memory.acquire(blocking=False):
            if has_room and self._write(block):
                self._announce(range(self.size - len(block), self.size))
                return
            if not self._place_in_memory.acquire(timeout=UNSPOOLED_SECONDS):
                raise TimeoutError("A client has stalled, and the disk has no room for its download.")
        self._announce(block)

    def end(self) -> None:
        self._announce(None)

    async def take(self) -> bytes | None:
        """Return the next block, or None at the end."""
        block = await self._waiting.get()
        if isinstance(block, range):
            assert self._file
            return await asyncio.to_thread(os.pread, self._file.fileno(), len(block), block.start)
        self._place_in_memory.release()
        return block

    def abandon(self) -> None:
        self.is_abandoned = True
        self._place_in_memory.release()

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _announce(self, block: bytes | range | None) -> None:
        self._loop.call_soon_threadsafe(self._waiting.put_nowait, block)

    def _write(self, block: bytes) -> bool:
        with suppress(OSError):
            # In the data folder, since /tmp is often held in memory.
            self._file = self._file or TemporaryFile(dir=settings.DATA_DIR, buffering=0)  # noqa: SIM115
            if os.pwrite(self._file.fileno(), block, self.size) == len(block):
                self.size += len(block)
                return True
        return False
