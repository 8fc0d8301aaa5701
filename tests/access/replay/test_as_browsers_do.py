"""What the service worker gets for a record whose labels are wrong, old or dangerous."""

import gzip
import json
from importlib import import_module

import pytest
from django.apps import apps

from access.policy.takedowns import take_down
from access.replay.headers import ENVELOPE, MAX_ENVELOPE
from acquisition.models import Resource
from catalog.models import TextCopy
from tests.catalog.texts import paths, pdf
from tests.support import warcs
from tests.support.content_routes import STAMP, URL
from tests.support.make import body
from tests.support.mislabelled import CODINGS, png
from tests.support.stored import moved, stored_capture
from tests.testweb.wire import Reply


@pytest.fixture
def store(scene):
    return lambda pages: stored_capture(scene.site, {URL + path: reply for path, reply in pages.items()})


@pytest.fixture
def ask(replay):
    def get(path, purpose="page", on="", modifier="rec_", **headers):
        headers |= {"x-gleanery-destination": purpose, "x-proxy-referer": URL + on}
        return replay.get(f"/web/{STAMP}{modifier}/{URL}{path}", headers=headers)

    return get


def test_imported_bodies_replay_and_are_found_whatever_their_labels(scene, ask, reader):
    text = b"<p>The harbourmaster of %s"
    records = [
        warcs.response(URL + name, pack(text % name.encode()), more=f"Content-Encoding: {stated}\r\n")
        for name, (stated, pack) in CODINGS.items()
    ]
    report = pdf("harbourmaster").body
    whole = {"status": "206 Partial", "more": f"Content-Range: bytes 0-{len(report) - 1}/{len(report)}\r\n"}
    records += [
        warcs.response(URL + "unchunked", text % b"unchunked", more="Transfer-Encoding: chunked\r\n"),
        warcs.response(URL + "untyped", text % b"untyped", ""),
        warcs.response(URL + "whole", report, "application/pdf", **whole),
        warcs.response(URL + "pdf-as-page", pdf("the harbourmaster").body),
        warcs.response(URL + "picture", png(3) + b" harbourmaster "),
    ]
    warcs.imported(scene.collection, warcs.warc(warcs.response(URL), *records))
    for name in (*CODINGS, "unchunked", "untyped"):
        response = ask(name)
        assert (body(response), response["Content-Type"]) == (text % name.encode(), "text/html; charset=utf-8")
    assert body(ask("whole", "data", range="bytes=1-3")) == body(ask("whole"))[1:4] == b"PDF"
    assert ask("whole").status_code == 200 and "Content-Range" not in ask("whole")
    assert ask("picture", "image")["Content-Type"] == "image/png"
    found = paths(reader, "harbourmaster", page_size=50)
    assert set(found) == {*CODINGS, "unchunked", "untyped", "whole", "pdf-as-page"}


def test_rows_that_an_earlier_release_indexed_are_read_rightly_too(store, ask, reader):
    whole = Reply(b"0123456789", "audio/wav", "206 Partial", {"Content-Range": "bytes 0-9/10"})
    falsely_packed = Reply(b"0123456789", "audio/wav", headers={"Content-Encoding": "gzip"})
    store({"a.wav": whole, "b.wav": falsely_packed, "picture": Reply(png(3) + b" okapi ")})
    assert body(ask("a.wav", "audio", range="bytes=2-3")) == body(ask("b.wav", "audio", range="bytes=2-3")) == b"23"
    assert ask("picture", "image")["Content-Type"] == "image/png"
    assert ask("picture", modifier="id_")["Content-Type"].startswith("text/html")
    assert paths(reader, "okapi") == []
    import_module("catalog.migrations.0007_mislabelled_bodies").read_again(apps, None)
    assert TextCopy.objects.get(resource=Resource.objects.get(url=URL + "picture")).is_outdated


def enclosed(response):
    return json.loads(response.get(ENVELOPE, "{}"))


