"""What a browser showed of an open page is not searchable while it may quote something closed."""

import io

import pytest
from django.conf import settings
from warcio.warcwriter import WARCWriter

from access.policy import rules
from catalog.fulltext import indexer, tasks
from collection.sites.seeds import add_seed
from crawler.content.renderings import Rendering
from preservation.erasure.orders import draft, order_erasure
from preservation.stores.rounds import look_after_stores
from tests.access.scene import Scene, days_ago
from tests.catalog.texts import paths
from tests.support.content_routes import URL
from tests.support.stored import stored_capture
from tests.testweb.wire import Reply

OTHER = "http://other.example/"
CLOSINGS = {
    "taken down": lambda scene: scene.take_down(OTHER + "part"),
    "refused": lambda scene: scene.answer("refused"),
    "for the reading room": lambda scene: scene.answer("reading-room"),
    "embargoed": lambda scene: scene.embargo(until=days_ago(-1)),
}


def quoting(collection, cast, kind="text/html", source=OTHER):
    """A scene whose site is another than the one whose page shows that site's words."""
    scene = Scene(collection, cast)
    pages = {source + "part": Reply(b"<script>Okapi</script>", kind), URL + "news": "<h1>Zebra</h1>"}
    capture = stored_capture(scene.site, {URL + "home": "Home"} | pages, crawl_settings={"engine": "browser"})
    with (settings.CAPTURES_DIR / capture.files.get().name).open("ab") as file:
        writer = WARCWriter(file)
        for target, mime, content in Rendering("News", "Zebra Okapi").records(URL + "news"):
            writer.write_record(writer.create_warc_record(target, "resource", io.BytesIO(content), len(content), mime))
    scene.site = scene.add_site(OTHER)
    return scene


@pytest.mark.both_databases
@pytest.mark.parametrize("kind", ["text/html", "application/json"])
@pytest.mark.parametrize("closing", CLOSINGS)
def test_the_words_go_at_once_and_the_page_is_still_found_by_its_own(collection, cast, reader, closing, kind):
    scene = quoting(collection, cast, kind)
    assert paths(reader, "okapi") == ["news"]
    CLOSINGS[closing](scene)
    assert reader.get("/api/v1/search/pages/", {"q": "okapi"}).json()["results"] == []
    assert (paths(reader, "okapi"), paths(reader, "zebra")) == ([], ["news"])


def test_they_stay_out_if_the_capture_is_indexed_later_and_come_back_after_an_embargo(
    collection, cast, reader, monkeypatch
):
    tomorrow = days_ago(-1)
    quoting(collection, cast).embargo(until=tomorrow)
    assert paths(reader, "okapi") == []
    monkeypatch.setattr(rules, "today", lambda: tomorrow)
    tasks.review_quotations()
    assert paths(reader, "okapi") == ["news"]


def test_they_go_when_a_refused_site_gains_their_address(collection, cast, reader):
    scene = quoting(collection, cast, source="http://third.example/").answer("refused")
    assert paths(reader, "okapi") == ["news"]
    add_seed(scene.site, "http://third.example/", None)
    tasks.review_quotations()
    assert paths(reader, "okapi") == []


def test_a_takedown_that_comes_while_the_page_is_read_is_obeyed(collection, cast, reader, monkeypatch):
    scene, read = quoting(collection, cast), indexer._read

    def interrupted(pages):
        monkeypatch.setattr(indexer, "_read", read)
        scene.take_down(OTHER + "part")
        return read(pages)

    monkeypatch.setattr(indexer, "_read", interrupted)
    assert paths(reader, "okapi") == []


def test_the_words_of_an_erased_frame_go_for_good(collection, cast, reader):
    quoting(collection, cast)
    assert paths(reader, "okapi") == ["news"]
    order_erasure(draft([OTHER + "part"], "Case 7"), None)
    look_after_stores()
    assert (paths(reader, "okapi"), paths(reader, "zebra")) == ([], ["news"])


def test_a_closed_picture_costs_no_text(collection, cast, reader):
    quoting(collection, cast, "image/png").answer("refused")
    assert paths(reader, "okapi") == ["news"]
