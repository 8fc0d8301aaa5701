from datetime import date
from decimal import Decimal

import pytest
from django import forms
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from collection.forms.values import OwnFieldsMixin
from collection.schema.values import Schema, UnknownTermsError, set_values, stored_values, values_of
from collection.schema.vocabularies import add_alias, add_term
from core.value_parsing import SpellingError, read_date, read_number
from tests.support import make


@pytest.mark.parametrize(
    "text",
    [
        *("2026-11-23", "2026/11/23", "20261123", "2026-11-23 00:00:00", "2026-11-23T23:30:00-05:00", "23/11/2026"),
        *("11/23/26", "23.11.2026", "23-Nov-26", "Nov. 23rd, 2026", "Monday, 23 NOVEMBER 2026"),
    ],
)
def test_a_date_is_read_as_people_spell_it(text):
    assert read_date(text) == "2026-11-23"


@pytest.mark.parametrize("text", ["November 2026", "23 November", "2026", "31/02/2026", "soon", "46349", "2026-23-11"])
def test_what_is_not_a_whole_date_is_refused(text):
    with pytest.raises(SpellingError, match="whole date"):
        read_date(text)


def test_an_ambiguous_date_names_both_readings():
    with pytest.raises(SpellingError, match="4 March 2026 or 3 April 2026"):
        read_date("03/04/2026")


@given(
    st.dates(date(1800, 1, 1), date(2200, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%b %d, %Y", "%d/%m/%Y", "%m/%d/%Y"]),
)
def test_a_date_is_never_misread(day, pattern):
    if "/" in pattern and day.day <= 12 and day.day != day.month:
        with pytest.raises(SpellingError, match="ambiguous"):
            read_date(day.strftime(pattern))
    else:
        assert read_date(day.strftime(pattern)) == day.isoformat()


@pytest.mark.parametrize(
    ("text", "stored"),
    [("1,200", "1200"), ("1 200", "1200"), ("1.200,50", "1200.5"), ("0,125", "0.125"), ("−07", "-7"), ("12.0", "12")],
)
def test_a_number_is_read_as_people_spell_it(text, stored):
    assert read_number(text) == stored


@given(st.decimals(-(10**12), 10**12, places=2))
def test_a_number_keeps_its_value(number):
    assert Decimal(read_number(f"{number:,f}")) == number


@given(st.text(max_size=30) | st.text("0123456789-/.,: TZ+", max_size=30))
def test_any_text_is_refused_or_gives_a_spelling_that_reads_as_itself(text):
    for read in (read_date, read_number):
        try:
            stored = read(text)
        except SpellingError:
            continue
        assert read(stored) == stored


@pytest.fixture
def candidate(collection):
    return collection.producer_types.get(slug="candidate")


@pytest.mark.parametrize("text", ["Green; Republican", "green party,GOP", "G / R;;g"])
def test_terms_are_found_by_any_spelling(collection, candidate, text):
    terms = Schema(collection).read(candidate.fields.get(key="party"), text)
    assert [term.label for term in terms] == ["Green", "Republican"]


def test_more_terms_than_the_field_takes_are_refused(collection, candidate):
    with pytest.raises(ValidationError, match="at most 1"):
        Schema(collection).read(candidate.fields.get(key="office"), "House; Senate")


def test_unknown_terms_are_named_and_can_be_added_or_mapped(collection, candidate):
    party = candidate.fields.get(key="party")
    with pytest.raises(UnknownTermsError) as raised:
        Schema(collection).read(party, "Teapot, Ltd; R; Verde")
    assert (raised.value.field, raised.value.texts) == (party, ["Teapot, Ltd", "Verde"])
    add_term(party.vocabulary, "Teapot, Ltd")
    add_alias(party.vocabulary.terms.get(label="Green"), "Verde")
    assert list(map(str, Schema(collection).read(party, "Teapot, Ltd; VERDE"))) == ["Teapot, Ltd", "Green"]


class OwnForm(OwnFieldsMixin, forms.Form):
    def __init__(self, site, data=None):
        super().__init__(data)
        self.add_own_fields(site.producer.type, stored_values(site))


def test_a_form_shows_and_replaces_a_sites_values(collection, candidate):
    candidate.fields.create(key="declared", label="Declared", kind="date", position=9)
    site = make.nominated_site(collection, kind="candidate", office="House", district="4", site_features="Biography")
    assert OwnForm(site)["field_district"].value() == "4"
    form = OwnForm(site, {"field_district": "4", "field_declared": "3 Nov 2026"})
    assert form.is_valid()
    assert {field.key for field in set_values(site, form.own_values())} == {"office", "site-features", "declared"}
    assert list(values_of([site])[site.pk].values()) == [["4"], ["2026-11-03"]]


def test_a_form_refuses_beside_the_field(collection, candidate):
    candidate.fields.create(key="age", label="Age", kind="number")
    parties = list(collection.vocabularies.get(name="Parties").terms.values_list("pk", flat=True)[:4])
    form = OwnForm(make.nominated_site(collection, kind="candidate"), {"field_age": "old", "field_party": parties})
    assert "must be a number" in form.errors["field_age"][0]
    assert form.errors["field_party"] == ["Choose at most 3."]


def test_values_of_a_former_type_are_dropped(collection):
    site = make.nominated_site(collection, kind="candidate", office="House", site_features="Biography")
    site.producer.type = collection.producer_types.get(slug="press")
    set_values(site.producer, {})
    assert stored_values(site) == {}