def test_paging_headers_reach_scripts_and_no_other_can_speak_for_the_host(store, ask):
    paging = {"X-WP-Total": "25", "X-WP-TotalPages": "3", "Total-Count": "25", "X-Next-Page-Token": "b", "ETag": '"a"'}
    links = f'<{URL}api?ids=1,2&page=2>; rel="next"; title="a, b", <api?page=3>; rel=last'
    loading = '<//live.example>; rel=preconnect, <//live.example/a>; rel="next preload", <b>; rel=next; rel=prefetch'
    names = """Set-Cookie Content-Security-Policy Content-Security-Policy-Report-Only Strict-Transport-Security
        Clear-Site-Data Service-Worker-Allowed Report-To Reporting-Endpoints NEL Access-Control-Allow-Origin
        X-Accel-Redirect X-Accel-Limit-Rate X-Sendfile X-Redirect-Status X-Orig-Location X-Wabac-Preset-Cookie
        X-Proxy-Set-Cookie X-Gleanery-Feed X-Gleanery-Headers X-Repair-Coming X-Auth-Token X-Forwarded-For Alt-Svc
        Memento-Datetime Cache-Control Speculation-Rules WWW-Authenticate"""
    odd = {"X-Long": "x" * 9000, "Content-Language": "x" * 9000, "X-Control": "a\x0b\x01b", "X-(odd)": "1"}
    headers = {**dict.fromkeys(names.split(), "harm"), **odd, **{f"X-Filler-{n}": "y" * 90 for n in range(90)}}
    headers |= {**paging, "Link": f"{loading}, {links}", "Content-Range": "items 0-9/25"}
    store({"api": Reply(b"[]", "application/json", headers=headers)})
    response = ask("api", "data")
    passed = {name: value for name, value in enclosed(response).items() if "filler" not in name}
    assert passed == {name.lower(): value for name, value in paging.items()} | {"link": links}
    assert response["Content-Range"] == "items 0-9/25" and "Link" not in response and not response.cookies
    assert b"harm" not in response.serialize_headers() and len(response.serialize_headers()) < MAX_ENVELOPE + 600
    assert enclosed(ask("api", "data", modifier="id_", range="items=0-9"))["x-wp-total"] == "25"


def test_a_refresh_stays_in_the_archive(store, ask):
    here = f"/web/{STAMP}mp_/"
    meant = {
        "0;url=http://live.example/a": f"0; url={here}http://live.example/a",
        "3, URL = '../b c?d#e'": f"3; url={here}{URL}b%20c?d#e",
        "1;//live.example": f"1; url={here}http://live.example/",
        "60": "60",
        "0;url=javascript:alert(1)": None,
        "soon": None,
    }
    store({f"d/{n}": Reply(headers={"Refresh": value}) for n, value in enumerate(meant)})
    assert [enclosed(ask(f"d/{n}")).get("refresh") for n in range(len(meant))] == list(meant.values())


def test_text_comes_in_utf_8_but_a_scripts_data_and_the_plain_address_keep_their_bytes(store, ask):
    news = "<p>市役所からのお知らせです。来週の月曜日は図書館を休館いたします。"
    long = f"/*{' ' * 400_000}*/ a = 'я'"
    store(
        {
            **{name: Reply(news.encode(name), "text/html") for name in ("shift_jis", "euc_jp", "iso2022_jp", "utf-16")},
            "ru": Reply(
                b"<meta charset=koi8-r><script src=b.js charset=windows-1251></script><iframe src=f?\xd1>", "text/html"
            ),
            "f?%D1": Reply("<p>нет".encode("koi8-r"), "text/html"),
            "a.js": Reply(long.encode("koi8-r"), "text/javascript"),
            "b.js": Reply("b = 'я'".encode("cp1251"), "text/javascript"),
            "a.css": Reply('@charset "cp866"; я {}'.encode("cp866"), "text/css"),
            "visual": Reply("<p>םולש".encode("iso8859-8"), "text/html; charset=ISO-8859-8"),
        }
    )
    for name in ("shift_jis", "euc_jp", "iso2022_jp", "utf-16"):
        assert (body(ask(name)).decode(), ask(name)["Content-Type"]) == (news, "text/html; charset=utf-8")
        assert body(ask(name, "data")) == body(ask(name, modifier="id_")) == news.encode(name)
    assert [body(ask(name, "script", "ru")).decode() for name in ("a.js", "b.js")] == [long, "b = 'я'"]
    assert body(ask("f?%D1", on="ru")).decode() == "<p>нет"
    assert "я" in body(ask("a.css", "style", "ru")).decode()
    assert body(ask("visual")).decode("iso8859-8") == "<p>םולש"


def test_a_query_is_looked_up_in_the_charset_of_its_own_page(store, ask):
    pages = {name: Reply(b"<p>Index", f"text/html; charset={name}") for name in ("koi8-r", "windows-1251", "utf-8")}
    store({**pages, "list?l=%C0": "first in 1251", "list?l=%E1": "first in KOI"})
    assert ask("list?l=%D0%90", on="windows-1251")["Location"] == f"/web/{STAMP}rec_/{URL}list?l=%C0"
    assert ask("list?l=%D0%90", on="koi8-r")["Location"].endswith("list?l=%E1")
    assert ask("list?l=%D0%90", on="utf-8").status_code == 404


