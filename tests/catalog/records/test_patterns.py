from contextlib import suppress
from datetime import date

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from catalog.records.edits import Edit, edit_record
from catalog.records.front_pages import is_junk
from catalog.records.headings import parts_of, typed
from catalog.records.pattern_preview import preview
from catalog.records.pattern_rendering import Constructor, as_spoken, set_patterns
from catalog.records.patterns import fill, parse
from collection.lifecycle import create_collection, update_collection
from collection.models import Term
from collection.record_settings import set_key_date
from collection.schema.vocabularies import change_term
from tests.catalog.steps import candidate, refreshed
from tests.support import make

PAGE = "/staff/collections/vote/records/patterns/"


def filled(pattern, **values):
    return fill(parse(pattern), lambda slot: values.get(slot.key, ""))


def test_the_election_template_gives_a_record_like_the_library_of_congress_made(collection):
    set_key_date(collection, date(2002, 11, 5))
    features = "Biography; Issue positions; Endorsements; Press releases; E-mail list; Volunteer sign-up; Contributions"
    values = {"office": "House", "party": "R; Independence", "state": "NY", "district": "24", "site-features": features}
    record = candidate(collection, name='Boehlert, Sherwood "Sherry"', **values).record
    who = (
        'Sherwood "Sherry" Boehlert, Republican Party and Independence Party candidate for House, New York, '
        "24th District, 2002."
    )
    assert record.title == record.alternative_title == who
    assert record.abstract == (
        f"Web site promoting the candidacy of {who} Includes candidate biography, issue position statements, "
        "endorsements and campaign news press releases. Site features enable visitors to sign up for campaign email "
        "list, volunteer and make campaign contributions."
    )
    assert record.subject_headings == [
        *("Elections--New York (State)", "United States. House of Representatives--Elections"),
        *("Republican Party (NY)", "Independence Party (NY)", "Third parties"),
    ]
    assert record.names == [{"name": 'Boehlert, Sherwood "Sherry"', "kind": "personal", "role": ""}]


def test_missing_values_leave_no_gaps(collection):
    update_collection(collection, None, title="Election 1998")
    record = make.approved_site(collection, "http://a.example/", "Doe, Jane", "candidate").record
    assert (record.title, record.subject_headings) == ("Jane Doe, candidate, 1998.", ["Elections"])
    nameless = candidate(collection, name="").record
    assert (nameless.title, nameless.alternative_title, nameless.abstract) == ("penny.example", "", "")


@pytest.mark.parametrize("template", ["election", "institutional"])
def test_every_type_of_the_templates_has_patterns_that_work(db, template):
    for kind in create_collection("any", template=template).producer_types.all():
        (made,) = preview(kind, kind.record_patterns)
        assert "Example" in made["alternative_title"] and made["subjects"]


def test_brackets_choices_and_plain_marks():
    assert filled("a[, {x}][ ({y}[/{x}])]", y="Y") == "a (Y)"
    assert filled(r"[{x}|{y}|none] | \[{y}\]", y="{x}") == "{x} | [{x}]"
    assert filled("needs {x}") == ""


@given(st.text("[]{}|\\:a "))
def test_any_pattern_is_read_or_refused_and_any_text_can_be_made_plain(text):
    with suppress(ValidationError):
        assert len(filled(text, a="A")) <= len(text)
    assert filled("".join(f"\\{character}" for character in text)) == text


@given(st.text("-:a —") | st.sampled_from(["Place : Ohio—period: 2002", "Star Trek: Voyager"]))
def test_a_heading_reads_the_same_when_it_is_typed_again(text):
    parts = parts_of(text)
    assert all(text == text.strip() and text for _kind, text in parts)
    if not any("-" in text for _kind, text in parts):
        assert parts_of(typed({"parts": parts})) == parts


def test_names_are_turned_round_only_where_they_are_inverted():
    names = ["King, Martin Luther, Jr., 1929-1968", "John Smith, Jr.", "Cher"]
    assert list(map(as_spoken, names)) == ["Martin Luther King, Jr.", "John Smith, Jr.", "Cher"]


def test_junk_titles_are_told_from_real_ones():
    junk = ["Home", "Untitled Document", "index.html", "Welcome!", "New Page 1", "404 Not Found", "...", "Caf\ufffd"]
    real = ["Sherwood Boehlert U.S. Congress - Home", "Home Rule League", "Welcome to Alaska", "选举", "Not Foundry"]
    assert list(filter(is_junk, junk + real)) == junk


