"""Staff pages explain their words from the manual's glossary."""

import re

import pytest
from lxml import html

from dashboard.glossary import entries, uses_in
from tests.support import make
from tests.support.needs import ROOT


def explained(response):
    items = html.fromstring(response.text).xpath("//details[@class='words']//li")
    return {item.findtext("dfn"): item.find("p").text_content() for item in items}


def test_the_entries_are_those_of_the_manual_and_each_is_found_by_its_name():
    manual = (ROOT / "docs/glossary.md").read_text()
    assert [entry.term for entry in entries()] == re.findall(r"\n\n\*\*(.+?)\.\*\* ", manual)
    for entry in entries():
        assert len(entry.meaning) > 20 and "href" not in entry.meaning, entry.term
        assert [use.entry for use in uses_in(re.split("[,(]", entry.term)[:1])] == [entry]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The site's crawl requests, in two buckets", ["Crawl request", "Bucket", "Site"]),
        ("Launched, capturing, patches, withheld", ["Launch", "Capture", "Patch", "Withhold"]),
        ("Vocabularies; robots.txt.", ["Vocabulary", "robots.txt"]),
        ("Background", []),
    ],
)
def test_words_are_found_in_the_text_in_any_form(text, terms):
    assert [use.entry.term for use in uses_in([text])] == terms


def test_a_staff_page_explains_its_own_words_and_a_public_page_none(cast, reader):
    words = explained(cast.client("curator").get("/staff/collections/vote/schedule/"))
    assert words["Bucket"] == "A group of sites that are captured at the same frequency, such as Daily or Weekly."
    assert "Crawl request" in words and "Web Archive Record" not in words
    assert not explained(reader.get("/")) and not explained(reader.get("/staff/sign-in/"))


def test_what_people_typed_brings_up_no_word(cast, collection):
    curator = cast.client("curator")
    site = make.approved_site(collection, "https://a.example/", "Ann Able")
    other = make.approved_site(collection, "https://trap.example/broker/", "Sample, Sam of the Heat Universe")
    plain, wordy = (explained(curator.get(f"/staff/sites/{each.pk}/")) for each in (site, other))
    assert "Seed" in plain and wordy == plain
