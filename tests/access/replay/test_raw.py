import gzip
import random
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from acquisition.models import Resource
from core.web.ranges import part_of, wanted_range
from crawler.surt import request_digest
from tests.support import make
from tests.support.content_routes import STAMP, URL, WORD
from tests.support.make import body
from tests.support.stored import ELECTION_DAY, moved, stored_capture
from tests.testweb.wire import NOT_FOUND, Reply

FORM, JSON = "application/x-www-form-urlencoded", "application/json"


@pytest.fixture
def store(scene):
    return lambda pages, days=0: stored_capture(scene.site, pages, ELECTION_DAY + timedelta(days))


@pytest.fixture
def raw(replay):
    """The text that an address leads to, or the status of an error."""

    def get(url, when=STAMP):
        response = replay.get(f"/web/{when}id_/{url}", follow=True)
        return body(response).decode() if response.status_code == 200 else response.status_code

    return get


def test_the_nearest_in_time_whatever_the_scheme_or_www(store, raw):
    store({"https://www.penny.example/": "later"}, 100)
    assert WORD in raw("https://www.penny.example/", "20021201")
    assert raw(URL, "200302") == raw("penny.example", "") == raw("http:/penny.example/", "2030") == "later"


def test_a_static_page_answers_for_parameters_that_only_its_script_reads(store, raw):
    store({URL + "search.html": "form", URL + "item.html": "list", URL + "item.html?id=1": "one", URL + "a.php": "a"})
    assert [raw(URL + name) for name in ("search.html?q=tax", "item.html?id=2", "a.php?id=2")] == ["form", 404, 404]


def test_letter_case_tells_pages_apart_where_both_were_captured(store, raw):
    store({URL + "Up.HTML": "upper"})
    store({URL + "up.html": "lower"}, 1)
    assert [raw(URL + name) for name in ("Up.HTML", "up.html", "UP.html")] == ["upper", "lower", "upper"]


def test_a_long_run_of_errors_does_not_hide_the_last_good_copy(store, raw, replay):
    for day in range(1, 14):
        store({URL: NOT_FOUND, URL + "never": NOT_FOUND}, day)
    store({URL: moved(URL + "never")}, 20)
    assert WORD in raw(URL, "2003") and raw(URL + "never") == 404
    assert replay.get(f"/web/{URL}")["Location"].endswith(f"/web/{STAMP}/{URL}")


def test_redirects_never_go_round_in_a_circle(store, raw, replay):
    secure = "https://penny.example/"
    store({URL + "a": moved(secure + "a"), URL + "dir": moved(URL + "dir/"), URL + "only": moved(secure + "only")})
    store({secure + "a": "A", URL + "dir/": "folder", URL + "x": "X"}, 5)
    store(
        {
            URL + "x": moved(URL + "y"),
            URL + "y": moved(URL + "x"),
            URL + "p": moved(URL + "q"),
            URL + "q": moved(URL + "p"),
        }
    )
    assert [raw(URL + path) for path in ("a", "dir", "only", "x", "y", "p")] == ["A", "folder", 404, "X", 404, 404]
    assert replay.get(f"/web/{STAMP}id_/{URL}dir")["Location"].endswith("/dir/")  # for its relative links


def test_a_redirect_leads_to_another_raw_address(store, replay):
    store({URL + "old": moved(URL + "a%2Fb?c=é")})
    assert replay.get(f"/web/2002id_/{URL}old")["Location"] == f"/web/{STAMP}id_/{URL}a%2Fb?c=%C3%A9"


@pytest.mark.parametrize(
    ("stored", "asked", "is_found"),
    [
        ("feed?page=2&_=1036497600000", "feed?_=1700000000000&page=2", True),
        ("feed?page=2&_=1036497600000", "feed?_=1700000000000&page=3", False),
        ("feed?nocache=77", "feed", True),
        ("feed", "feed?x=0.123456789012&utm_source=mail", True),
        ("feed?callback=jQuery1910_1036497600000", "feed?callback=jQuery2201_1700000000000", True),
        ("site.css?v=3", "site.css?v=4", True),
        ("watch?v=3", "watch?v=4", False),
        ("topic?t=12", "topic?t=13", False),
        ("profile?id=1036497600000", "profile?id=1036497600001", False),
    ],
)
def test_cache_busters_are_ignored_and_other_parameters_are_not(store, raw, stored, asked, is_found):
    store({URL + stored: "found"})
    assert raw(URL + asked) == ("found" if is_found else 404)


