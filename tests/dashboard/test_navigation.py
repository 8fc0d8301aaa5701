"""The tabs of a collection, and of Administration."""

import re
from pathlib import Path

import pytest
from django.template.loader import get_template
from django.urls import resolve
from lxml import html

from dashboard.navigation import ADMINISTRATION, COLLECTION_TABS, sub_tab_of
from tests.support import make
from tests.support.needs import ROOT

HOME = "/staff/collections/vote/"
SUB_TABS = [each for tab in COLLECTION_TABS for each in tab.sub_tabs]
# Every tab and sub-tab of 0.1.0.
RELEASED = (Path(__file__).parent / "released_pages.txt").read_text().split()


def rows_of(response):
    return [[link.text.strip() for link in row.iter("a")] for row in html.fromstring(response.text).find_class("tabs")]


def marked(response):
    return html.fromstring(response.text).xpath("//ul[contains(@class, 'tabs')]//a[@aria-current]")


@pytest.mark.parametrize(
    ("who", "tabs"),
    [
        ("curator", "Overview Sites Captures Quality Owners Publish Settings"),
        ("acquisition", "Overview Sites Captures Quality Owners Publish"),
        ("reviewer", "Overview Sites Captures Quality"),
        ("cataloguer", "Overview Sites Captures Publish"),
        ("nominator", "Overview Sites Captures"),
    ],
)
def test_each_role_is_offered_the_tabs_that_it_can_use(cast, who, tabs):
    client = cast.client(who)
    assert rows_of(client.get(HOME))[0] == tabs.split()
    waiting, seen = [HOME], {HOME}
    while waiting:
        page = client.get(waiting.pop())
        assert page.status_code == 200
        links = set(html.fromstring(page.text).xpath("//ul[contains(@class, 'tabs')]//a/@href")) - seen
        seen |= links
        waiting += links


def test_released_pages_answer_under_one_row_of_sub_tabs_and_are_linked(collection, cast):
    make.approved_site(collection)
    client = cast.client("administrator")
    linked = set()
    for address in (*RELEASED, "/staff/administration/settings/"):
        page = client.get(address)
        assert page.status_code == 200, address
        assert len(rows_of(page)) == len(marked(page)) == (2 if address.startswith(HOME) else 1), address
        linked |= {re.split("[?#]", href)[0] for href in html.fromstring(page.text).xpath("//a/@href")} - {address}
    joined = {HOME + each for each in ("notices/", "notices/settings/", "schedule/crawls/", "settings/vocabularies/")}
    assert set(RELEASED) - linked == joined


def test_each_sub_tab_stands_under_itself(cast):
    for address in RELEASED:
        table = SUB_TABS if address.startswith(HOME) else ADMINISTRATION
        own = [each for each in table if each.view == resolve(address).view_name]
        assert not own or sub_tab_of(address, table) == own[0]


@pytest.mark.parametrize(
    ("path", "label"),
    [
        ("/staff/sites/7/edit/", "All sites"),
        ("/staff/sites/7/access/", "Readiness"),
        ("/staff/captures/7/log/", "All captures"),
        ("/staff/captures/7/review/why/", "Review queue"),
        ("/staff/notices/7/", "Messages"),
        ("/staff/collections/2026/notices/inbox/7/", "Inbox"),
        ("/staff/collections/records/", "Progress"),
    ],
)
def test_a_page_stands_under_the_longest_start_of_its_address(path, label):
    assert sub_tab_of(path, SUB_TABS).label == label


def test_every_template_compiles_and_names_only_templates_that_exist():
    for path in (ROOT / "templates").rglob("*.html"):
        get_template(str(path.relative_to(ROOT / "templates")))
        for name in re.findall(r'{% (?:extends|include) "([^"]+)"', path.read_text()):
            assert (ROOT / "templates" / name).exists(), path
