"""Which of many copies replay serves."""

import json
from datetime import timedelta

import pytest

from access.policy.decision import PUBLIC
from acquisition.models import Capture, Resource
from catalog.fulltext.hits import hits_of
from catalog.fulltext.indexer import index_all
from catalog.fulltext.parser import parse
from catalog.fulltext.question import Order, Question
from catalog.fulltext.search import find
from crawler.surt import url_key
from tests.support.content_routes import STAMP, URL
from tests.support.make import body
from tests.support.stored import ELECTION_DAY, moved, stored_capture
from tests.testweb.wire import NOT_FOUND, Reply


@pytest.fixture
def store(scene):
    return lambda pages, days=0, **fields: stored_capture(scene.site, pages, ELECTION_DAY + timedelta(days), **fields)


@pytest.fixture
def text(replay):
    return lambda url, when=STAMP: body(replay.get(f"/web/{when}id_/{url}", follow=True)).decode()


def repeat(capture, urls):
    """Index the capture's one record again under each of these addresses, a second apart."""
    row = Resource.objects.filter(capture=capture).values().get()
    Resource.objects.bulk_create(
        Resource(**row | {"id": None, "url": url, "key": url_key(url), "at": row["at"] + timedelta(seconds=n)})
        for n, url in enumerate(urls, 1)
    )


@pytest.mark.both_databases
def test_the_nearest_of_thousands_of_cache_busted_copies_is_served(store, text):
    busted = URL + "results.json?_=%d"
    repeat(store({busted % 0: "early"}), [busted % n for n in range(1, 2100)])
    store({busted % 99000: "late"}, 100)
    repeat(store({busted % 99100: "withheld"}, 101, withheld=True), [busted % n for n in range(99101, 99130)])
    store({busted % 99200: NOT_FOUND}, 102)
    assert [text(busted % 99999, when) for when in (STAMP, "2004")] == ["early", "late"]


@pytest.mark.both_databases
@pytest.mark.parametrize("name", ["site.css", "style"])
def test_a_patched_stylesheet_is_served_however_many_stand_ins_lie_nearer(store, text, name):
    bad = store({URL + name: "<p>Too busy"})
    repeat(bad, [URL + name] * 25)
    Resource.objects.filter(capture=store({URL + name: Reply(b"p {}", "text/css")}, 30)).update(capture=bad)
    Capture.objects.get(pk=bad.pk).patches.create(wanted=[], crawl_settings={}, state="finished")
    assert text(URL + name) == "p {}"


def test_a_web_page_that_is_named_like_a_picture_is_still_served(store, text):
    store({URL + "File:Map.png": "about the map"})
    store({URL + "File:Map.png": moved(URL + "maps"), URL + "maps": "all maps"}, 50)
    assert text(URL + "File:Map.png") == "about the map"


def fetched_again(capture, other, minutes):
    """Move another stored capture's records into this one, as if they were fetched that much later."""
    other.resources.update(capture=capture, at=capture.captured_at + timedelta(minutes=minutes))


@pytest.mark.both_databases
def test_of_a_captures_two_copies_of_a_page_the_last_is_shown(store, replay, text):
    url = URL + "twice"
    capture = store({url: "Numbat as sent"}, finished_at=ELECTION_DAY + timedelta(hours=1))
    fetched_again(capture, store({url: "Numbat rendered"}), 40)
    store({url: "Earlier"}, -0.01)  # nearer to the first copy than the last is
    assert body(replay.get(f"/web/{STAMP}rec_/{url}")) == b"Numbat rendered"
    assert replay.get(f"/web/{STAMP}/{url}")["Memento-Datetime"] == "Tue, 05 Nov 2002 12:40:00 GMT"
    listed = body(replay.get(f"/web/timemap/link/{url}")).decode()
    assert "20021105124000" in listed and STAMP not in listed and listed.count("memento") == 2
    assert text(url) == "Numbat as sent"  # as the CDX lists it
    index_all()
    (hit,) = hits_of(find(Question(parse("numbat"), order=Order.OLDEST), PUBLIC)[:], None, PUBLIC)
    assert (hit.version_count, hit.plain_snippet) == (1, "Numbat rendered")


