"""A payload that is read from any of its points is the same as the payload read from its start."""

import io
import random
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.warc import seeking
from crawler.warc.reader import DamagedRecordError
from crawler.warc.seeking import SPAN, first_span, map_record, payload_from
from tests.support.warcs import chunked, record, response

URL = "http://old.example/film.mp4"


def content_of(rng, size):
    """Stretches of noise, of zeros, of few letters and of what came before, as in a film's container."""
    content = bytearray(b"start")
    while len(content) < size:
        length = rng.choice([5, 300, 20_000, 150_000])
        noise = rng.randbytes(length)
        earlier = content[-rng.randrange(1, 32_000) :][:length]
        content += rng.choice([noise, noise, bytes(length), noise.translate(b"abcdefgh" * 32), earlier])
    return bytes(content[:size])


def packed(plain, level, memory=8, flush_every=None):
    packer = zlib.compressobj(level, zlib.DEFLATED, 31, memory)
    step = flush_every or len(plain)
    flush = zlib.Z_PARTIAL_FLUSH if flush_every else zlib.Z_NO_FLUSH
    pieces = [packer.compress(plain[at : at + step]) + packer.flush(flush) for at in range(0, len(plain), step)]
    return b"".join(pieces) + packer.flush()


def mapped(stored, size):
    return map_record(io.BytesIO(stored + b"the next record"), len(stored), size)


def read_from(point, stored, size):
    spans = (stored[at : at + SPAN] for at in range(first_span(point) * SPAN, len(stored), SPAN))
    return b"".join(payload_from(point, spans, size))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    level=st.sampled_from([None, 0, 1, 6]),
    memory=st.sampled_from([1, 8]),
    flush_every=st.sampled_from([None, 4096, 65536]),
    chunk=st.sampled_from([None, 997, 65536, 10**7]),
)
def test_every_point_gives_the_rest_of_the_payload(seed, level, memory, flush_every, chunk):
    content = content_of(random.Random(seed), 1_100_000)
    plain = response(URL, content)
    if chunk:
        plain = response(URL, chunked(content, chunk), more="Transfer-Encoding: chunked\r\n")
    stored = plain if level is None else packed(plain, level, memory, flush_every)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(seeking, "BYTES_PER_WINDOW_BYTE", 0)
        _checksums, points = mapped(stored, len(content))
    assert points[0].position == 0 and len(points) > 1
    for point in points:
        assert read_from(point, stored, len(content)) == content[point.position :]


@pytest.mark.parametrize(
    "as_record",
    [
        lambda content: record("resource", URL, content),
        lambda content: response(URL, content, more="Transfer-Encoding: chunked\r\n"),
        lambda content: response(URL, chunked(content + b"lost", 10**7)[:-11], more="Transfer-Encoding: chunked\r\n"),
        lambda content: (
            b"%s 192.0.2.1 20021105120000 video/mp4 %d\nHTTP/1.1 200 OK\r\n\r\n%s\n"
            % (URL.encode(), len(content) + 19, content)
        ),
    ],
    ids=["resource", "not chunked after all", "cut inside a chunk", "ARC"],
)
def test_other_kinds_of_record(as_record):
    content = random.Random(1).randbytes(600_000)
    stored = packed(as_record(content), 6)
    last = mapped(stored, len(content))[1][-1]
    assert last.position and read_from(last, stored, len(content)) == content[last.position :]


def test_a_films_windows_are_small():
    content = random.Random(1).randbytes(2_000_000).translate(bytes(range(200)) + bytes(range(56)))
    points = mapped(packed(response(URL, content), 6), len(content))[1]
    assert len(points) > 5 and max(len(point.window) for point in points) < 1500


@pytest.mark.parametrize("damage", [lambda stored: stored[:-3], lambda stored: stored[:9999] + b"!" + stored[10000:]])
def test_a_damaged_record_gets_no_map(damage):
    content = random.Random(1).randbytes(600_000)
    with pytest.raises(DamagedRecordError):
        mapped(damage(packed(response(URL, content), 0)), len(content))
