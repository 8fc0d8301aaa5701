"""A file that is cut anywhere inside a record never imports as if it were whole."""

import gzip
from itertools import accumulate

import pytest
from django.db import transaction

from acquisition.models import Resource
from tests.support.warcs import imported, record, response

URLS = ["http://a.example/", "http://a.example/b"]
WARC = [response(URLS[0], b"one"), record("metadata", URLS[0], b"x"), response(URLS[1], b"two")]


def arc_record(url, block):
    return f"{url} 192.0.2.1 20021105120000 text/html {len(block)}\n".encode() + block + b"\n"


ARC = [
    arc_record("filedesc://a.arc", b"1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n"),
    *(arc_record(url, b"HTTP/1.0 200 OK\r\n\r\nword") for url in URLS),
]


def packed(records):
    return [gzip.compress(each, mtime=0) for each in records]


FILES = {
    "a.warc.gz": packed(WARC),
    "a.warc": WARC,
    "a.arc.gz": packed(ARC),
    "a.arc": ARC,
    "one-stream.warc.gz": packed([b"".join(WARC)]),
}


def outcome_of(collection, content, name):
    """The import's problems and URLs. It is then undone."""
    with transaction.atomic():
        problems = imported(collection, content, name).problems
        urls = set(Resource.objects.values_list("url", flat=True))
        transaction.set_rollback(True)
    return problems, urls


@pytest.mark.parametrize("step", [7, pytest.param(1, marks=pytest.mark.long)])
@pytest.mark.parametrize("name", FILES)
def test_every_cut_inside_a_record_is_reported_and_the_records_before_it_are_kept(collection, name, step):
    pieces = FILES[name]
    content = b"".join(pieces)
    ends = list(accumulate(map(len, pieces)))
    assert outcome_of(collection, content, name) == ([], set(URLS))
    unreported = []
    for cut in sorted({*range(1, len(content), step), *range(len(content) - 12, len(content))}):
        if cut not in ends:
            problems, urls = outcome_of(collection, content[:cut], name)
            if not problems:
                unreported.append(cut)
            if len(ends) > 1 and cut > ends[1]:
                assert URLS[0] in urls
    assert unreported == []


@pytest.mark.parametrize("name", ["a.warc.gz", "a.warc"])
def test_blank_padding_after_the_last_record_is_no_cut(collection, name):
    padding = gzip.compress(b"") if name.endswith(".gz") else b"\r\n"
    assert outcome_of(collection, b"".join(FILES[name]) + padding, name) == ([], set(URLS))
