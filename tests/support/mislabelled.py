"""Bodies that are not what their headers say, as servers and other tools leave them."""

import gzip
import io
import zlib

import brotlicffi
from PIL import Image

from tests.support.warcs import chunked


def raw_deflate(body):
    return zlib.compress(body, wbits=-15)


def zstd(body):
    """A frame with one block that is stored as it is."""
    return b"\x28\xb5\x2f\xfd\xa0" + len(body).to_bytes(4, "little") + (len(body) * 8 + 1).to_bytes(3, "little") + body


def png(width):
    Image.new("L", (width, 1)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


# By name: the Content-Encoding that is stated, and what was really done.
CODINGS = {
    **{f"plain-as-{name}": (name, bytes) for name in ("gzip", "br", "deflate", "zstd", "utf-8")},
    "gzip-unlabelled": ("", gzip.compress),
    "gzip-as-identity": ("identity", gzip.compress),
    "gzip-twice": ("gzip", lambda body: gzip.compress(gzip.compress(body))),
    "gzip-once-said-twice": ("gzip, gzip", gzip.compress),
    "gzip-as-br": ("br", gzip.compress),
    "gzip-as-deflate": ("Deflate", gzip.compress),
    "gzip-wrong-checksum": ("x-gzip", lambda body: gzip.compress(body)[:-8] + bytes(8)),
    "gzip-without-end": ("gzip", lambda body: gzip.compress(body)[:-8]),
    "gzip-then-rubbish": ("gzip", lambda body: gzip.compress(body) + b"<!-- 0.2 s -->"),
    "br": ("br", brotlicffi.compress),
    "br-as-gzip": ("gzip", brotlicffi.compress),
    "br-then-gzip": ("br, gzip", lambda body: gzip.compress(brotlicffi.compress(body))),
    "zlib-as-gzip": ("gzip", zlib.compress),
    "raw-deflate": ("deflate", raw_deflate),
    "zstd-as-gzip": ("gzip", zstd),
    "chunks-unlabelled": ("", lambda body: chunked(body, 23)),
    "gzip-in-unlabelled-chunks": ("gzip", lambda body: chunked(gzip.compress(body), 23)),
}
