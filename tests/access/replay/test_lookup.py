"""Which of many copies replay serves."""

from datetime import timedelta

import pytest

from acquisition.models import Capture, Resource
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
