"""The readers of what sites send, given damaged and outsize input."""

import gzip
import tracemalloc
import zlib
from io import BytesIO

import brotlicffi
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from urllib3.response import zstd

from crawler.bodies import decoded, first_bytes
from crawler.links import Found, css, headers, html, playlist, script, xml
from crawler.log import read_log
from crawler.pages import describe, parse_html
from crawler.traps.addresses import Address
from crawler.traps.sessions import Sessions
from tests.crawler.support import asked, engine_for, linking
from tests.testweb.wire import Reply

BASE = "http://a.test/b/"
quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)
SCRAPS = [
    "<",
    ">",
    "</",
    "<a",
    "<img",
    "<base",
    "<svg",
    "<style>",
    "<script>",
    "<template>",
    "<!--",
    "-->",
    "<meta",
    "<link",
    "<url>",
    "<loc>",
    "<x:",
    "<?xml-stylesheet",
    "?>",
    "href=",
    "src=",
    "srcset=",
    "data-src=",
    "style=",
    "xml:base=",
    "http-equiv=refresh",
    "content=",
    "url(",
    ")",
    "@import",
    "image-set(",
    "/*",
    "*/",
    "import",
    "\\",
    "\\d800",
    "\\u002f",
    '"',
    "'",
    ",",
    ";",
    "#",
    "?",
    "&",
    "=",
    "%",
    "/",
    "//",
    "http:",
    "[",
    "]",
    "a.gif",
    "é",
    "1",
    "\x00",
]
soup = st.lists(st.sampled_from([*SCRAPS, " ", " ", "\n"]), max_size=40).map("".join)


@quick
@given(soup)
def test_any_text_gives_only_fetchable_urls(text):
    found = Found(BASE, "cp1252")
    for extract in (html.extract, css.extract, script.extract, playlist.extract, headers.refresh, headers.robots):
        extract(text, found)
    xml.extract(text.encode(), found)
    for url, _ in found.links:
        assert url.startswith(("http://", "https://"))
        assert url.isascii() and url.isprintable() and not set(url) & set(" #")
        assert Address.of(url).shape_pattern() and not Sessions().repeats_a_page(url)


@quick
@given(st.text("abc/(), '\"é", min_size=1).filter(lambda name: name == name.strip()), st.sampled_from(["", "'", '"']))
def test_an_escaped_address_in_css_is_read_back(name, quote):
    escaped = "".join(c if c.isalpha() else f"\\{ord(c):x} " for c in name)
    found = Found(BASE)
    css.extract(f"a{{b:url( {quote}x{escaped}{quote})}}", found)
    assert [url for url, _ in found.links] == [found.absolute(f"x{name}")]


@pytest.mark.parametrize(
    ("coding", "pack"),
    [
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("br", lambda b: brotlicffi.compress(b, quality=1)),
        ("zstd", zstd.compress),
    ],
)
def test_a_decompression_bomb_costs_only_the_limit(coding, pack):
    bomb = BytesIO(pack(bytes(40_000_000)))
    tracemalloc.start()
    content = first_bytes(decoded(bomb, coding), 1_000_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(content), peak < 10_000_000, bomb.closed) == (1_000_000, True, False)


def test_a_bomb_or_a_damaged_body_is_archived_and_noted(serve, tmp_path):
    coded = {"Content-Encoding": "gzip"}
    bomb = gzip.compress(b'<a href="bad">b</a><!--' + b" " * 20_000_000)
    server = serve({"/": Reply(bomb, headers=coded), "/bad": Reply(b"not gzip at all" * 9, headers=coded)})
    engine_for(server.url(), tmp_path).run()
    assert [line.annotations for line in read_log(tmp_path)][1:] == [("links-unread",)] * 2


def test_xml_entities_are_not_expanded(serve, tmp_path):
    (tmp_path / "secret").write_text("/leaked")
    server = serve(pages := {})
    entities = f'<!ENTITY a SYSTEM "file://{tmp_path}/secret"><!ENTITY b SYSTEM "{server.url("/entity")}">'
    locations = "<url><loc>&a;</loc></url><url><loc>&b;</loc></url><url><loc>/fine</loc></url>"
    pages["/"] = Reply(f"<!DOCTYPE urlset [{entities}]><urlset>{locations}</urlset>".encode(), "text/xml")
    engine_for(server.url(), tmp_path / "out").run()
    assert asked(server) == ["/robots.txt", "/", "/fine"]


def test_a_tag_with_endless_attributes_ends_the_reading():
    content = b"<p>before<a " + b" ".join(b"a%d=1" % n for n in range(300_000)) + b">after"
    assert parse_html("text/html", content).text() == "before"


def test_links_beyond_the_limit_are_left_and_that_is_noted(serve, tmp_path, monkeypatch):
    monkeypatch.setattr("crawler.links.found.MAX_LINKS", 2)
    server = serve({"/": linking(*"abc")})
    engine_for(server.url(), tmp_path).run()
    assert asked(server)[2:] == ["/a", "/b"]
    assert next(read_log(tmp_path, "links-unread")).url == server.url()


def test_a_deeply_nested_page_is_read_to_its_end():
    content = b'<html lang=fr><title> A\n b </title><meta name=Description content="c">' + b"<div>" * 20_000 + b"last"
    assert describe("text/html", content) == ("A b", "fr", "c")
    node, depth = parse_html("text/html", content).css("div")[-1], 0
    assert node.text() == "last"
    while node := node.parent:
        depth += 1
    assert depth < 5000