@pytest.mark.parametrize(("minutes", "fields"), [(90, {}), (40, {"crawl_settings": {}})], ids=["patched", "imported"])
def test_a_patch_or_an_import_replaces_no_good_copy(store, replay, minutes, fields):
    url = URL + "twice"
    capture = store({url: "first"}, finished_at=ELECTION_DAY + timedelta(hours=1), **fields)
    fetched_again(capture, store({url: "second"}), minutes)
    assert body(replay.get(f"/web/{STAMP}rec_/{url}")) == b"first"
    assert body(replay.get(f"/web/timemap/link/{url}")).count(b"memento") == 2


def rows_from(start, draw):
    return Reply(json.dumps({"draw": draw, "rows": start}).encode(), "application/json")


@pytest.mark.parametrize("columns", [1, 120], ids=["short", "longer than a key"])
def test_a_table_is_paged_in_any_order(store, replay, columns):
    def address(start, draw):
        named = "".join(f"columns%5B{n}%5D=true&" for n in range(columns))
        return f"{URL}donors?draw={draw}&{named}start={start}&length=10"

    store({URL: "home"} | {address(10 * n, n + 1): rows_from(10 * n, n + 1) for n in range(15)})
    for draw, start in enumerate([0, 140, 0, 30], 1):
        assert replay.get(f"/web/{STAMP}rec_/{address(start, draw)}").json() == {"draw": draw, "rows": start}
    assert replay.get(f"/web/{STAMP}rec_/{address(150, 5)}").status_code == 404
    assert replay.get(f"/web/{STAMP}id_/{address(0, 7)}").json()["draw"] == 1


@pytest.mark.parametrize(
    ("stored", "asked", "is_found"),
    [
        ("more?page=2&_wpnonce=1a2b", "more?page=2&_wpnonce=9z8y", True),
        ("more?page=2&csrf_token=1a2b", "more?page=3&csrf_token=9z8y", False),
        ("lottery?draw=12", "lottery?draw=13", False),
        ("lottery?draw=12&game=a&year=2002&lang=en", "lottery?draw=13&game=a&year=2002&lang=en", False),
        ("notice?annonce=1", "notice?annonce=2", False),
    ],
)
def test_tokens_are_ignored_and_numbers_that_may_mean_something_are_not(store, text, stored, asked, is_found):
    store({URL + stored: "the answer"})
    assert (text(URL + asked) == "the answer") is is_found


@pytest.mark.parametrize(
    ("kind", "template"),
    [
        ("application/x-www-form-urlencoded", "draw=%(visit)d&start=%(page)d&length=10&q="),
        ("application/json", '{"jsonrpc": "2.0", "id": %(visit)d, "method": "list", "params": [%(page)d]}'),
        ("application/json", '{"page": %(page)d, "sent": 170000000000%(visit)d, "csrf": "x%(visit)d"}'),
        (
            "multipart/form-data; boundary=b",
            '--b\r\nContent-Disposition: form-data; name="nonce"\r\n\r\n%(visit)d\r\n'
            '--b\r\nContent-Disposition: form-data; name="page"\r\n\r\n%(page)d\r\n--b--\r\n',
        ),
    ],
)
def test_a_post_that_differs_in_counters_and_tokens_gets_its_own_answer(store, replay, kind, template):
    def sent(page, visit):
        return (template % {"page": page, "visit": visit}).encode()

    def post(page):
        return replay.generic("POST", f"/web/{STAMP}rec_/{URL}api", sent(page, 9), kind)

    store({URL: "home"} | {(URL + "api", kind, sent(n, n)): f"page {n}" for n in (1, 2, 3)})
    assert [post(2).content, post(1).content, post(4).status_code] == [b"page 2", b"page 1", 404]
