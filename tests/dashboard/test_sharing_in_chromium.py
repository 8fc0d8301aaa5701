"""A curator joins twins, lists a site and moves it, on pages that pass axe."""

import pytest
from playwright.sync_api import expect

from access.policy import launches
from collection.lifecycle import create_collection
from tests.access.scene import Scene
from tests.support import make
from tests.support.browser import assert_accessible, chromium, new_visitor
from tests.support.content_routes import URL
from tests.support.stored import stored_capture


@pytest.mark.long
def test_a_curator_joins_lists_and_moves(live_server, collection, cast, tmp_path):
    scene = Scene(collection, cast)
    other = create_collection("local", "Local Politics", template="election")
    launches.launch(other, None)
    stored_capture(make.approved_site(other, URL, "Penny Placeholder", "candidate"), {URL: "Again"})
    dark = create_collection("draft", "Next Year")
    second = make.approved_site(dark, "http://sam.example/", "Sam Sample")
    stored_capture(second, {second.url: "Sam"})
    record = scene.site.record.get_absolute_url()
    session = cast.client("administrator").cookies["sessionid"].value
    with chromium() as browser:
        page = new_visitor(browser)
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])

        def look(name):
            assert_accessible(page)
            page.screenshot(path=tmp_path / f"{name}.png", full_page=True)

        page.goto(live_server.url + scene.site.get_absolute_url())
        look("twin")
        page.goto(f"{live_server.url}/staff/")
        page.get_by_role("link", name="Join the twins").click()
        look("twins")
        page.get_by_role("button", name="Join those ticked").click()
        look("join")
        page.get_by_role("button", name="Join", exact=True).click()
        expect(page.get_by_text("No twins")).to_be_visible()
        page.goto(live_server.url + record)
        expect(page.get_by_role("link", name="Local Politics")).to_be_visible()
        look("record")

        page.goto(live_server.url + second.get_absolute_url())
        page.get_by_role("link", name="List or move").click()
        page.get_by_label("The other collection").select_option("local")
        look("choose")
        page.get_by_role("button", name="List it there too").click()
        look("listing")
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.set_viewport_size({"width": 1280, "height": 800})
        page.get_by_role("button", name="Make this its home").first.click()
        look("move")
        page.get_by_role("button", name="Move it").click()
        expect(page.get_by_text("is now the site's home")).to_be_visible()
        page.get_by_role("link", name="Sites", exact=True).click()
        look("sites")
