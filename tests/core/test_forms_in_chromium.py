"""static/forms.js, and what else a browser does to a form."""

import pytest
from django.core.signals import request_started
from playwright.sync_api import expect

from notification.models import Incoming
from tests.support.browser import chromium, new_visitor


@pytest.mark.sqlite_only
def test_unsaved_text_asks_before_it_is_lost_and_a_double_click_posts_once(collection, cast, live_server, settings):
    settings.APP_URL = live_server.url
    letter = f"{live_server.url}/staff/collections/vote/notices/letters/notice/"
    cookies, asked, posts = cast.client("curator").cookies, [], []

    def count_post(environ, **signal):
        if environ["REQUEST_METHOD"] == "POST":
            posts.append(environ["PATH_INFO"])

    def stay(dialog):
        asked.append(dialog.type)
        dialog.dismiss()

    def asks(control):
        with page.expect_event("dialog"):
            control.click(no_wait_after=True)
        return asked.pop() == "beforeunload" and page.url == letter

    def leave_unasked():
        today.click()
        expect(page.get_by_role("heading", name="Today", exact=True)).to_be_visible()
        page.goto(letter)

    request_started.connect(count_post)
    with chromium() as browser:
        page = new_visitor(browser)
        page.context.add_cookies([{"name": n, "value": c.value, "url": live_server.url} for n, c in cookies.items()])
        page.on("dialog", stay)
        subject, save = page.get_by_label("Subject"), page.get_by_role("button", name="Save")
        today = page.get_by_role("link", name="Today", exact=True)
        page.goto(letter)
        leave_unasked()

        subject.fill("Our {nonsense}")
        assert asks(today) and asks(page.get_by_role("button", name="Sign out")) and not posts
        save.click()
        expect(page.get_by_text("This letter has no placeholder")).to_be_visible()
        assert asks(today)

        subject.fill("Previewed")
        page.get_by_role("button", name="Preview").click()
        expect(page.get_by_text("Not saved yet")).to_be_visible()
        assert asks(today)

        posts.clear()
        save.evaluate("button => { button.click(); setTimeout(() => button.click(), 1); }")
        expect(page.get_by_text("Saved. Rounds")).to_be_visible()
        assert len(posts) == 1
        leave_unasked()

        # With htmx, a request that typing sets off is a preview, and one that the form's button sets off saves.
        page.locator("form.form").evaluate(
            """form => {
              const htmxed = {"hx-post": "?", "hx-swap": "none", "hx-trigger": "submit, input"};
              for (const [name, value] of Object.entries(htmxed)) form.setAttribute(name, value);
              form.addEventListener("htmx:afterRequest", ({ detail }) => {
                form.dataset.did = detail.requestConfig.triggeringEvent.type;
              });
              htmx.process(form);
            }"""
        )
        subject.fill("By htmx")
        page.locator("form[data-did=input]").wait_for()
        assert asks(today)
        save.click()
        page.locator("form[data-did=submit]").wait_for()
        leave_unasked()

        page.goto(f"{live_server.url}/takedown/")
        for label, text in (("Address of", "a.example"), ("and why", "Mine"), ("Your name", "Pat")):
            page.get_by_label(label).fill(text)
        page.get_by_label("Your e-mail address").press_sequentially("info@straße.example")
        with page.expect_navigation():
            page.locator("main button.primary").click()
    request_started.disconnect(count_post)
    assert not asked and collection.letters.get().subject == "By htmx"
    assert Incoming.objects.get().sender == "info@straße.example"


@pytest.mark.sqlite_only
def test_a_lists_preview_follows_its_options_so_that_import_takes_one_press(collection, cast, live_server, settings):
    settings.APP_URL = live_server.url
    client = cast.client("curator")
    preview = client.post("/staff/collections/vote/import/", {"text": "Who,URL\nAnn,a.example\n"}).url
    with chromium() as browser:
        page = new_visitor(browser)
        cookies = [{"name": name, "value": each.value, "url": live_server.url} for name, each in client.cookies.items()]
        page.context.add_cookies(cookies)
        page.goto(live_server.url + preview)
        page.get_by_label("Read Who as").select_option("name")
        expect(page.locator(".import-rows")).to_contain_text("Ann")
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.get_by_text("The import is finished")).to_be_visible()
    assert collection.producers.get().name == "Ann"
