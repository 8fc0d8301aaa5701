"""What a capture writes, and how it ends."""

import gzip
import json
import random
import re
import socket
from dataclasses import asdict
from types import SimpleNamespace

import pytest

from crawler import reports
from crawler.capture import admission
from crawler.engine import Outcome
from crawler.index import read_index
from crawler.links import html
from crawler.log import read_log
from crawler.outlinks import Anchor, read_documents
from crawler.rules import make_rule
from crawler.settings import Settings
from crawler.warc.writer import Original
from tests.crawler.support import articles, asked, assert_sound, engine_for, linking, records, rules_in
from tests.testweb.casebook import css, page, redirect
from tests.testweb.wire import Reply

HOME = (
    '<link rel=stylesheet href="s.css"><p>Read <a href="http://other.test/">our <b>friends</b></a> on schools.'
    '<a href="old"><img src="a.gif" alt="Archive"></a><a href="no">no</a><script>load("maybe.js")</script>'
)


@pytest.fixture
def site(serve):
    return serve(
        {
            "/robots.txt": Reply(b"User-agent: *\nDisallow: /no", "text/plain"),
            "/": page(HOME),
            "/s.css": css("p{background:url(a.gif)}"),
            "/a.gif": Reply(b"GIF89a", "image/gif"),
            "/old": redirect("/"),
        }
    )


def test_each_exchange_is_a_response_a_request_and_metadata(site, tmp_path):
    engine_for(site.url(), tmp_path, robots_reason="Noted").run()
    assert_sound(tmp_path)
    info, *rest = records(tmp_path)
    frozen = re.search(rb"gleanery-settings: (.*)\r", info.payload)[1]
    expected = Settings([site.url()], delay=0, engine="plain", robots_reason="(not shown)")
    assert Settings.from_json(json.loads(frozen)) == expected
    assert [record.rec_type for record in rest] == ["response", "request", "metadata"] * 6
    response, request, metadata = rest[3:6]
    assert (response.rec_headers.protocol, response.rec_headers["WARC-IP-Address"]) == ("WARC/1.1", "127.0.0.1")
    assert response.payload == HOME.encode()
    assert request.http_headers["User-Agent"] == site.log[0].headers["user-agent"]
    assert {r.rec_headers["WARC-Concurrent-To"] for r in (request, metadata)} == {
        response.rec_headers["WARC-Record-ID"]
    }
    assert f"outlink: {site.url('/s.css')} E\r\n".encode() in metadata.payload


def test_the_log_and_reports_are_in_heritrixs_format(site, tmp_path):
    engine_for(site.url(), tmp_path).run()
    lines = (tmp_path / "crawl.log").read_text().splitlines()
    assert {len(line.split(" ")) for line in lines} == {12}
    home, stamp = re.escape(site.url()), r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"
    expected = rf"{stamp} 200 6 {home}a.gif E {home} image/gif #001 \d{{17}}\+\d+ sha1:[A-Z2-7]{{32}} {home} -"
    assert any(re.fullmatch(expected, line) for line in lines)
    size = sum(entry.size for entry in read_index(tmp_path))
    assert list(reports.read_hosts(tmp_path)) == [(6, size, f"127.0.0.1:{site.port}", 1, 0, 6, size, 0, 0)]
    assert (1, 6, "image/gif") in reports.read_mime_types(tmp_path)
    assert list(reports.read_statuses(tmp_path)) == [(4, 200), (1, 404), (1, 302)]
    assert list(reports.read_seeds(tmp_path)) == [(200, True, site.url(), "")]
    assert (tmp_path / "seeds-report.txt").read_text().startswith("[code] [status] [seed] [redirect]\n200 CRAWLED http")


def test_each_documents_links_and_requisites_are_kept(site, tmp_path):
    engine_for(site.url(), tmp_path).run()
    home, sheet = read_documents(tmp_path)
    assert home.links[:2] == [
        Anchor("http://other.test/", "our friends", "Read … on schools."),
        Anchor(site.url("/old"), "Archive"),
    ]
    assert (home.requisites, home.guesses) == ([site.url("/s.css"), site.url("/a.gif")], [site.url("/maybe.js")])
    assert (sheet.mime, sheet.requisites) == ("text/css", [site.url("/a.gif")])
    assert [entry.redirect for entry in read_index(tmp_path) if entry.redirect] == [site.url()]


