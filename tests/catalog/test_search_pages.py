"""The public pages in Chromium, without JavaScript of ours, wide and at phone width."""

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from catalog.drill.layouts import Level, set_layout
from catalog.fulltext.indexer import index_all
from catalog.models import Record
from catalog.records.publication import publish_collection
from catalog.tasks import refresh_records
from tests.access.pictured import pictured
from tests.access.scene import Scene
from tests.catalog.texts import page as html
from tests.support import make
from tests.support.browser import assert_accessible, chromium, new_visitor
from tests.support.content_routes import URL
from tests.support.stored import stored_capture


@pytest.mark.sqlite_only
def test_a_reader_drills_and_searches_on_pages_that_are_accessible_and_fit_a_phone(live_server, collection, cast):
    scene = Scene(collection, cast)
    make.approved_site(
        collection, f"http://{'long' * 15}.example/", "Long" * 20, "candidate", party="Green", state="OH"
    )
    publish_collection(collection, None)
    newest = stored_capture(scene.site, {URL: html("Penny " + "long" * 30, "A quagga")}, timezone.now())
    index_all()
    pictured(newest)
    Record.objects.update(stale=True)
    refresh_records()
    Record.objects.update(title="A wordy title " * 15)
    set_layout(Level(collection), ["type"], ["title"], 10)
    with chromium() as browser:
        page = new_visitor(browser)
        page.set_viewport_size({"width": 320, "height": 700})

        def check():
            assert_accessible(page)
            assert page.evaluate("document.documentElement.scrollWidth") == 320, page.url

        page.goto(live_server.url)
        assert page.locator("img.thumbnail").count() == 1
        check()
        page.get_by_role("link", name="Candidate").click()
        check()
        page.locator(".results thead a").last.click()
        expect(page.locator(".results tbody tr").first).to_be_in_viewport()
        page.get_by_role("link", name="Green").click()
        page.get_by_role("searchbox").fill("quagga")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Search the text of pages").click()
        page.get_by_text("2 versions match").click()
        assert page.locator(".hits img.thumbnail").count() == 1
        check()
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto(live_server.url + "/collections/?page=9")
        assert_accessible(page)
        page.goto(live_server.url + "/collections/vote/")
        assert page.locator(".results thead a").all_inner_texts()[-1] == "Title"
        assert page.locator(".results tbody th").first.bounding_box()["width"] > 200
