from datetime import timedelta

import pytest
from selectolax.lexbor import LexborHTMLParser

from access.policy.withholding import set_withheld
from collection.sites.seeds import move_site
from tests.access.scene import Scene
from tests.support.content_routes import URL
from tests.support.stored import ELECTION_DAY, stored_capture

NEW = "http://moved.example/"


@pytest.mark.both_databases
def test_a_records_calendar_has_the_open_captures_from_every_address(collection, cast, reader, replay):
    def links(address):
        return [node.attributes["href"] for node in LexborHTMLParser(replay.get(address).text).css(".times a")]

    scene = Scene(collection, cast)
    stored_capture(scene.site, {URL: "Second", URL + "news": "News"}, ELECTION_DAY + timedelta(1))
    move_site(scene.site, NEW, None)
    stored_capture(scene.site, {NEW: "Third"}, ELECTION_DAY + timedelta(2))
    calendar = reader.get(scene.site.record.get_absolute_url()).context["timeline"].calendar
    wanted = [f"/web/2002110{day}120000/{url}" for day, url in ((7, NEW), (6, URL), (5, URL))]
    assert links(calendar) == links(f"/web/*/{URL}") == wanted
    assert "3 captures" in replay.get(calendar).text
    assert len(links(f"/web/*/{URL}news")) == 1
    set_withheld(scene.capture, True, "Defaced", None)
    assert links(calendar) == wanted[:2]
