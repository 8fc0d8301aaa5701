"""However a file is read, quickly or carefully, in one process or in several, the results are the same."""

import base64
import gzip
import hashlib
import io
import random
import subprocess
import sys
from copy import copy
from itertools import pairwise

import pytest

from crawler.warc import limits, scanner
from crawler.warc.limits import Allowance, GrowthError
from crawler.warc.reader import Damage, Found
from crawler.warc.scanner import joined, read_on_cores, read_records, stretches_of
from crawler.warc.whole_records import WholeRecords
from tests.support.warcs import chunked, digest, record, request, response, revisit, warc

ODD_LINES = [
    *("", "", "", "Content-Type: a/second\r\n", "X-Empty:\r\n", "X-Name: é\r\n", "X-Folded: a\r\n b\r\n"),
    *(
        "No colon\r\n",
        "X-Bare: a\nLocation: /bare\r\n",
        "X-Return: a\rLocation: b\r\r\n",
        "Location : /spaced\r\n",
        "LOCATION:\t/loud \r\n",
        " \r\n",
    ),
]


def any_record(rng):
    url = f"http://a.example/{rng.randrange(3)}"
    body = rng.choice([b"", b"<p>Text" * 9, rng.randbytes(200), response(url), warc(response(url), response(url))])
    return rng.choice(
        [
            response(url, body),
            response(url, body, status=rng.choice(["302 Found", "200", " 404  No", "x"]), more=rng.choice(ODD_LINES)),
            response(url, body, more="X-Name: é\r\n").replace("é".encode(), b"\xe9\xe9"),
            response(rng.choice([f"<{url}>", url + " x", url.upper(), "dns:a.example", f"urn:text:{url}", ""]), body),
            response(url, chunked(body, 50), more="Transfer-Encoding: chunked\r\n"),
            response(url, body).replace(b"WARC-Date", rng.choice(ODD_LINES).encode() + b"warc-date", 1),
            record("response", url, b"HTTP/1.1 200 OK\r\n\r\n" + body, Block_Digest=rng.choice([digest(body), "?"])),
            record(rng.choice(["resource", "metadata", "warcinfo", "revisit"]), url, body, Payload_Digest=digest(body)),
            record("request", url, b"POST / HTTP/1.1\r\nContent-Type: text/plain\r\n\r\n" + body),
            request(url, "http://b.example/"),
            revisit(url, body),
        ]
    )


def spoilt(rng, content):
    """Now and then with bytes lost, added or repeated."""
    if rng.random() > 0.07:
        return content
    place = rng.randrange(3, len(content))
    middle = content[:place] + rng.randbytes(rng.randrange(3)) + content[place + rng.randrange(3) :]
    return rng.choice([middle, content[:place], content[:-2], content + b"\r\n", content + content[-8:]])


def any_file(seed, count=12):
    rng = random.Random(seed)
    records = [spoilt(rng, any_record(rng)) for _ in range(count)]
    if seed % 3 == 0:
        return b"".join(records)
    records.insert(rng.randrange(count), rng.choice([b"", records[0] + records[1], records[0], records[0]]))
    return b"".join(spoilt(rng, warc(each, level=rng.choice([0, 6]))) for each in records)


def outcome(items):
    found = []
    try:
        found.extend(items)
    except GrowthError as error:
        found.append(type(error))
    return found


def test_the_quick_reader_gives_what_warcio_gives(monkeypatch):
    files = [any_file(seed) for seed in range(200)]
    quick = [list(read_records(io.BytesIO(content))) for content in files]
    monkeypatch.setattr(WholeRecords, "at", lambda *_: None)
    for seed, content in enumerate(files):
        assert list(read_records(io.BytesIO(content))) == quick[seed], seed
    causes = {item.cause for items in quick for item in items if isinstance(item, Damage)}
    assert causes >= {"unreadable", "cut-short", "wrong-length", "no-response", "wrong-digest"}