def test_the_preview_shows_unsaved_patterns_and_their_mistakes(cast, collection):
    site, staff = candidate(collection, district="LA-05"), cast.client("cataloguer")

    def shown(pattern, **more):
        data = {"alternative_title": pattern, **more}
        return staff.post(f"{PAGE}candidate/", data, headers={"hx-request": "true"}).text

    assert "&lt;b&gt;Placeholder, Penny (AK, 5th)" in shown("<b>{Name:listed} ({state:code}, {district:ordinal})")
    assert "There is no field {colour}" in shown("{colour}")
    assert "There is no style “loud”" in shown("{name:loud}")
    assert "is not paired" in shown("[{name}")
    assert "nested at most" in shown("[" * 5000)
    assert "Line 1 should be" in shown("", wordings="Green = Greens")
    assert "No site of this type" in shown("", sample="nobody")
    assert refreshed(site).alternative_title.startswith("Penny Placeholder, Democratic Party candidate")


def test_saved_patterns_remake_all_but_what_was_edited(cast, collection):
    plain, edited = candidate(collection), candidate(collection, "http://sam.example/", "Sample, Sam")
    edit_record(edited.record, Edit({"alternative_title": "Our Sam."}), None)
    staff, patterns = (
        cast.client("cataloguer"),
        {"alternative_title": "{name} {year}", "abstract": "{alternative-title}!"},
    )
    assert "no field" in staff.post(f"{PAGE}candidate/", {"abstract": "{colour}", "save": ""}).text
    staff.post(f"{PAGE}candidate/", patterns | {"save": ""})
    staff.post(PAGE, {"key_date": "2002-11-05"})
    assert (refreshed(plain).abstract, refreshed(edited).abstract) == ("Penny Placeholder 2002!", "Our Sam!")


def test_a_renamed_term_keeps_its_wording(collection):
    site = candidate(collection)
    change_term(Term.objects.get(label="Governor"), None, "State governor", [])
    record = refreshed(site)
    assert "for State governor" in record.title and "Governors--Elections" in record.subject_headings


def test_a_type_with_no_patterns_has_its_facets_for_subjects_and_a_copy_has_the_patterns(collection):
    kind = collection.producer_types.get(slug="candidate")
    set_patterns(kind, {"publisher": "Friends of {name}"})
    copy = create_collection("again", copy_of=collection).producer_types.get(slug="candidate")
    assert copy.record_patterns == kind.record_patterns and Constructor(collection, copy).fields
    collection.producer_types.update(record_patterns={})
    assert candidate(collection).record.subject_headings == ["Governor", "Democratic", "Alaska"]


def test_patterns_by_the_api(cast, collection):
    site, api, url = candidate(collection), cast.api("cataloguer"), "/api/v1/collections/vote/record-patterns/"
    changes = {"key_date": "2002-11-05", "types": {"candidate": {"publisher": "{name} for {year}"}}}
    assert "candidacy" in api.patch(url, changes, "application/json").json()["types"]["candidate"]["abstract"]
    assert refreshed(site).publisher == "Penny Placeholder for 2002"
    refusal = api.patch(url, {"types": {"candidate": {"abstract": "{"}}}, "application/json")
    assert list(refusal.json()["fields"]) == ["abstract"]


def test_sites_with_the_same_values_keep_their_own_names_in_every_pattern(collection):
    kind = collection.producer_types.get(slug="candidate")
    names = {f"http://{name}.example/": name for name in ("Ann", "Bo")} | {"http://none.example/": ""}
    sites = [candidate(collection, url, name) for url, name in names.items()]
    set_patterns(kind, {"alternative_title": "[{name}|{address}]", "abstract": "Of {alternative-title}"})
    assert [refreshed(site).abstract for site in sites] == ["Of Ann", "Of Bo", "Of none.example"]
    set_patterns(kind, {"abstract": "{alternative-title:lower}", "subjects": "person: {name:listed}"})
    made = [(record.abstract, record.subject_headings) for record in map(refreshed, sites)]
    assert made == [("ann", ["Ann"]), ("bo", ["Bo"]), ("none.example", [])]
