"""From a member of the public's nomination to an approved site, in the browser."""

import re
from email import message_from_bytes, policy

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, become_first_administrator, new_visitor
from tests.support.needs import eventually
from tests.support.web import small_site
from tests.testweb.wire import Reply


def mail_in(archive):
    files = (archive.data / "outbox").glob("*")
    return "".join(message_from_bytes(file.read_bytes(), policy=policy.default).get_content() for file in files)


def test_a_public_nomination_goes_through_the_queue_to_an_approved_site(archive, browser, page, web):
    home = web(small_site() | {"/old": Reply(status="301 Moved", headers={"Location": "/"})})
    archive.run("create_collection", "vote", "--template", "election")
    become_first_administrator(page, archive.serve())
    page.goto(archive.url + "/staff/collections/vote/settings/")
    page.get_by_role("link", name="Public pages").click()
    page.get_by_role("link", name="Public form").click()
    page.get_by_label("Take nominations from the public").check()
    page.get_by_role("button", name="Save").click()

    visitor = new_visitor(browser)
    visitor.goto(page.get_by_role("link", name="/collections/vote/nominate/").get_attribute("href"))
    visitor.get_by_label("Address of the site").fill(home.url() + "old")
    visitor.get_by_label("Whose site is it?").fill("Placeholder, Penny")
    visitor.get_by_label("Your e-mail address").fill("fran@home.example")
    assert_accessible(visitor)
    visitor.get_by_role("button", name="Send the nomination").click()
    expect(visitor.get_by_text("Awaiting a decision")).to_be_visible()

    page.get_by_role("link", name="Sites", exact=True).click()
    page.get_by_role("link", name="Nominations", exact=True).click()
    page.get_by_label("Placeholder, Penny").check()
    page.get_by_role("button", name="Return with question").click()  # is held back, and keeps the tick
    page.get_by_label("Reason for rejecting, or question").fill("Is this her own site?")
    page.get_by_role("button", name="Return with question").click()
    eventually(lambda: "Is this her own site?" in mail_in(archive))
    visitor.goto(re.search(r"Answer here: (\S+)", mail_in(archive))[1])
    visitor.get_by_label("Your answer").fill("Yes, it is on her posters.")
    visitor.get_by_role("button", name="Send the answer").click()
    expect(visitor.get_by_text("back in the queue")).to_be_visible()
    assert not home.log

    page.reload()
    page.get_by_role("link", name="Placeholder, Penny").click()
    expect(page.get_by_text("Yes, it is on her posters.")).to_be_visible()
    page.get_by_role("button", name="Check the live site").click()
    page.get_by_role("button", name="Use that address").click()
    page.get_by_label("What to capture").select_option(label="Three levels within this domain")
    expect(page.locator(".read-back")).to_contain_text("to a depth of 3 levels")
    page.get_by_label("Frequency").select_option(label="Weekly")
    assert_accessible(page)
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("1 site is approved")).to_be_visible()
    stored = archive.evaluate("[(s.state, s.url, s.profile.depth, s.bucket.slug) for s in Site.objects.all()]")
    assert stored == [["approved", home.url(), 3, "weekly"]]
    visitor.reload()
    expect(visitor.locator(".badge")).to_have_text("Approved")
    expect(visitor.get_by_text("to a depth of 3 levels")).to_be_visible()

    page.get_by_role("link", name="Add a site").click()
    bookmarklet = page.get_by_role("link", name="Add to Vote").get_attribute("href")
    page.goto(home.url() + "news")
    with page.context.expect_page() as opened:
        page.evaluate(bookmarklet.removeprefix("javascript:"))
    form = opened.value
    expect(form.get_by_label("Producer optional")).to_have_value("Penny Placeholder for Governor")
    expect(form.get_by_text("Within the scope of")).to_be_visible()
    form.get_by_label("Address of the site").fill(home.url().removeprefix("http://"))
    expect(form.get_by_text("Already in this collection")).to_be_visible()
