"""The wheel holds all that the product needs."""

import re
import subprocess
import sys

from playwright.sync_api import expect

from tests.preservation.mets_checks import checked_tree
from tests.research.journey import find_the_day_on_which_a_candidate_changed_his_mind
from tests.support.archive import Archive
from tests.support.browser import become_first_administrator, new_visitor, replayed
from tests.support.needs import ROOT
from tests.support.walking import staff_pages, violations_in


def test_the_wheel_runs_the_demo_away_from_the_checkout(tmp_path, browser, page):
    target = tmp_path / "installed"
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", target, ROOT]
    subprocess.run(install, check=True)
    with Archive(tmp_path, [target / "bin/gleanery"], PYTHONPATH=str(target), GLEANERY_DEMO_DATA="demo") as demo:
        assert demo.evaluate("settings.STATICFILES_DIRS") == [str(target / "archive_site/static")]
        demo.serve("demo")
        assert demo.log.count("Captured 12 of 12 sites") == 2
        page.goto(demo.url)
        page.get_by_role("link", name="Example Election (fictional)").click()
        page.get_by_role("searchbox").fill("placeholder")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Placeholder, Penny").click()
        earlier, later = (link.get_attribute("href") for link in page.locator(".capture-timeline li a").all())
        page.goto(earlier)
        expect(replayed(page).locator("article")).to_have_count(1)
        page.goto(later)
        expect(replayed(page).locator("article")).to_have_count(2)
        find_the_day_on_which_a_candidate_changed_his_mind(browser, demo)
        page.goto(demo.url + "/staff/")
        page.get_by_label("User name").fill("cato")
        page.get_by_label("Password").fill(re.search(r"with the password (\S+)", demo.log)[1])
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="Example Election (fictional)").first).to_be_visible()
        assert len(list(staff_pages(page))) > 40  # a role that may do little is offered no link that refuses it
        administrator = new_visitor(browser)
        become_first_administrator(administrator, demo)
        pages = list(staff_pages(administrator))
        assert len(pages) > 130 and not violations_in(administrator, pages)
        assert demo.interrupt() == 0
        assert demo.evaluate("Collection.objects.count()") == 0  # the real data folder was left alone
        demo.environment["GLEANERY_DATA"] = "demo"
        demo.run("export", "bagit", "--collection", "exampleton-election", "--out", "bag")
    assert len(checked_tree(tmp_path / "bag/data/mets")) > 36
