"""A reviewer's main job, in Chromium."""

import re

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, become_first_administrator, replayed


def test_a_capture_that_lacks_its_stylesheet_is_queued_patched_replayed_and_accepted(archive, web, page):
    server = web()
    stylesheet = server.pages.pop("/site.css")
    archive.serve()
    archive.collect("vote", [server.url()])
    server.pages["/site.css"] = stylesheet

    become_first_administrator(page, archive)
    page.get_by_role("link", name="1 site awaits review").click()
    expect(page.get_by_role("row", name=re.compile("Serious finding.*Stylesheet missing"))).to_be_visible()
    page.get_by_role("button", name="Review the next site").click()
    expect(page.get_by_text("1 stylesheet is missing.").first).to_be_visible()
    assert_accessible(page)

    page.get_by_label("An address, or a path on this site").fill("/site.css")
    page.keyboard.press("Enter")
    expect(page.locator("#answer")).to_contain_text("404 Not Found")
    page.get_by_label("Outstanding issues").fill("Typed before the patch")
    page.get_by_role("button", name="Patch the capture").click()
    expect(page.get_by_role("heading", name="Stylesheet missing")).to_have_count(0)
    expect(page.get_by_label("Actions taken")).to_have_value(re.compile("1 of 1 URL obtained"))
    expect(page.get_by_label("Outstanding issues")).to_have_value("Typed before the patch")

    with page.expect_popup() as opened:
        page.keyboard.press("v")
    expect(replayed(opened.value).get_by_role("heading", name="Welcome")).to_have_css("color", "rgb(1, 2, 3)")

    for key in "2as":
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="Nothing awaits review")).to_be_visible()
    page.get_by_role("link", name="Figures").click()
    expect(page.get_by_text("2 of 2; 1 opened by a reviewer")).to_be_visible()
    page.get_by_role("link", name="See the policy").click()
    page.get_by_label("Verification rate").fill("35")
    expect(page.get_by_role("heading", name="What 35% means")).to_be_visible()
