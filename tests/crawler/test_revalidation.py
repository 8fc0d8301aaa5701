"""Conditional requests on a repeat capture."""

import gzip
from datetime import timedelta
from email.utils import formatdate
from itertools import count

import pytest

from crawler.capture import revalidation
from crawler.cli import _originals
from crawler.earlier import earlier_in
from crawler.http.validators import is_file, validators_of
from crawler.index import read_index
from crawler.outcome import read_outcome
from crawler.reports import read_hosts
from tests.crawler.browsing import browsers, notes, texts  # noqa: F401
from tests.crawler.support import assert_sound, crawl_command, engine_for, records
from tests.support.static_files import LONG_AGO, File, pdf_linking_to, without_spot_checks
from tests.testweb.casebook import page

LATER = "Wed, 06 Nov 2002 12:00:00 GMT"
GZIPPED = {"Content-Encoding": "gzip"}


@pytest.fixture
def crawl(tmp_path, monkeypatch):
    """`crawl(server)` captures it with all that came before, and returns the folder."""
    without_spot_checks(monkeypatch)
    numbers = count()

    def run(server, **settings):
        folders = sorted(tmp_path.iterdir())
        folder = tmp_path / f"{next(numbers):02d}"
        options = {"originals": _originals(folders), "earlier": earlier_in(folders)}
        engine_for(server.url(), folder, options=options, **settings).run()
        assert_sound(folder)
        return folder

    return run


def showing(**files):
    return {"/": page("".join(f"<img src={name}>" for name in files)), **{f"/{k}": v for k, v in files.items()}}


def payloads(folder):
    return [record.payload for record in records(folder) if record.rec_type == "response"]


def record_for(folder, url, kind):
    return next(r for r in records(folder) if (r.rec_type, r.rec_headers["WARC-Target-URI"]) == (kind, url))


@pytest.mark.parametrize(
    ("validators", "condition"),
    [
        ({}, "if-none-match"),
        ({"modified": LONG_AGO}, "if-none-match"),
        ({"etag": "", "modified": LONG_AGO}, "if-modified-since"),
        ({"etag": 'W/"1"', "modified": LONG_AGO}, "if-modified-since"),
    ],
)
def test_an_unchanged_file_becomes_a_revisit_and_a_changed_one_is_fetched(web, crawl, validators, condition):
    file = File(b"GIF 1", **validators)
    server = web(showing(a=file))
    url = server.url("/a")
    first, second, third = crawl(server), crawl(server), crawl(server)
    assert file.answers == ["GET 200", "HEAD 200", "GET 304", "HEAD 200", "GET 304"]
    assert [name for name in server.log[-1].headers if name.startswith("if-")] == [condition]
    original = record_for(first, url, "response").rec_headers
    for folder in (second, third):
        fields = record_for(folder, url, "revisit").rec_headers
        assert fields["WARC-Profile"] == "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
        assert (fields["Content-Length"], fields["WARC-Refers-To-Target-URI"]) == ("0", url)
        assert fields["WARC-Refers-To"] == original["WARC-Record-ID"]
        assert fields["WARC-Refers-To-Date"] == original["WARC-Date"]
        assert fields["WARC-Payload-Digest"] == original["WARC-Payload-Digest"]
        assert b"responseHeader: HTTP/1.1 304 Not Modified" in record_for(folder, url, "metadata").payload
        (entry,) = (each for each in read_index(folder) if each.url == url)
        assert (entry.status, entry.mime, entry.size, entry.revisit) == (200, "image/gif", 5, True)
        assert "duplicate:not-modified" in notes(folder)["a"] and not next(read_hosts(folder)).novel_urls
    file.body = b"GIF 2"
    file.modified = file.modified and LATER
    fourth = crawl(server)
    assert b"GIF 2" in payloads(fourth) and not read_outcome(fourth)[0].unreliable


def test_the_links_of_an_unchanged_drawing_and_pdf_are_followed(web, crawl):
    drawing = File(gzip.compress(b'<svg><image href="b.gif"/></svg>'), "image/svg+xml", headers=GZIPPED)
    server = web({"/": page("<object data=a.svg></object><a href=a.pdf>Minutes</a>"), "/a.svg": drawing})
    paper = File(pdf_linking_to(server.url("/news")), "application/pdf")
    server.pages.update({"/a.pdf": paper, "/b.gif": File(b"GIF 1"), "/news": page("Old")})
    crawl(server)
    server.pages.update({"/b.gif": File(b"GIF 2"), "/news": page("New")})
    second = crawl(server)
    assert drawing.answers[-1] == paper.answers[-1] == "GET 304"
    assert sorted(payloads(second)) == [b"GIF 2", server.pages["/news"].body]


