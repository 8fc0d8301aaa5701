import pytest
from playwright.sync_api import expect

from tests.appraisal.steps import archived, link, suggested
from tests.support.browser import assert_accessible, chromium, new_visitor


@pytest.mark.sqlite_only
def test_in_chromium_a_suggestion_becomes_an_approved_site(collection, cast, live_server, settings):
    settings.APP_URL = live_server.url
    for name in ("levee", "dyke"):
        relief = link("http://relief.example/give", "Flood shelter", "Volunteers run the", "by the river")
        archived(collection, name, relief, link("http://shoes.example/", "Cheap shoes"))
    suggested(collection)
    cookies = cast.client("curator").cookies
    with chromium() as browser:
        page = new_visitor(browser)
        page.context.add_cookies([{"name": n, "value": c.value, "url": live_server.url} for n, c in cookies.items()])
        page.goto(f"{live_server.url}/staff/collections/vote/appraisal/")
        page.get_by_text("Who links to it, and in what words").first.click()
        expect(page.get_by_text("Volunteers run the Flood shelter by the river").first).to_be_visible()
        assert_accessible(page)
        page.get_by_role("button", name="Dismiss shoes.example").click()
        page.get_by_role("button", name="Nominate relief.example").click()
        page.get_by_role("link", name="Review the nomination").click()
        page.get_by_role("button", name="Approve", exact=True).click()
        expect(page.get_by_text("No nomination awaits a decision")).to_be_visible()
    assert collection.sites.get(url="http://relief.example/").state == "approved"
    assert dict(collection.suggestions.values_list("key", "state")) == {
        "relief.example": "nominated",
        "shoes.example": "dismissed",
    }
