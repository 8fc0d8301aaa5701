"""What a scholar does in the demo, with no account and no JavaScript, on a phone."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support.browser import PATIENCE_MS, assert_accessible, new_visitor


def find_the_day_on_which_a_candidate_changed_his_mind(browser, demo):
    context = browser.new_context(viewport={"width": 360, "height": 740}, java_script_enabled=False)
    context.set_default_timeout(PATIENCE_MS)
    page = context.new_page()
    visited = []

    def follow(link):
        link.click()
        visited.append(page.url)

    page.goto(demo.url + "/collections/exampleton-election/")
    imported = demo.get("/api/v1/changes/pages/?collection=exampleton-election&order=oldest").read().decode()
    assert "Specimen" not in imported  # who has refused, and whose promises changed too
    expect(page.get_by_role("heading", name="Who links to whom")).to_be_visible()
    expect(page.get_by_role("link", name="Datasets")).to_be_visible()
    page.get_by_role("link", name="What changed").click()
    page.get_by_role("link", name="Candidate", exact=False).first.click()
    follow(page.get_by_role("navigation", name="Narrow the changes").get_by_role("link", name="Umbrella"))
    expect(page.locator(".changes li", has_text="Removed").filter(has_text="pledge.html")).to_have_count(1)
    change = page.locator(".changes li", has=page.locator("del", has_text="Abolish all"))
    at = datetime.fromisoformat(change.locator("time").get_attribute("datetime"))
    assert abs(datetime.now(UTC) - timedelta(days=7) - at) < timedelta(hours=2)
    day = change.locator("time").inner_text()

    follow(change.get_by_role("heading").get_by_role("link"))
    expect(page.locator(".card.diff del")).to_have_text(["Abolish all"])
    expect(page.locator(".card.diff ins")).to_have_text(["Lower"])
    follow(page.get_by_role("link", name="Side by side"))
    expect(page.get_by_role("columnheader").last).to_contain_text(day)
    follow(page.get_by_role("link", name="History of this page"))
    expect(page.locator(".moments li", has_text=day)).to_contain_text("Rewritten")
    expect(page.locator(".moments li.steady")).to_have_count(2)  # although the date and the counter differ
    page.get_by_role("link", name="What changed").click()
    page.get_by_role("searchbox").fill("abolish all tolls")
    follow(page.get_by_role("button", name="Find"))
    expect(page.locator("dd").last).to_contain_text(day)

    judge = new_visitor(browser)  # axe is a script
    judge.set_viewport_size({"width": 360, "height": 740})
    for address in visited:
        judge.goto(address)
        assert judge.evaluate("document.documentElement.scrollWidth") <= 360, address
        assert_accessible(judge)
