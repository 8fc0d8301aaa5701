"""Both kinds of sign-in in a browser, which alone enforces the content security policy."""

import pytest
from playwright.sync_api import expect

from collection.accounts import second_factor
from collection.accounts.groups import add_group_role
from tests.collection.accounts.signing_in import PASSWORD, app_from, next_code
from tests.support.browser import chromium, new_visitor
from tests.support.walking import violations_in


@pytest.mark.sqlite_only
def test_signing_in_through_the_provider_and_with_a_code(curator, collection, provider, live_server, settings):
    settings.APP_URL = live_server.url
    add_group_role("it", "administrator")
    second_factor.set_required(True)
    provider.knows("ida", name="Ida Example", groups=["it"])
    seen, complaints = [], []

    def arrives_at(heading):
        expect(page.get_by_role("heading", name=heading, exact=True).first).to_be_visible()
        seen.append((heading, page.content()))

    def give_password():
        page.get_by_role("button", name="Sign out").click()
        page.goto(f"{live_server.url}/staff/")
        page.get_by_label("User name").fill("curator")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")

    def give_code(code):
        page.get_by_label("Code", exact=True).fill(code)
        page.keyboard.press("Enter")

    with chromium() as browser:
        page = new_visitor(browser)
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(f"{live_server.url}/staff/administration/sign-in/")
        arrives_at("Sign in")
        page.get_by_role("link", name="Sign in with Exampleton ID").click()
        page.get_by_placeholder("sub").fill("ida")
        page.get_by_role("button", name="Authorize").click()
        arrives_at("Your first time here")
        page.get_by_role("button", name="create my account").click()
        arrives_at("Roles from groups")

        give_password()
        arrives_at("Set up a second factor")
        assert page.get_by_role("img", name="QR code").evaluate("image => image.decode().then(() => image.width)") > 100
        app = app_from(page.content())
        give_code(app.now())
        arrives_at("Your recovery codes")
        page.get_by_role("link", name="I have kept them").click()
        give_password()
        arrives_at("Enter your code")
        give_code(next_code(app))
        expect(page.get_by_role("heading", name="Today", exact=True)).to_be_visible()
        assert not [text for text in complaints if "Content Security Policy" in text]
        assert not violations_in(page, seen)