def test_an_embed_is_closed_but_not_within_a_script(store, ask):
    script = "<script>a = '<embed src=a>'</script>"
    store({"p": Reply(gzip.compress(f'{script}<EMBED title="a>b" src=a.pdf><p>After'.encode()))})
    assert body(ask("p")).decode() == f'{script}<EMBED title="a>b" src=a.pdf></embed><p>After'


def picture(name):
    return Reply(name.encode(), "image/png")


@pytest.mark.both_databases
def test_a_picture_stands_in_for_another_size_and_never_for_another_picture(store, ask):
    same = {
        "a/heron-300x200.jpg": "a/heron.jpg",
        "b/heron.jpg": "b/heron-1024x683.jpg",
        "c/heron-150x84.jpg": "c/heron-scaled.jpg",
        "d/heron-96x96.jpg": "d/heron@2x.jpg",
        "e/heron?format=750w": "e/heron?format=1500w",
        "f/heron=s96-c": "f/heron=s400-c",
        "g/heron.jpg?resize=300%2C200&ssl=1": "g/heron.jpg?ssl=1",
        "h/show.php?id=5": "h/show.php?id=5&width=640",
    }
    different = {
        "i/heron-2-300x200.jpg": "i/heron-300x200.jpg",
        "j/fuji-x100.jpg": "j/fuji-x200.jpg",
        "k/benz-w123.jpg": "k/benz-w124.jpg",
        "l/shed-10x12.jpg": "l/shed-10x14.jpg",
        "m/img?q=5&w=100": "m/img?q=6&w=200",
        "n/chart.php?w=12": "n/chart.php?w=13",
        "o/heron.jpg": "o/heron2.jpg",
        "p/show.php?id=5&w=300": "p/show.php?id=55&w=600",
    }
    store({held: picture(held) for held in (same | different).values()})
    assert {path: body(ask(path, "image")).decode() for path in same} == same
    assert {path: ask(path, "image").status_code for path in different} == dict.fromkeys(different, 404)


def test_a_srcset_says_which_pictures_are_the_same(scene, store, ask):
    gallery = """<img src=s.png srcset="m.png 600w,l.png 1200w, xl.png 2400w">
        <picture><source media="(prefers-color-scheme: dark)" srcset=night.png>
        <source type=image/webp srcset=day.webp><img src=day.png></picture>
        <img src=wait.png srcset="one.png 2x"><img src=wait.png srcset="two.png 2x">"""
    store({"gallery": gallery, **{name: picture(name) for name in ("s.png", "l.png", "day.png", "wait.png")}})
    assert [body(ask(name, "image", "gallery")) for name in ("m.png", "day.webp")] == [b"l.png", b"day.png"]
    assert [ask(name, "image", "gallery").status_code for name in ("night.png", "one.png")] == [404, 404]
    take_down(scene.collection, None, url=URL + "l.png", reason="Asked for", extent="url")
    assert (body(ask("m.png", "image", "gallery")), ask("l.png", "image", "gallery").status_code) == (b"s.png", 404)
    take_down(scene.collection, None, url=URL + "gallery", reason="Asked for", extent="url")
    assert ask("m.png", "image", "gallery").status_code == 404


def test_a_redirect_to_a_closed_or_missing_page_gives_the_missing_page(scene, store, replay, reader):
    far = "http://far.example/"
    store({"a": moved(URL + "b"), "b": moved(URL + "closed"), "out": moved(far), "good": moved(URL)})
    never_captured = replay.get(f"/web/{STAMP}/{URL}a")
    store({"closed": "Secret"})
    take_down(scene.collection, None, url=URL + "closed", reason="Asked for", extent="url")
    closed = replay.get(f"/web/{STAMP}/{URL}a")
    assert closed.status_code == never_captured.status_code == 404
    for response in (closed, replay.get(f"/web/{STAMP}/{URL}out"), replay.get(f"/web/static/banner/{STAMP}/{URL}out")):
        assert b"Not in the archive" in response.content and b"Report a problem" in response.content
        assert reader.get(response.context["report"]).status_code == 200
    assert (closed.context["url"], closed.context["dates"]) == (URL + "closed", never_captured.context["dates"])
    assert replay.get(f"/web/{STAMP}/{URL}good").status_code == 200
