"""From a seed list to a replayed page, in the browser."""

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, become_first_administrator, new_visitor, replayed
from tests.support.servers import free_port


def archive_sites_and_replay_one(archive, browser, page, penny, sam):
    """Publishes the two servers' sites, and stops Penny's. `page` ends up signed in. Returns the reader's page."""
    become_first_administrator(page, archive, "a long test password")
    assert archive.get(archive.first_administrator_link).status == 404
    page.get_by_role("button", name="Sign out").click()
    page.goto(archive.url + "/staff/")
    page.get_by_label("User name").fill("admin")
    page.get_by_label("Password").fill("a long test password")
    page.get_by_role("button", name="Sign in").click()

    page.get_by_role("link", name="New collection").click()
    page.get_by_label("Title").fill("Test Election")
    page.get_by_label("Election: candidates").check()
    page.get_by_role("button", name="Create the collection").click()

    page.get_by_role("link", name="Add a site").click()
    page.get_by_label("Address of the site").fill(penny.url())
    page.get_by_label("Producer optional").fill("Placeholder, Penny")
    page.get_by_label("Producer type").select_option(label="Candidate")
    page.get_by_label("Office").select_option(label="Governor")
    assert_accessible(page)
    page.get_by_role("button", name="Nominate", exact=True).click()
    page.get_by_role("button", name="Approve").click()
    page.get_by_role("button", name="Capture now").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Finished")  # with no reload
    assert_accessible(page)
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Replay").click()
    expect(opened.value.get_by_role("banner")).to_contain_text("Staff preview")
    expect(replayed(opened.value).get_by_role("heading")).to_have_text("Welcome")
    assert archive.get(opened.value.url).status == 404
    page.get_by_role("link", name="Back to the site").click()
    page.get_by_role("button", name="Publish, and launch the collection").click()
    page.get_by_role("button", name="Publish", exact=True).click()
    expect(page.get_by_text("1 site is open to the public")).to_be_visible()
    assert_accessible(page)

    rows = f'URL,Name,Producer type,Office\n{sam.url()},"Sample, Sam",Candidate,Senate\nnot a site,,,\n'
    rows += f"http://127.0.0.1:{free_port()}/,Gone,Press,\n"
    page.get_by_role("link", name="Sites", exact=True).click()
    page.get_by_role("link", name="Upload a list").click()
    page.get_by_label("List of sites").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": rows.encode()}
    )
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("“not a site” is not a web address")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("link", name="Review the nominations").click()
    page.get_by_label("Tick every row on this page").check()
    page.get_by_role("button", name="Approve").click()
    page.get_by_role("link", name="Sites", exact=True).click()
    for name in ("Sample, Sam", "Gone"):
        page.get_by_role("checkbox", name=name).check()
    page.get_by_role("button", name="Capture now").click()
    page.get_by_role("link", name="Captures", exact=True).click()
    expect(page.get_by_role("row", name="Gone").first).to_contain_text("could not be reached")
    expect(page.get_by_role("row", name="Sample, Sam").first).to_contain_text("Finished")
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("button", name="Publish all draft records").click()
    page.get_by_role("button", name="Publish", exact=True).click()
    expect(page.get_by_text("2 sites are open to the public; 1 stays closed (1: not captured yet)")).to_be_visible()

    penny.stop()
    reader = new_visitor(browser)
    reader.goto(archive.url)
    reader.get_by_role("link", name="Test Election").click()
    reader.get_by_role("link", name="Candidate 2").click()
    assert_accessible(reader)
    reader.get_by_role("link", name="Governor 1").click()
    reader.get_by_role("link", name="Placeholder, Penny").click()
    expect(reader.get_by_role("heading", level=1)).to_have_text("Penny Placeholder for Governor")
    assert_accessible(reader)
    reader.get_by_role("link", name="Visit the archived site").click()
    expect(reader.get_by_role("banner")).to_contain_text("You are viewing an archived copy")
    expect(replayed(reader).get_by_role("heading")).to_have_css("color", "rgb(1, 2, 3)")
    expect(replayed(reader).locator("img")).to_have_js_property("naturalWidth", 1)
    replayed(reader).get_by_role("link", name="News").click()
    expect(replayed(reader).get_by_role("heading")).to_have_text("The news")
    expect(reader.get_by_role("banner")).to_contain_text(penny.url("/news"))
    assert reader.url.startswith(archive.replay_url) and reader.url.endswith(penny.url("/news"))
    reader.get_by_role("link", name="About this site").click()
    expect(reader.get_by_text("Web Archive Record")).to_be_visible()
    return reader
