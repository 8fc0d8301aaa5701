"""A curator's work on sites, in a browser."""

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, become_first_administrator


def test_a_site_is_edited_from_two_windows_moved_and_counted(archive, page, tmp_path):
    listed = tmp_path / "list.csv"
    listed.write_text("URL,Name\npenny.example,Penny\nsam.example,Sam\n")
    archive.run("create_collection", "e", "--template", "election")
    archive.run("import_seeds", listed, "--collection", "e")  # not approved, so nothing is fetched
    archive.serve("web")
    become_first_administrator(page, archive)
    sites = page.url + "collections/e/sites/"
    page.goto(sites)
    page.get_by_role("link", name="Penny", exact=True).click()
    page.get_by_role("link", name="Edit", exact=True).click()

    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_label("Curatorial notes").fill("Theirs")
    other.get_by_label("Tags").fill("close race")
    other.get_by_role("button", name="Save").click()
    expect(other.get_by_text("Saved.")).to_be_visible()

    page.get_by_label("Producer type").select_option(label="Candidate")
    page.get_by_label("Office").select_option(label="Senate")
    page.get_by_label("Curatorial notes").fill("Mine")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("just changed this to: Theirs")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("link", name="close race")).to_be_visible()

    page.get_by_role("link", name="Add a seed").click()
    page.get_by_label("Address").fill("senator.example")
    page.get_by_label("The site has moved here").check()
    page.get_by_role("button", name="Add the seed").click()
    expect(page.get_by_role("link", name="http://senator.example/", exact=True)).to_be_visible()
    assert_accessible(page)

    page.get_by_role("heading", name="Seeds").hover(position={"x": 10, "y": 10})
    expect(page.locator(".meaning")).to_contain_text("An address at which the crawler starts")

    page.get_by_role("link", name="Sites", exact=True).click()
    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.get_by_label("Producer type")).to_be_hidden()
    page.get_by_text("More filters").click()
    expect(page.get_by_label("Producer type")).to_be_visible()
    page.set_viewport_size({"width": 1280, "height": 800})
    page.get_by_role("link", name="Producers", exact=True).click()
    page.get_by_role("link", name="Coverage").click()
    page.get_by_label("Count by").select_option(label="Candidate: Office")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_role("heading", name="Coverage: Candidate")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("row", name="Senate").get_by_role("link").last.click()
    page.get_by_label("Penny").check()
    page.get_by_role("button", name="Change…").click()
    page.get_by_label("Priority").select_option(label="High")
    assert_accessible(page)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("cell", name="High", exact=True)).to_be_visible()
