"""Small archives that unpack to a great deal."""

import io
import zipfile

import pytest

from acquisition.models import Resource, WarcFile
from crawler.warc import limits
from crawler.warc.reader import Records, payload_of
from tests.support.small_files import (
    CHUNKED,
    GROWN,
    LONG_HEADS,
    MB,
    TOO_MANY_FILES,
    TOO_MANY_LINES,
    URL,
    record_of,
    zeros,
    zipped,
)
from tests.support.warcs import imported, record, response, warc


@pytest.fixture
def lower_limits(monkeypatch):
    monkeypatch.setattr(limits, "SMALL_BYTES", 8 * MB)
    monkeypatch.setattr(limits, "FEW_LINES", 60_000)


@pytest.mark.parametrize("form", LONG_HEADS)
def test_a_record_with_endless_headers_is_left_out(collection, form):
    source = imported(collection, LONG_HEADS[form](2 * MB) + warc(response(URL + "next")))
    assert "over 1 MB or 100,000 lines of headers" in source.problems[0]
    assert [row.url for row in Resource.objects.all()] == [URL + "next"]


@pytest.mark.parametrize("form", GROWN)
def test_a_file_that_grows_too_much_is_refused(collection, lower_limits, form):
    source = imported(collection, GROWN[form](10 * MB))
    assert (source.state, source.problems[-1]) == ("failed", "It unpacks to more than 200 times its size.")
    assert not WarcFile.objects.exists()


@pytest.mark.parametrize("form", TOO_MANY_LINES)
def test_a_file_of_too_many_lines_is_refused(collection, lower_limits, form):
    source = imported(collection, TOO_MANY_LINES[form](2 * MB))
    assert source.state == "failed" and "far more lines of headers" in source.problems[-1]


@pytest.mark.parametrize("form", TOO_MANY_FILES)
def test_a_package_of_too_many_files_is_refused(collection, settings, form):
    source = imported(collection, TOO_MANY_FILES[form]())
    assert source.state == "failed" and "more" in source.problems[-1] and "package" in source.problems[-1]
    assert not list(settings.CAPTURES_DIR.glob("imports/*"))


def test_a_package_that_would_be_unpacked_in_memory_is_refused(collection):
    source = imported(collection, zipped({"a.warc": response(URL)}, zipfile.ZIP_BZIP2))
    assert source.state == "failed" and "unusual way" in source.problems[-1]


def test_a_file_that_packs_very_well_is_imported(collection):
    policy = f"Content-Security-Policy: {'a.example ' * 20_000}\r\n"
    source = imported(collection, zeros(30 * MB) + warc(response(URL + "next", more=policy)))
    assert (source.state, source.problems) == ("finished", [])
    assert Resource.objects.get(url=URL).size == 30 * MB


def test_a_copy_of_one_gzip_stream_is_not_counted_twice(collection, lower_limits):
    source = imported(collection, warc(response(URL, bytes(6 * MB)) + response(URL + "next")))
    assert (source.state, source.record_count) == ("finished", 2)


def test_long_chunks_are_read_a_block_at_a_time():
    chunks = [b"a" * 5, b"b" * 1_100_000, b"c" * 2**20, b"d"]
    body = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in [*chunks, b""])
    assert payload_of(next(Records(io.BytesIO(record("response", URL, CHUNKED + body))))).read() == b"".join(chunks)
    long = next(Records(io.BytesIO(record_of(CHUNKED + b"%x\r\n" % (5 * MB), b"\0", 5 * MB))))
    assert payload_of(long).read(10) == bytes(10) and long.raw_stream.limit > 4 * MB
