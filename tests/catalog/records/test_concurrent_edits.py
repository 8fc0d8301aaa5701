"""One cataloguer's save or undo never wipes what another did meanwhile."""

import pytest

from catalog.models import Record
from catalog.records.edits import Edit, edit_in_bulk, edit_record
from catalog.records.pattern_rendering import patterns_of, set_patterns
from collection.models import Collection
from collection.sites.merge import merge_sites
from tests.catalog.records.test_editor import editor, opened
from tests.catalog.steps import candidate, captured, refreshed
from tests.support.forms import as_shown

RECORDS = "/staff/collections/vote/records/"


@pytest.fixture
def staff(cast, collection):
    return cast.client("cataloguer")


def test_patterns_keep_a_colleagues_save(staff, collection):
    address = RECORDS + "patterns/candidate/"
    form = as_shown(staff.get(address), "abstract") | {"save": ""}
    staff.post(address, form | {"publisher": "Hers"})
    staff.post(address, form | {"places": "{state}"})
    clash = staff.post(address, form | {"publisher": "His"})
    patterns = patterns_of(collection.producer_types.get(slug="candidate"))
    assert (patterns["publisher"], patterns["places"]) == ("Hers", "{state}")
    assert "changed this meanwhile, to: “Hers”" in clash.text
    staff.post(address, as_shown(clash, "abstract") | {"save": ""})
    assert patterns_of(collection.producer_types.get(slug="candidate"))["publisher"] == "His"


def test_the_key_date_keeps_a_colleagues_save(staff):
    address = RECORDS + "patterns/"
    form = as_shown(staff.get(address), "key_date")
    staff.post(address, form | {"key_date": "2002-11-05"})
    staff.post(address, form)
    assert str(Collection.objects.get().key_date) == "2002-11-05"


def test_search_pages_keep_a_colleagues_save_even_of_the_order_alone(staff, collection):
    address = f"{RECORDS}search/{collection.producer_types.get(slug='candidate').pk}/"
    form = as_shown(staff.get(address), "per_page")
    staff.post(address, form | {"move": "facets up by-party"})
    staff.post(address, form | {"columns": ["title"], "per_page": 25})
    clash = staff.post(address, form | {"facets": ["year"]})
    stored = as_shown(staff.get(address), "per_page")
    assert (stored["facets"][:2], stored["columns"]) == (["by-party", "by-office"], ["title"])
    assert "changed this meanwhile, to: “Party”, “Office”" in clash.text
    staff.post(address, as_shown(clash, "per_page"))
    stored = as_shown(staff.get(address), "per_page")
    assert (stored["facets"], stored["per_page"]) == (["year"], ["25"])


def undo(staff, record, number):
    revision = record.revisions.order_by("pk")[number]
    return staff.post(f"/staff/records/{record.pk}/history/{revision.pk}/undo/", follow=True)


def add(name, item):
    edit_in_bulk(Record.objects.all(), name, "add", [item], None)


def subject(text):
    return {"parts": [["topic", text]], "scheme": ""}


def test_undoing_an_older_change_keeps_later_edits_and_names_them(staff, collection):
    record = candidate(collection).record
    edit_record(record, Edit({"title": "First", "publisher": "A press", "places": ["Juneau"]}), None)
    edit_record(record, Edit({"title": "Second", "places": ["Juneau", "Nome"]}), None)
    page = undo(staff, record, 0)
    record.refresh_from_db()
    assert (record.title, record.publisher) == ("Second", "")
    assert "Nome" in record.places and "Juneau" not in record.places
    assert "changed again later: title." in page.text
    undo(staff, record, 0)
    assert record.revisions.count() == 3


@pytest.mark.both_databases
def test_subjects_added_or_removed_in_bulk_leave_the_rest_to_the_patterns(staff, collection):
    site = candidate(collection)
    for text in ("Ferries", "Fish"):
        add("subjects", subject(text))
    edit_in_bulk(Record.objects.all(), "subjects", "remove", [subject("Governors--Elections")], None)
    set_patterns(site.producer.type, {"subjects": "Governors--Elections\nVoting--{state}"})
    assert refreshed(site).subject_headings == ["Voting--Alaska", "Ferries", "Fish"]
    assert list(staff.get(RECORDS, {"work": "edited"}).context["listing"].page) == [site.record]
    undo(staff, site.record, 0)
    undo(staff, site.record, 2)
    assert refreshed(site).subject_headings == ["Governors--Elections", "Voting--Alaska", "Fish"]
    kept = candidate(collection, "http://kept.example/", state="OH")
    merge_sites(site, kept, None)
    assert refreshed(kept).subject_headings == ["Governors--Elections", "Voting--Ohio", "Fish"]
    edit_record(kept.record, Edit(automatic=["subjects"]), None)
    assert "Fish" not in refreshed(kept).subject_headings


def test_the_editor_keeps_a_colleagues_choice_of_abstract_and_their_newer_words(staff, collection):
    site = candidate(collection)
    captured(site, "Penny")
    edit_record(refreshed(site), Edit({"title": "First"}), None)
    form = opened(staff, site)
    edit_record(refreshed(site), Edit({"title": "Hers"}, prefers_page=True), None)
    staff.post(editor(site), form | {"publisher": "His"})
    assert refreshed(site).prefers_page
    assert "just changed this to “Hers”" in staff.post(editor(site), form | {"automatic": "title"}).text
    add("subjects", subject("Ferries"))
    staff.post(editor(site), form | {"subjects": ["His own"]})
    assert "Ferries" in refreshed(site).subject_headings
