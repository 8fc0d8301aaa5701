"""What every list promises, tried on each of them."""

from tests.archive_site.operations import description, operations, prepared, shape, undone, walked
from tests.test_permissions import signed_in  # noqa: F401

# Worked out at each request, so that their items have no time of change.
COMPUTED = {"look_up_list", "stores_list", "collections_notice_outcomes_list", "collections_layouts_list"}


def lists():
    """By the route's name."""
    reading = {name: description()["paths"][ways["get"]]["get"] for name, ways in operations().items() if "get" in ways}
    return {name: each for name, each in reading.items() if each["operationId"].endswith("_list")}


def test_every_list_has_a_cursor_and_changed_since():
    assert len(lists()) > 60
    for operation in lists().values():
        name, page = (
            operation["operationId"],
            shape(operation["responses"]["200"]["content"]["application/json"]["schema"]),
        )
        parameters = {each["name"] for each in operation.get("parameters", ())}
        assert {"cursor", "page_size"} <= parameters, name
        assert list(page["properties"]) == ["count", "next", "previous", "results"], name
        has_time = "changed_at" in shape(page["properties"]["results"]["items"])["properties"]
        assert has_time == ("changed_since" in parameters) == (name not in COMPUTED), name


def test_each_list_pages_and_filters_as_it_says(signed_in, db, web):  # noqa: F811
    for name in lists():
        with undone():
            try_list(name, web)


def try_list(name, web):
    """The paginator refuses an order that is not total."""
    world, caller, address, query = prepared(name, "get", web)
    api, query = world.cast.api(caller), query or {}
    misspelt = api.get(address, query | {"changed_snice": "2020-01-01"})
    assert (misspelt.status_code, list(misspelt.json()["fields"])) == (400, ["changed_snice"])
    whole = api.get(address, query | {"page_size": 1000}).json()

    def times(items):
        return [item.get("changed_at") for item in items]

    size = whole["count"] // 3 + 1
    assert times(walked(api, address, **query, page_size=size)) == times(whole["results"])
    if whole["results"] and (last := max(times(whole["results"]), key=str)):
        since = api.get(address, query | {"changed_since": last}).json()
        assert set(times(since["results"])) == {last}
        assert api.get(address, query | {"changed_since": "2999-01-01"}).json()["count"] == 0
