"""One cataloguer's save or undo never wipes what another did meanwhile."""

import pytest

from catalog.constructing import patterns_of
from collection.models import Collection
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