@pytest.mark.parametrize(
    ("mime", "body"),
    [
        *(("text/html", b"Old"), ("application/xhtml+xml", b"Old"), ("application/rss+xml", b"Old")),
        *(("application/json", b"1"), ("text/plain", b"Old"), ("text/csv", b"Old"), ("audio/mpegurl", b"Old")),
        *(("application/octet-stream", b"<html>Old"), ("video/mp2t", b"#EXTM3U"), ("", b"Old")),
        *(("text/css", b"p {}"), ("text/javascript", b"old()"), ("application/x-javascript", b"old()")),
        *(("application/wasm", b"\0asm"), ("application/octet-stream", b"old()")),
        ("application/gzip", gzip.compress(b"<urlset/>", mtime=0)),
    ],
)
def test_a_page_or_other_document_is_always_fetched(web, crawl, mime, body):
    file = File(body, mime, etag='"1"', always_unchanged=True)
    server = web(showing(a=file))
    crawl(server)
    file.body += b" "
    assert file.body in payloads(crawl(server)) and file.answers == ["GET 200"] * 2


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"etag": 'W/"1"'},
        {"etag": "unquoted"},
        {"last-modified": "yesterday"},
        {"last-modified": LONG_AGO, "date": LONG_AGO},
        {"last-modified": LONG_AGO, "date": "Tue, 05 Nov 2002 12:00:01 GMT"},
        {"last-modified": LATER, "date": LONG_AGO},
        {"last-modified": formatdate(2_000_000_000, usegmt=True)},
        {"last-modified": "Tue, 01 Jan 1980 00:00:01 GMT"},
        {"last-modified": "Thu, 01 Jan 1970 00:00:01 GMT", "etag": '"1-ff"'},
        {"last-modified": LONG_AGO, "vary": "Accept-Encoding, Cookie"},
        {"etag": '"1"', "vary": "*"},
        {"etag": '"1"', "cache-control": "private, no-store"},
    ],
)
def test_validators_that_prove_nothing(headers):
    assert validators_of(headers, 2_000_000_000, 255) is None


@pytest.mark.parametrize(
    ("mime", "start"),
    [
        *(("image/svg+xml", b"<svg"), ("application/postscript", b"%!PS"), ("application/octet-stream", b"%PDF-")),
        ("application/vnd.openxmlformats-officedocument.wordprocessingml.document", b"PK"),
    ],
)
def test_files_that_look_like_documents(mime, start):
    assert is_file(mime, start)


@pytest.mark.parametrize("knows_head", [True, False])
@pytest.mark.parametrize("validators", [{}, {"etag": "", "modified": LONG_AGO}])
def test_a_host_that_always_says_304_is_found_out_and_stays_distrusted(web, crawl, validators, knows_head):
    lying = {"always_unchanged": True, "repeats_validators": False, "knows_head": knows_head, **validators}
    files = {name: File(name.encode(), **lying) for name in "ab"}
    server = web(showing(**files))
    crawl(server)
    files["b"].body = b"new"
    second = crawl(server)
    assert b"new" in payloads(second) and "validator-wrong" in notes(second)["a"]
    server.log.clear()
    assert read_outcome(crawl(server))[0].unreliable == [f"127.0.0.1:{server.port}"]
    assert not any(name.startswith("if-") for request in server.log for name in request.headers)


def test_a_304_that_describes_another_file_is_not_believed(web, crawl):
    file = File(b"GIF 1", etag='W/"1"', modified=LONG_AGO)
    server = web(showing(a=File(b"GIF", etag="", modified=LONG_AGO), b=file))
    crawl(server)
    file.body, file.etag = b"GIF 2", 'W/"2"'
    assert b"GIF 2" in payloads(crawl(server))
    assert file.answers == ["GET 200", "GET 304", "GET 200"]


def test_a_page_that_changes_under_its_date_ends_trust_in_dates_alone(web, crawl):
    front = File(b"<img src=b><img src=a>", "text/html", etag="", modified=LONG_AGO)
    dated, tagged = File(b"GIF 1", etag="", modified=LONG_AGO), File(b"GIF")
    server = web({"/": front, "/a": dated, "/b": tagged})
    crawl(server)
    front.body += b"News"
    crawl(server)
    assert dated.answers == ["GET 200"] * 2 and tagged.answers[-1] == "GET 304"


def test_a_file_replaced_under_its_validator_is_found_in_time(web, crawl, monkeypatch):
    monkeypatch.setattr(revalidation, "MAX_REVISITS", 3)
    monkeypatch.setattr(revalidation, "PATIENT_REVISITS", 2)
    file = File(b"GIF 1", etag='"1"')
    server = web(showing(a=file))
    crawl(server)
    file.body = b"GIF 2"
    assert [b"GIF 2" in payloads(crawl(server)) for _ in range(3)] == [False, False, True]


