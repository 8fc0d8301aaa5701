import pytest

from catalog.records.publication import publish_collection
from collection.lifecycle import create_collection
from collection.setups.copying import copy_setup
from tests.support import make

LAYOUTS = "/api/v1/collections/vote/layouts/"


@pytest.fixture
def address(collection):
    for name in ("Zed", "Abbott"):
        values = {"office": "House", "party": "Green", "state": "OH", "district": "9"}
        make.approved_site(collection, f"http://{name.lower()}.example/", name, "candidate", **values)
    publish_collection(collection, None)
    return f"/staff/collections/vote/records/search/{collection.producer_types.get(slug='candidate').pk}/"


def seen(reader, path="/collections/vote/?type=candidate"):
    context = reader.get(path).context
    columns = [column.label for column in context["drill"].columns]
    return [facet.label for facet in context["facets"]], columns, len(context["results"])


def test_a_cataloguer_sets_facets_their_order_and_columns(address, cast, reader, collection):
    assert seen(reader) == (["Office", "Party", "State", "Name"], ["Name", "Office", "Party", "State", "District"], 2)
    ticked = {"facets": ["letter", "by-party", "by-district"], "columns": ["title", "by-state"], "per_page": 1}
    page = cast.client("cataloguer").post(address, ticked | {"move": "facets up by-district"}, follow=True)
    assert [facet.key for facet in page.context["facets"]["on"]] == ["letter", "by-district", "by-party"]
    assert seen(reader) == (["Name", "District", "Party"], ["Name", "Title", "State"], 1)
    assert seen(reader, "/collections/vote/?type=candidate&sort=-title&by-office=House")[2] == 1

    fields = collection.producer_types.get(slug="candidate").fields
    assert [field.key for field in fields.filter(is_facet=True)] == ["party", "district"]
    fields.filter(key="office").update(is_facet=True)  # as its own form does
    fields.filter(key="district").delete()
    assert seen(reader)[0] == ["Name", "Party", "Office"]


def test_a_bad_layout_changes_nothing_and_keeps_the_ticks(address, cast, reader):
    before, staff = seen(reader), cast.client("curator")
    assert "There is no “colour” here" in staff.post(address, {"facets": ["colour"], "per_page": 5}).text
    page = staff.post(address, {"facets": ["year"], "per_page": 0})
    assert page.context["form"].errors and [facet.key for facet in page.context["facets"]["on"]] == ["year"]
    assert seen(reader) == before


def test_the_api_sets_layouts_and_a_copied_set_up_keeps_them(address, cast, reader, collection):
    api, wanted = cast.api("administrator"), {"facets": ["letter"], "columns": ["language"], "per_page": 20}
    for kind in (None, "candidate"):
        assert api.put(LAYOUTS, wanted | {"producer_type": kind}, "application/json").status_code == 200
    assert api.put("/api/v1/search/layout/", wanted, "application/json").status_code == 200
    for path in ("/collections/", "/collections/vote/", "/collections/vote/?type=candidate"):
        assert seen(reader, path) == (["Name"], ["Name", "Language"], 2)
    assert "producer_type" in api.put(LAYOUTS, wanted | {"producer_type": "x"}, "application/json").json()["fields"]
    copy_setup(collection, create_collection("next"))
    assert api.get("/api/v1/collections/next/layouts/").json() == api.get(LAYOUTS).json()