@pytest.mark.parametrize("pack", [warc, bytes], ids=["gzipped", "plain"])
def test_ordinary_records_are_read_quickly(pack):
    first = pack(response("http://a.example/", gzip.compress(b"Packed by its server", mtime=0)))
    content = first + pack(request("<http://a.example/>", "http://b.example/"))
    whole = WholeRecords(io.BytesIO(content), len(content), Allowance(0), zipped=pack is warc)
    assert [whole.at(offset)[2] for offset in (0, len(first))] == [len(first), len(content)]


def test_any_division_into_ranges_gives_the_same_records_damage_and_refusal(monkeypatch):
    monkeypatch.setattr(scanner, "STRETCH_LINES", 30)
    monkeypatch.setattr(limits, "FEW_LINES", 300)
    refused = 0
    for seed in range(120):
        content = any_file(seed)
        alone = Allowance(0)
        shared = copy(alone)
        stretches = []
        for start, stop in pairwise([*sorted(random.Random(seed).sample(range(len(content)), 4)), len(content)]):
            walked = outcome(stretches_of(io.BytesIO(content), start, stop, copy(shared)))
            stretches += [each for each in walked if isinstance(each, scanner.Stretch)]
        expected = outcome(joined(io.BytesIO(content), alone, []))
        assert outcome(joined(io.BytesIO(content), shared, stretches)) == expected, seed
        assert shared.cost_since(alone) == (0, 0)
        refused += expected[-1] is limits.TooManyLinesError
    assert 10 < refused < 110


@pytest.fixture
def large_file(tmp_path, monkeypatch):
    monkeypatch.setattr(scanner, "START_BYTES", 1000)
    path = tmp_path / "a.warc.gz"
    rng = random.Random(1)
    path.write_bytes(b"".join(spoilt(rng, warc(response(f"http://a.example/{n}"))) for n in range(300)))
    return path


def test_other_processes_read_most_of_a_file(large_file, monkeypatch):
    expected = list(read_records(io.BytesIO(large_file.read_bytes())))
    steps = []
    step = scanner.Walker.step
    monkeypatch.setattr(scanner.Walker, "step", lambda self, start: steps.append(start) or step(self, start))
    assert list(read_on_cores(large_file, 3, None, lambda: None)) == expected
    assert 50 < len(steps) < 150
    assert list(large_file.parent.iterdir()) == [large_file]


def test_the_share_of_a_process_that_dies_is_read_all_the_same(large_file, monkeypatch):
    monkeypatch.setattr(scanner, "_PROGRAM", "import sys; sys.stdout.buffer.write(b'\\x80\\x04\\x95\\x09'); exit(9)")
    expected = list(read_records(io.BytesIO(large_file.read_bytes())))
    assert list(read_on_cores(large_file, 2, None, lambda: None)) == expected


def test_the_processes_load_no_django():
    subprocess.run(
        [sys.executable, "-c", "import sys, crawler.warc.scanner; exit('django' in sys.modules)"], check=True
    )


SPELLINGS = {
    "sha1 in small letters": lambda body: digest(body).lower(),
    "sha1 in hex": lambda body: "SHA-1:" + hashlib.sha1(body).hexdigest(),
    "md5 in hex": lambda body: "md5:" + hashlib.md5(body).hexdigest(),
    "sha256 in base 32": lambda body: "sha256:" + base64.b32encode(hashlib.sha256(body).digest()).decode().strip("="),
    "sha256 in base 64": lambda body: "sha256:" + base64.b64encode(hashlib.sha256(body).digest()).decode(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("size", [10, 1_100_000], ids=["short", "long"])
def test_a_digest_is_checked_in_any_spelling(spelling, size):
    def kinds(stated):
        content = record("resource", "http://a.example/", bytes(size), Payload_Digest=SPELLINGS[spelling](stated))
        return [type(item) for item in read_records(io.BytesIO(content))]

    assert (kinds(bytes(size)), kinds(b"other")) == ([Found], [Damage, Found])
