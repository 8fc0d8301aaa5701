"""Codings, types and charsets are read from the bytes, as far as browsers do and other tools' records need."""

import gzip
import random
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.browser.proxy import Answer, _rightly_coded
from crawler.content.bodies import Labels, decoded, first_bytes, is_whole_file
from crawler.content.charsets import quoted_in
from crawler.content.media_types import indexed_type, real_type
from crawler.index import read_index
from tests.crawler.support import asked, engine_for, linking
from tests.support.mislabelled import CODINGS, png
from tests.testweb.casebook import page, prose
from tests.testweb.wire import Raw, Reply

LONG = b"<p>" + random.Random(1).randbytes(60_000).hex().encode()


def plain(stored, *labels):
    return b"".join(decoded(BytesIO(stored), Labels(*labels)))


@pytest.mark.parametrize("name", CODINGS)
def test_a_body_is_unpacked_by_what_it_is(name):
    stated, pack = CODINGS[name]
    for body in (b"<p>A short page, but a page", LONG, png(9)):
        assert plain(pack(body), stated, "text/html") == body


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), min_size=4), st.sampled_from(["br", "deflate"]))
def test_plain_text_is_never_taken_for_a_coding(text, stated):
    assert plain(text.encode(), stated, "text/plain") == text.encode()


@pytest.mark.parametrize(
    ("content_type", "names"),
    [
        ("application/gzip", "http://a.example/data"),
        ("application/octet-stream", "http://a.example/data"),
        ("application/json", "http://a.example/data.json.gz?v=2"),
        ("text/html", 'http://a.example/get.php, attachment; filename="all.tar.gz"'),
    ],
)
def test_a_file_that_is_meant_to_be_packed_stays_so(content_type, names):
    packed = gzip.compress(b"{}")
    assert plain(packed, "", content_type, names) == plain(gzip.compress(packed), "gzip", content_type, names) == packed


def test_a_bomb_is_unpacked_only_as_far_as_it_is_read():
    bomb = gzip.compress(gzip.compress(b" " * 1_000_000) * 2000)
    assert len(first_bytes(decoded(BytesIO(bomb), Labels("gzip", "text/html")), 1000)) == 1000


def test_the_capturing_browser_gets_a_wrong_coding_mended_and_a_right_one_as_it_is():
    headers = [("Content-Type", "text/html"), ("Content-Encoding", "gzip")]
    right = Answer(200, headers, gzip.compress(b"<p>Page"))
    assert _rightly_coded(right, "http://a.example/") is right
    assert _rightly_coded(Answer(200, headers, b"<p>Page"), "http://a.example/") == (200, headers[:1], b"<p>Page")


def test_types_by_first_bytes():
    assert indexed_type("text/html", png(1)) == indexed_type("text/html", gzip.compress(png(1))) == "image/png"
    assert indexed_type("text/html", b"GIF89a is a format") == real_type("", b" <!DOCTYPE html>") == "text/html"
    assert real_type("text/plain", b"<html>") == "text/plain"
    assert real_type("application/epub+zip", b"PK\3\4") == "application/epub+zip"


def test_only_all_of_a_file_is_whole():
    assert is_whole_file("bytes 0-9/10", 10) and is_whole_file("bytes 0-9/10", None)
    assert not any(is_whole_file(each, 10) for each in ("bytes 0-9/11", "bytes 0-19/20", "items 0-9/10", "0-9/10", ""))


def test_a_query_is_written_as_browsers_write_it():
    assert quoted_in("q=ア表&x=€", "cp932") == "q=%83A%95\\&x=%26%238364%3B"


def test_links_are_found_in_mislabelled_bodies(serve, tmp_path):
    pages = {}
    for name, (stated, pack) in CODINGS.items():
        headers = {"Content-Encoding": stated} if stated else {}
        pages[f"/{name}"] = Reply(pack(f"<p>{name}<img src=/{name}.gif>".encode()), headers=headers)
    whole = b"<img src=/whole.gif>"
    pages["/whole"] = Reply(whole, status="206 Partial", headers={"Content-Range": f"bytes 0-19/{len(whole)}"})
    pages["/unchunked"] = Raw([b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n<img src=/unchunked.gif>"])
    picture = Reply(png(3) + b"<img src=/never.gif>")
    server = serve({"/": linking(*pages, "/picture"), "/picture": picture, **pages})
    engine_for(server.url("/"), tmp_path).run()
    assert {each for each in asked(server) if each.endswith(".gif")} == {f"{path}.gif" for path in pages}
    entries = {entry.url: entry for entry in read_index(tmp_path)}
    assert (entries[server.url("/whole")].status, entries[server.url("/picture")].mime) == (200, "image/png")


def test_a_stylesheet_has_its_pages_charset_and_a_page_that_names_none_is_western(serve, tmp_path):
    russian = '<meta charset=koi8-r><link rel=stylesheet href=/a.css><img src="/я.gif?я">'
    server = serve(
        {
            "/": Reply(b'<img src="/a.gif?caf&eacute;"><a href=/ru>ru</a>', "text/html"),
            "/ru": Reply(russian.encode("koi8-r"), "text/html"),
            "/a.css": Reply("p { background: url(ю.gif) }".encode("koi8-r"), "text/css"),
        }
    )
    engine_for(server.url("/"), tmp_path).run()
    assert {"/a.gif?caf%E9", "/%D1%8F.gif?%D1", "/%D1%8E.gif"} <= set(asked(server))


def test_the_file_that_a_viewers_address_names_is_captured(serve, tmp_path):
    viewer = "/pdfjs/web/viewer.html?file=%2Ffiles%2Fminutes.pdf"
    server = serve({"/": page(f'{prose(1)}<iframe src="{viewer}"></iframe>'), viewer: page("<p>Viewer")})
    engine_for(server.url("/"), tmp_path).run()
    assert "/files/minutes.pdf" in asked(server)