def test_a_host_that_gives_every_file_one_etag_is_found_out_at_the_first_change(web, crawl):
    files = {"a": File(b"GIF", etag='"1"'), "b": File(b"GIF 1", etag='"1"'), "c": File(b"GIF 22", etag='"1"')}
    server = web(showing(**files))
    crawl(server)
    crawl(server)
    assert [file.answers[-1] for file in files.values()] == ["GET 304"] * 3
    files["c"].body = b"GIF 333"
    third = crawl(server)
    assert b"GIF 333" in payloads(third) and read_outcome(third)[0].unreliable


def test_a_file_is_fetched_whole_after_half_a_year(web, crawl, monkeypatch):
    file = File(b"GIF")
    server = web(showing(a=file))
    crawl(server)
    monkeypatch.setattr(revalidation, "MAX_AGE", timedelta(0))
    assert "duplicate:digest" in notes(crawl(server))["a"]


def test_what_was_taken_on_a_hosts_word_is_fetched_again_when_it_is_caught_out(web, crawl):
    picture, news = File(b"GIF 1", etag='"1"'), File(b"Old", "text/html", etag='"1"')
    server = web({"/": page("<img src=a><a href=news>News</a>"), "/a": picture, "/news": news})
    crawl(server)
    picture.body, news.body = b"GIF 2", b"New"
    assert b"GIF 2" in payloads(crawl(server))
    assert picture.answers[-2:] == ["GET 304", "GET 200"]


def test_what_was_taken_on_a_hosts_word_before_a_pause_is_fetched_again_too(web, crawl, tmp_path):
    picture, news = File(b"GIF 1", etag='"1"'), File(b"Old", "text/html", etag='"2"')
    server = web({"/": page("<img src=a><a href=on>On</a>"), "/a": picture, "/news": news})
    onward = server.pages["/on"] = page("<a href=news>News</a>")
    first = crawl(server)
    picture.body, news.body = b"GIF 2", b"New"
    paused, resumed = (
        engine_for(server.url(), tmp_path / "again", options={"earlier": earlier_in([first])}) for _ in range(2)
    )
    server.pages["/on"] = lambda request: paused.stop() or onward
    assert paused.run().interrupted and picture.answers[-1] == "GET 304"
    resumed.run()
    assert b"GIF 2" in payloads(tmp_path / "again")


def test_new_validators_for_the_same_content_are_used_next_time(web, crawl):
    file = File(b"GIF", etag='"1"')
    server = web(showing(a=file))
    crawl(server)
    file.etag = '"2"'
    assert [notes(crawl(server))["a"] for _ in range(3)] == [{"duplicate:digest"}, *[{"duplicate:not-modified"}] * 2]
    file.type, file.etag = "image/png", '"3"'
    assert [notes(crawl(server))["a"] for _ in range(2)] == [{"duplicate:digest"}] * 2


@pytest.mark.parametrize("is_checked", [False, True])
@pytest.mark.parametrize("fault", ["head", "body", "gone", "truncated"])
def test_a_faulty_original_is_not_relied_on(web, crawl, fault, is_checked):
    body = b"GIF" + b"".join(b"%d" % (number**3) for number in range(50_000))
    server = web(showing(a=File(body, knows_head=not is_checked)))
    first = crawl(server, **{"max_file_bytes": 1000} if fault == "truncated" else {})
    (entry,) = (each for each in read_index(first) if each.mime == "image/gif")
    path = first / entry.filename
    content = bytearray(path.read_bytes())
    content[entry.offset + (20 if fault == "head" else entry.length - 100)] ^= fault != "truncated"
    path.write_bytes(content)
    if fault == "gone":
        path.unlink()
    assert body in payloads(crawl(server))


@pytest.mark.usefixtures("browsers")
def test_the_browser_gets_the_body_of_an_unchanged_file(web, crawl):
    late = File(b"<svg>Quagga</svg>", "image/svg+xml")
    loader = "fetch(['la', 'te'].join('')).then((it) => it.text()).then((text) => document.body.append(text))"
    server = web({"/": page(f"<body><script>{loader}</script>"), "/late": late})
    crawl(server, engine="browser")
    second = crawl(server, engine="browser")
    assert "Quagga" in texts(second)[""] and notes(second)["late"] == {"in-browser", "duplicate:not-modified"}


def test_the_command_downloads_little_of_an_unchanged_site(web, tmp_path):
    files = {f"p{number}": File(b"GIF%d" % number + bytes(20_000)) for number in range(40)}
    server = web(showing(**files))
    for folder, more in ((tmp_path / "1", []), (tmp_path / "2", ["--previous", tmp_path / "1"])):
        assert crawl_command(server.url(), "--out", folder, "--delay", "0", "--engine", "plain", *more).returncode == 0
    assert 1 <= sum(file.answers[-1] == "GET 200" for file in files.values()) <= 2
