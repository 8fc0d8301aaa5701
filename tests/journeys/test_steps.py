"""A curator gives a site steps in Chromium, and a reader finds and replays what they brought."""

import pytest
from playwright.sync_api import expect

from tests.crawler.browsing import data
from tests.crawler.test_pressing import scripted
from tests.support.browser import assert_accessible, become_first_administrator, replayed
from tests.support.needs import eventually
from tests.testweb.casebook import page as html
from tests.testweb.casebook import prose

GATE = "<button onclick=\"document.cookie = 'age=1'; location.reload()\">I am over 18</button>"
FRONT = """<h1>The cellar door</h1><form action=/find><input name=q aria-label=Search></form>
<input placeholder=Postcode onchange="get(at('shops', this.value)).then((d) => say(d.text))">"""


@pytest.mark.long
def test_what_steps_bring_is_searched_and_replayed(archive, web, page):
    def front(request):
        return scripted(FRONT if "age=1" in request.headers.get("cookie", "") else GATE)

    results = html(f"<h1>Three merlots</h1>{prose(2)}")
    server = web({"/": front, "/shops/4021": data(text="Quokka Cellars"), "/find?q=merlot": results})
    archive.environment["GLEANERY_BROWSERS"] = "1"
    archive.serve()
    archive.collect("wine", [server.url()], capture=False)
    become_first_administrator(page, archive)
    page.goto(f"{archive.url}/staff/sites/1/")
    page.get_by_role("link", name="Tell the browser what to press or type").click()
    page.get_by_label("Its words").fill("I am over 18")
    for number, (words, text) in enumerate([("Postcode", "4021"), ("Search", "merlot")], 2):
        page.get_by_role("button", name="Add a step").click()
        step = page.get_by_role("group", name=f"Step {number}")
        step.get_by_label("What to do").select_option("enter")
        step.get_by_label("Its words").fill(words)
        step.get_by_label("Text to type").fill(text)
    assert_accessible(page)
    page.get_by_role("button", name="Save and test").click()
    expect(page.get_by_role("group", name="Steps").get_by_text("Done")).to_have_count(3)
    assert_accessible(page)

    archive.run("capture", "--collection", "wine", "--delay", "0")
    archive.run("publish", "--collection", "wine")
    server.stop()
    page.goto(f"{archive.url}/staff/captures/2/")
    page.goto(archive.url + page.get_by_role("link", name="Replay", exact=True).get_attribute("href"))
    inside = replayed(page)
    inside.get_by_placeholder("Postcode").fill("4021")
    page.keyboard.press("Enter")
    expect(inside.get_by_text("Quokka Cellars")).to_be_visible()
    inside.get_by_label("Search").fill("merlot")
    page.keyboard.press("Enter")
    expect(inside.get_by_role("heading", name="Three merlots")).to_be_visible()
    eventually(lambda: "Cellars" in page.request.get(f"{archive.url}/search/?q=quokka").text(), 30)