def test_a_post_gets_the_answer_to_its_own_body(store, replay, raw):
    api, form = URL + "api", URL + "form"
    store(
        {
            URL: "home",
            (api, JSON, b'{"a":1,"b":2}'): "one",
            (api, JSON, b'{"a":2}'): "two",
            (form, FORM, b"n=1"): "sent",
        }
    )

    def post(url, kind, data):
        response = replay.post(f"/web/{STAMP}id_/{url}", data, kind)
        return response.content.decode() if response.status_code == 200 else response.status_code

    assert [post(api, JSON, text) for text in ('{"b": 2, "a": 1}', '{"a": 2}', '{"a": 3}')] == ["one", "two", 404]
    assert post(form, FORM, "n=2") == "sent" and post(URL, FORM, "q=1") == "home"
    assert raw(api) == 404


def test_request_digests_ignore_what_changes_between_visits():
    assert request_digest(FORM, b"a=1&b=%C3%A9+x&_=17") == request_digest(f"{FORM}; charset=UTF-8", b"b=%c3%a9%20x&a=1")
    parts = [request_digest(f"multipart/form-data; boundary={b}", f"--{b}\r\nx".encode()) for b in ("AAA", "BBB")]
    assert parts[0] == parts[1] != request_digest("", b"[" * 100_000)


def test_ranges_of_a_long_file_are_streamed(store, replay):
    film = random.Random(1).randbytes(900_000)
    store({URL + "a.mp4": Reply(film, "video/mp4")})

    def get(header):
        return replay.get(f"/web/{STAMP}id_/{URL}a.mp4", headers={"range": header})

    part = get("bytes=100000-")
    assert (part.status_code, part["Content-Range"], part["Content-Length"]) == (
        206,
        "bytes 100000-899999/900000",
        "800000",
    )
    assert part.streaming and body(part) == film[100_000:]
    assert body(get("bytes=-5")) == film[-5:] and body(get("bytes=1-2,5-6")) == film
    assert (get("bytes=900000-").status_code, get("bytes=900000-")["Content-Range"]) == (416, "bytes */900000")


@given(st.lists(st.binary(max_size=9)), *[st.integers(0, 30) | st.text("-,x ²", max_size=1)] * 2)
def test_a_range_is_the_same_slice_however_the_body_is_cut(blocks, first, last):
    whole = b"".join(blocks)
    if part := wanted_range(f"bytes={first}-{last}", len(whole)):
        assert part.stop <= len(whole) and b"".join(part_of(blocks, part)) == whole[part.start : part.stop]


def test_bodies_are_decoded_but_keep_their_charset_and_headers_cannot_speak_for_the_host(store, replay):
    text, kind = "Выборы".encode("koi8-r"), "text/html; charset=koi8-r"
    headers = {"Content-Encoding": "gzip", "Set-Cookie": "a=b", "Refresh": "0;http://live.example/"}
    store({URL + "ru": Reply(text, kind, headers=headers, sent=gzip.compress(text))})
    response = replay.get(f"/web/{STAMP}id_/{URL}ru")
    assert (response.content, response["Content-Type"]) == (text, kind)
    assert not any(name in response for name in headers) and not response.cookies
    assert response["Content-Security-Policy"] == "sandbox; default-src 'none'"
    assert replay.get(f"/web/{STAMP}id_/{URL}ru", headers={"service-worker": "script"}).status_code == 404


def test_a_revisit_reads_an_earlier_file_and_is_judged_on_its_own_capture(collection, web, raw):
    server = web()
    first = make.public_capture(collection, server.url())
    assert make.capture(first.site).resources.get(url=server.url("/news")).original.capture == first
    first.site.captures.filter(pk=first.pk).update(withheld=True)
    assert "The news" in raw(server.url("/news"))


@pytest.mark.parametrize(
    "damage", [None, lambda data: data[:150], lambda data: data[:40] + b"x" * 400, lambda data: b""]
)
def test_a_missing_or_damaged_file_gets_a_clear_page(scene, settings, replay, damage):
    path = settings.CAPTURES_DIR / Resource.objects.get().file.name
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    response = replay.get(f"/web/{STAMP}id_/{URL}")
    assert response.status_code == 503 and b"missing or damaged" in response.content
    assert replay.get(f"/web/{STAMP}rec_/{URL}")["X-Redirect-Status"] == "503"


def test_a_raw_reply_takes_two_queries(scene, replay, django_assert_num_queries):
    with django_assert_num_queries(2):
        assert replay.get(f"/web/{STAMP}id_/{URL}").status_code == 200


@pytest.mark.parametrize(
    "path",
    [
        *("/web/99999999/a.example/", "/web/0000id_/a.example/", f"/web/{'9' * 30}id_/a.example/", "/web/*/http://["),
        *(f"/web/{STAMP}id_/{URL}%00?%00", "/web/timemap/link/x y", "/web/static/../x", "/staff/", "/api/v1/"),
        *(f"/web/99991231235959/{URL}x", f"/web/0001/{URL}x", f"/web/{STAMP}{'9' * 16}/{URL}"),
    ],
)
def test_odd_addresses_are_not_found(scene, replay, path):
    response = replay.get(path)
    assert response.status_code == 404 and b"Not in the archive" in response.content
