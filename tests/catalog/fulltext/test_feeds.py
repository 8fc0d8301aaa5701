"""Finding a feed's items, and cataloguing and checking a feed that is a seed."""

import pytest

from catalog.records.front_pages import read_front_pages
from qa.checks.completeness import Completeness
from qa.checks.evidence import gather
from qa.models import Code
from tests.access.scene import Scene
from tests.catalog.texts import answer, marked, page, paths
from tests.support import make
from tests.support.content_routes import URL
from tests.support.stored import stored_capture
from tests.testweb.casebook import xml
from tests.testweb.podcasts import episode, rss
from tests.testweb.wire import Reply


@pytest.fixture
def site(collection, cast):
    return Scene(collection, cast).site


@pytest.mark.both_databases
@pytest.mark.parametrize("kind", ["application/rss+xml", "text/xml", "text/plain", "text/html"])
def test_a_search_leads_to_the_item(site, reader, kind):
    feed = rss(episode("Tides", text="The okapi swims"), episode("Ferries", text="<p>A tapir sails</p>"), type=kind)
    stored_capture(site, {URL + "feed": feed, URL + "map.xml": xml("<urlset>tapir</urlset>")})
    (hit,) = answer(reader, "tapir")["results"]
    assert (hit["title"], marked(hit), hit["kind"]) == ("Ferries", "A [tapir] sails", "feed")
    assert "/feed#item-2" in str(hit)
    assert paths(reader, "tides") == ["feed"]
    assert paths(reader, "okapi tapir") == []
    assert "map.xml" not in paths(reader, site=site.pk)


def test_a_page_is_not_found_again_in_each_feed(site, reader):
    feed = rss(episode("Tides", text="The okapi swims"), episode("Ferries", text="A tapir sails"))
    pages = {URL + "tides": page("Tides | Harbour", "The okapi swims"), URL + "feed": feed, URL + "tag/feed": feed}
    stored_capture(site, pages | {URL + "all/feed": rss(episode("Ferries", text="A tapir sails"))})
    assert paths(reader, "okapi") == ["tides"]
    assert len(paths(reader, "tapir")) == 1


def test_the_last_of_many_long_items_is_found(site, reader):
    items = (episode(f"Episode n{n}", text="word " * 100) for n in range(3000))
    stored_capture(site, {URL + "feed": rss(*items)})
    assert "#item-3000" in str(answer(reader, "n2999")["results"])


def test_a_feed_as_the_seed(collection, web):
    items = [episode("One", "/1.mp3"), episode("Two", "/2.mp3")]
    server = web({"/feed": rss(*items), "/1.mp3": Reply(b"ID3", "audio/mpeg"), "/feed.xsl": xml("<a/>")})
    capture = make.public_capture(collection, server.url("/feed"))
    assert read_front_pages([capture.pk])[capture.pk] == ("Harbour Talk", "eng", "News from the quay.")
    (score,) = Completeness(gather([capture])[0]).scores
    assert [(loss.code, loss.detail) for loss in score.losses] == [(Code.PLAYER_EMPTY, server.url("/2.mp3"))]