@pytest.mark.parametrize("warc_bytes", [1, 10**9])
def test_records_of_every_size_are_whole(serve, tmp_path, warc_bytes):
    """A body is compressed at once, by another thread, or a block at a time, according to its size and type."""
    noise = random.Random(1).randbytes(1_200_000)
    replies = {f"/{size}.html": page(noise[:size].hex()) for size in (0, 3000, 50_000, 600_000)}
    replies |= {f"/{size}.bin": Reply(noise[:size], "image/png") for size in (0, 2**20 - 1, 2**20, 1_200_000)}
    replies["/plain.bin"] = Reply(b"plain" * 500_000, "image/png")
    server = serve({"/": linking(*replies), **replies})
    engine_for(server.url(), tmp_path, warc_bytes=warc_bytes).run()
    assert_sound(tmp_path)
    written = records(tmp_path)
    responses = {each.rec_headers["WARC-Target-URI"]: each for each in written if each.rec_type == "response"}
    assert all(responses[server.url(target)].payload == reply.body for target, reply in replies.items())
    requests = [each for each in written if each.rec_type == "request"]
    ids = [each.rec_headers["WARC-Record-ID"] for each in responses.values()]
    assert [each.rec_headers["WARC-Concurrent-To"] for each in requests] == ids


def test_an_unchanged_payload_becomes_a_revisit(serve, tmp_path):
    server = serve(pages := articles(2))
    engine_for(server.url(), tmp_path / "1").run()
    originals = {entry.digest: Original(entry.url, entry.date) for entry in read_index(tmp_path / "1")}
    pages["/1"] = page("changed")
    engine_for(server.url(), tmp_path / "2", options={"originals": originals}).run()
    assert_sound(tmp_path / "2")
    assert [entry.revisit for entry in read_index(tmp_path / "2")] == [True, True, True, False]
    revisit = records(tmp_path / "2")[4]
    refers_to = (revisit.rec_headers["WARC-Refers-To-Target-URI"], revisit.rec_headers["WARC-Refers-To-Date"])
    assert revisit.rec_headers["WARC-Truncated"] == "length" and revisit.rec_headers["WARC-Payload-Digest"]
    assert revisit.rec_headers["WARC-Profile"].endswith("/1.1/revisit/identical-payload-digest")
    assert refers_to == originals[revisit.rec_headers["WARC-Payload-Digest"]]
    assert (revisit.rec_type, revisit.http_headers.get_statuscode(), revisit.payload) == ("revisit", "200", b"")
    assert next(reports.read_hosts(tmp_path / "2")).duplicate_urls == 3


def test_files_are_closed_at_their_size_and_long_lists_are_compressed(serve, tmp_path):
    engine_for(serve(articles(200)).url(), tmp_path, warc_bytes=100_000).run()
    assert_sound(tmp_path)
    files = sorted(tmp_path.glob("test-*.warc.gz"))
    assert len(files) == sum(record.rec_type == "warcinfo" for record in records(tmp_path)) > 1
    assert all(100_000 <= path.stat().st_size < 110_000 for path in files[:-1])
    assert gzip.decompress((tmp_path / "crawl.log.gz").read_bytes()).count(b"\n") == 202


def test_a_file_over_the_limit_is_marked_as_truncated(serve, tmp_path):
    server = serve({"/": Reply(b"x" * 3_000_000, "video/mp4")})
    assert "beginning" in engine_for(server.url(), tmp_path, max_file_bytes=2_000_000).run().seeds[0].note
    response = records(tmp_path)[4]
    assert (response.rec_headers["WARC-Truncated"], len(response.payload)) == ("length", 2_000_000)
    assert list(read_log(tmp_path))[-1].annotations == ("lenTrunc",)


@pytest.mark.parametrize(
    ("limit", "value", "status"), [("max_urls", 5, -5003), ("max_bytes", 1500, -5003), ("max_seconds", 0.4, -5004)]
)
def test_a_capture_that_hits_a_limit_says_which_and_what_was_left(serve, tmp_path, limit, value, status):
    engine = engine_for(serve(articles(20)).url(), tmp_path, delay=0.03, **{limit: value})
    outcome = engine.run()
    left = [line for line in read_log(tmp_path) if line.rule == limit]
    assert (outcome.limit, outcome.interrupted, {line.status for line in left}) == (limit, False, {status})
    assert outcome.left == len(left) == next(reports.read_hosts(tmp_path)).remaining == 22 - engine.progress.urls
    assert f"{outcome.left} URLs were left" in outcome.problem
    assert limit == "max_seconds" or getattr(engine.progress, limit[4:]) == value
    assert Outcome.from_json(json.loads(json.dumps(asdict(outcome)))) == outcome


