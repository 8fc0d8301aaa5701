"""Chromium, which can reach nothing but this machine."""

from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import program

PATIENCE_MS = 60_000


@contextmanager
def chromium(*, whole=False):
    # The headless shell does the same work in less than half the time, but has no PDF viewer.
    shell = [] if whole else ["chromium-headless-shell"]
    path = program(*shell, "chromium", "chromium-browser", "google-chrome")
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.*"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        # A context's own setting for the tests' certificates does not reach service workers.
        switches = [only_loopback, "--disable-background-networking", "--ignore-certificate-errors"]
        yield playwright.chromium.launch(executable_path=path, args=switches)


@pytest.fixture
def browser():
    """One for each test: while Playwright's event loop runs, Django refuses this thread the database."""
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    return new_visitor(browser)


def new_visitor(browser):
    """A page with no cookies."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.set_default_timeout(PATIENCE_MS)
    return context.new_page()


def become_first_administrator(page, archive, password="a long test password"):
    page.goto(archive.first_administrator_link)
    page.get_by_label("User name").fill("admin")
    page.get_by_label("Password", exact=True).fill(password)
    page.get_by_label("Password confirmation").fill(password)
    page.get_by_role("button", name="Create the administrator").click()
    expect(page.get_by_role("heading", name="Today", exact=True)).to_be_visible()


def replayed(page):
    """The archived page under the banner."""
    return page.frame_locator("iframe[name=___wb_replay_top_frame]")


def assert_accessible(page):
    violations = Axe().run(page).response["violations"]
    assert not [(found["id"], found["nodes"][0]["html"]) for found in violations], page.url
