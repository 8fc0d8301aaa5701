import re
from datetime import timedelta

import pytest
from selectolax.lexbor import LexborHTMLParser

from access.policy.withholding import set_withheld
from access.replay import memento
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
    assert "3 copies" in replay.get(calendar).text
    assert len(links(f"/web/*/{URL}news")) == 1
    set_withheld(scene.capture, True, "Defaced", None)
    assert links(calendar) == wanted[:2]


@pytest.mark.both_databases
def test_a_page_with_too_many_captures_is_listed_in_parts_that_link_on(collection, cast, replay, monkeypatch):
    monkeypatch.setattr(memento, "MAX_COPIES", 2)
    scene = Scene(collection, cast)
    times = [ELECTION_DAY + timedelta(200 * n) for n in range(5)]
    for at in times[1:]:
        stored_capture(scene.site, {URL: str(at)}, at)
    wanted = [f"/web/{at:%Y%m%d%H%M%S}/{URL}" for at in times]

    parts = []
    address = f"/web/*/{URL}"
    while address:
        page = LexborHTMLParser(replay.get(address).text)
        assert "too many copies to show at once" in page.text()
        copies = page.css('.opening p a[href^="/web/"]:not([href*="*"])')
        parts.append([node.attributes["href"] for node in copies])
        address = next((a.attributes["href"] for a in page.css("a") if a.text() == "Show earlier copies"), None)
    assert parts == [wanted[3:], wanted[1:3], wanted[:1]]
    assert wanted[0] in replay.get(f"/web/2002*/{URL}").text

    links = []
    addresses = [f"/web/timemap/link/{URL}"]
    while addresses:
        text = replay.get(addresses[0]).text
        links += re.findall(r'(/web/\d+/[^>]*)>; rel="([^"]*)"', text)
        addresses = re.findall(r'(/web/timemap/[^>]*)>; rel="timemap"', text)
    assert links == list(zip(wanted, ["first memento", *["memento"] * 3, "last memento"], strict=True))