def test_requisites_come_before_further_links_even_if_they_were_queued_as_links(serve, tmp_path):
    server = serve({"/": linking("a", "b", "c.gif"), "/a": page('<img src="c.gif"><iframe src="d"></iframe>')})
    assert engine_for(server.url(), tmp_path).run().left == 0
    assert asked(server) == ["/robots.txt", "/", "/a", "/c.gif", "/d", "/b"]


def test_a_seed_that_another_seed_embeds_is_still_reported(serve, tmp_path):
    server = serve({"/": page('<iframe src="inner"></iframe>'), "/inner": page("inner")})
    assert [seed.captured for seed in engine_for([server.url(), server.url("/inner")], tmp_path).run().seeds] == [
        True
    ] * 2


def test_a_rank_gives_the_frontier_another_order(serve, tmp_path):
    server = serve(articles(3))
    seen = []
    ranker = SimpleNamespace(
        observe=lambda candidate, exchange, found: seen.append(exchange.url[-1]),
        rank=lambda candidate, link: -int(link.url[-1]) or None,
    )
    engine_for(server.url(), tmp_path, options={"rank": ranker}).run()
    assert asked(server)[2:] == ["/2", "/1"]
    assert seen == ["/", "2", "1"]


def test_the_queue_is_bounded(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(admission, "MIN_QUEUE", 10)
    assert engine_for(serve(articles(50)).url(), tmp_path, max_urls=5).run().left <= 11
    assert len(rules_in(tmp_path)) == 47


def test_an_exclusion_added_while_running_covers_the_queue(serve, tmp_path):
    server = serve(pages := articles(4))
    engine = engine_for(server.url(), tmp_path)
    pages["/0"] = lambda request: engine.exclude(make_rule("exclude", "pattern", "/[12]$")) or page("now")
    engine.run()
    assert asked(server)[2:] == ["/0", "/3"]
    assert set(rules_in(tmp_path).values()) == {"site-exclude-pattern:/[12]$"}


def test_each_seed_says_what_became_of_it_and_the_others_go_on(serve, tmp_path):
    chain = {f"/far{n}": redirect(f"/far{n + 1}") for n in range(20)}
    server = serve({"/a": redirect("/b"), "/b": redirect("/a"), "/": page("home"), "/same": redirect("/"), **chain})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        seeds = [
            f"http://127.0.0.1:{closed.getsockname()[1]}/",
            *map(server.url, ["/a", "/far0", "/gone", "/", "/same"]),
        ]
        down, loop, far, gone, home, same = engine_for(seeds, tmp_path, max_tries=1).run().seeds
    assert (down.status, "could not be reached" in down.problem) == (-2, True)
    assert (loop.captured, "without ever reaching a page" in loop.problem) == (False, True)
    assert "too many redirects" in far.problem
    assert "404 Not Found" in gone.problem
    assert (home.captured, same.captured, same.final_url, asked(server).count("/")) == (True, True, server.url(), 1)
    assert rules_in(tmp_path)[server.url("/a")] == "redirect-loop"
    assert next(reports.read_seeds(tmp_path))[:2] == (-2, False)


@pytest.mark.parametrize(
    ("markup", "readings"), [('<script src="/highlight.js"></script>', 1), ('<a href="/?view=print">Print</a>', 2)]
)
def test_a_plain_files_text_is_read_only_if_it_links_to_a_view(serve, tmp_path, monkeypatch, markup, readings):
    read, extract = [], html.extract
    monkeypatch.setattr(html, "extract", lambda text, *more: (read.append(text), extract(text, *more)))
    headers = {"ETag": f'"5f00-{len(markup):x}"', "Last-Modified": "Tue, 05 Nov 2002 12:00:00 GMT"}
    engine_for(serve({"/": Reply(markup.encode(), headers=headers)}).url(), tmp_path).run()
    assert read.count(markup) == readings
