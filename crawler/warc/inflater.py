"""Unpacking deflate data with the system's zlib, which can stop between two blocks and start there again.

Python's own module offers neither.
"""

import ctypes
import ctypes.util
from collections.abc import Iterable
from functools import cache

from crawler.warc.reader import DamagedRecordError

WINDOW = 32768  # how far back deflate data can refer

_GZIP = 31
_RAW = -15
_Z_BLOCK = 5
_Z_STREAM_END = 1
_Z_BUF_ERROR = -5
_IN_LAST_BLOCK = 64
_BETWEEN_BLOCKS = 128


class _Stream(ctypes.Structure):
    """zlib's z_stream."""

    _fields_ = (
        ("next_in", ctypes.c_void_p),
        ("avail_in", ctypes.c_uint),
        ("total_in", ctypes.c_ulong),
        ("next_out", ctypes.c_void_p),
        ("avail_out", ctypes.c_uint),
        ("total_out", ctypes.c_ulong),
        ("msg", ctypes.c_void_p),
        ("state", ctypes.c_void_p),
        ("zalloc", ctypes.c_void_p),
        ("zfree", ctypes.c_void_p),
        ("opaque", ctypes.c_void_p),
        ("data_type", ctypes.c_int),
        ("adler", ctypes.c_ulong),
        ("reserved", ctypes.c_ulong),
    )


@cache
def _zlib() -> ctypes.CDLL:
    """Return the library, or raise OSError."""
    library = ctypes.CDLL(ctypes.util.find_library("z") or "libz.so.1")
    library.zlibVersion.restype = ctypes.c_char_p
    return library


class Inflater:
    """Unpacks a gzip member from its start or, given a window, from the start of one of its blocks. Close it.

    That block begins `bit` bits into the first byte of the input.
    """

    def __init__(self, blocks: Iterable[bytes], window: bytes | None = None, bit: int = 0) -> None:
        self.has_ended = False
        self._blocks = iter(blocks)
        self._input = next(self._blocks, b"")
        self._used = 0  # of `_input`
        self._dropped = 0  # bytes that came before `_input`
        self._output = ctypes.create_string_buffer(2 * WINDOW)
        self._stream = _Stream()
        self._own = ctypes.byref(self._stream)
        kind = _GZIP if window is None else _RAW
        if _zlib().inflateInit2_(self._own, kind, _zlib().zlibVersion(), ctypes.sizeof(_Stream)):
            raise MemoryError
        if window:
            _zlib().inflateSetDictionary(self._own, window, len(window))
        if bit:
            _zlib().inflatePrime(self._own, 8 - bit, self._input[0] >> bit)
            self._used = 1

    def close(self) -> None:
        _zlib().inflateEnd(self._own)

    def read(self, *, to_block_end: bool = False) -> bytes:
        """Return the next plain bytes, which may be none. Raises DamagedRecordError if the data is cut or wrong."""
        self._take_in(1)
        stream = self._stream
        stream.next_in = (ctypes.cast(ctypes.c_char_p(self._input), ctypes.c_void_p).value or 0) + self._used
        stream.avail_in = len(self._input) - self._used
        stream.next_out = ctypes.addressof(self._output)
        stream.avail_out = len(self._output)
        result = _zlib().inflate(self._own, _Z_BLOCK if to_block_end else 0)
        # zlib reports a lack of progress if it reaches a block's end with the bits that it held already.
        if result not in (0, _Z_STREAM_END) and not (result == _Z_BUF_ERROR and stream.data_type & _BETWEEN_BLOCKS):
            raise DamagedRecordError
        self.has_ended = result == _Z_STREAM_END
        self._used = len(self._input) - stream.avail_in
        return ctypes.string_at(self._output, len(self._output) - stream.avail_out)

    @property
    def is_between_blocks(self) -> bool:
        return self._stream.data_type & (_BETWEEN_BLOCKS | _IN_LAST_BLOCK) == _BETWEEN_BLOCKS

    @property
    def bits_read(self) -> int:
        """Between two blocks, return where the next begins."""
        return (self._dropped + self._used) * 8 - self._stream.data_type % 8

    def needed_window(self) -> bytes:
        """Between two blocks, return the window that is needed to go on, with zeros for the bytes that nothing uses.

        A film repeats next to nothing, so its window then packs into a few bytes.
        """
        import numpy  # slow to load, and readers do without

        self._take_in(2 * WINDOW)
        start, bit = divmod(self.bits_read - self._dropped * 8, 8)
        ahead = self._input[start : start + 2 * WINDOW]
        if len(_first_window(ahead, b"", bit)) == WINDOW:
            return b""
        window = ctypes.create_string_buffer(WINDOW)
        size = ctypes.c_uint()
        _zlib().inflateGetDictionary(self._own, window, ctypes.byref(size))
        real = numpy.frombuffer(window.raw[: size.value], numpy.uint8)
        # With windows whose bytes spell their own places, the output shows which places it copied.
        places = numpy.arange(size.value)
        spellings = (places % 256, places // 256, places // 256 + 128)
        low, high, marked = (
            numpy.frombuffer(_first_window(ahead, spelling.astype(numpy.uint8).tobytes(), bit), numpy.uint8)
            for spelling in spellings
        )
        if len(low) < WINDOW:
            return real.tobytes()
        used = (high.astype(int) * 256 + low)[high != marked]
        sparse = numpy.zeros_like(real)
        sparse[used] = real[used]
        return sparse.tobytes()

    def _take_in(self, wanted: int) -> None:
        """Have so many unread bytes at hand, if there are. The last byte read stays, as it may have unread bits."""
        while len(self._input) - self._used < wanted and (block := next(self._blocks, b"")):
            dropped = max(self._used - 1, 0)
            self._input = self._input[dropped:] + block
            self._dropped += dropped
            self._used -= dropped


def _first_window(packed: bytes, window: bytes, bit: int) -> bytes:
    """Return the first plain bytes, as far as any can refer to the window. Fewer, if they cannot all be made."""
    inflater = Inflater([packed], window, bit)
    try:
        return inflater.read()[:WINDOW]
    except DamagedRecordError:
        return b""
    finally:
        inflater.close()
