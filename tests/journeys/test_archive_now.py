"""The two shortest ways through the product, with every click and every Enter counted."""

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, new_visitor, replayed
from tests.support.web import small_site
from tests.testweb.casebook import page as html

PASSWORD = "a long test password"
COUNTER = """
    addEventListener("click", (event) => event.isTrusted && event.detail && pressed(), true);
    addEventListener("keydown", ({ key, target }) => key === "Enter" && !target.matches("textarea") && pressed(), true);
"""


def counting(page):
    """A list that grows with each press, in any of the visitor's tabs."""
    presses = []
    page.context.expose_function("pressed", lambda: presses.append(1))
    page.context.add_init_script(COUNTER)
    return presses


def paste(page, text):
    expect(page.get_by_label("Addresses")).to_be_focused()  # so that it needs no click
    page.keyboard.insert_text(text)
    page.get_by_role("button", name="Archive them").click()


def test_five_clicks_publish_a_first_site_and_four_share_thirty_pages(archive, browser, page, web):
    head = '<!doctype html><html lang="en"><link rel=stylesheet href="/site.css">'
    stories = {
        f"/story/{n}": html(f"{head}<title>Story {n}</title><h1>Story {n}</h1><a href=/>Home</a> <a href=0>First</a>")
        for n in range(10)
    }
    home, papers = web(), [web(small_site() | stories) for _paper in range(3)]
    reader = new_visitor(browser)

    presses = counting(page)
    page.goto(archive.serve().first_administrator_link)
    page.get_by_label("User name").fill("admin")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    page.get_by_role("button", name="Create the administrator").click()
    paste(page, home.url())
    page.get_by_role("button", name="Publish for everyone").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Publish 1 record, and launch the collection?")
    assert archive.get(f"{archive.replay_url}/web/{home.url()}").status == 404
    page.get_by_role("button", name="Publish", exact=True).click()
    expect(page.get_by_text("1 site is open to the public")).to_be_visible()
    assert len(presses) == 4  # of at most 5
    reader.goto(f"{archive.replay_url}/web/{home.url()}")
    expect(replayed(reader).get_by_role("heading")).to_have_text("Welcome")

    page = new_visitor(browser)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    presses = counting(page)
    page.goto(archive.url + "/staff/")
    page.get_by_label("User name").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Password").press("Enter")
    page.get_by_role("link", name="Archive now").click()
    paste(page, "\n".join(paper.url(path) for paper in papers for path in stories))
    page.get_by_role("button", name="Copy the link").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert len(presses) == 4
    link = page.evaluate("navigator.clipboard.readText()")
    expect(page.get_by_role("heading", name="30 of 30 captured")).to_be_visible(timeout=300_000)  # with no reload
    assert_accessible(page)
    assert archive.count("collections_site") == 4

    reader.goto(link)
    expect(reader.get_by_role("link", name="Story")).to_have_count(30)
    assert_accessible(reader)
    reader.get_by_role("link", name="Story 7").first.click()
    expect(replayed(reader).get_by_role("heading")).to_have_text("Story 7")
    expect(replayed(reader).get_by_role("heading")).to_have_css("color", "rgb(1, 2, 3)")
    story = reader.url
    assert archive.get(f"{archive.replay_url}/web/{papers[0].url('/story/7')}").status == 404
    replayed(reader).get_by_role("link", name="First").click()
    expect(replayed(reader).get_by_role("heading")).to_have_text("Story 0")
    replayed(reader).get_by_role("link", name="Home").click()
    expect(reader.get_by_text("does not include this page")).to_be_visible()

    page.get_by_role("button", name="Revoke the link").click()
    page.get_by_role("button", name="Revoke", exact=True).click()
    expect(page.get_by_text("1 link is revoked")).to_be_visible()
    assert reader.goto(story).status == reader.goto(link).status == 404
