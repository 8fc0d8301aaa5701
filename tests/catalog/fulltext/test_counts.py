"""Exact counts, the true order, facets and the chart."""

import csv
from datetime import timedelta

import pytest

from access.policy.withholding import set_withheld
from catalog.fulltext import facets, results
from catalog.fulltext.indexer import index_all
from collection.models import Term
from tests.access.scene import Scene
from tests.catalog.texts import answer, page, paths, pdf
from tests.support import make
from tests.support.stored import ELECTION_DAY, stored_capture

pytestmark = pytest.mark.both_databases
SPANISH = "La escuela de nuestro pueblo necesita más dinero, y los vecinos no quieren pagar otro impuesto: tax."


def add(site, pages, days=0):
    return stored_capture(site, {site.url + path: text for path, text in pages.items()}, ELECTION_DAY + timedelta(days))


@pytest.fixture
def scene(collection, cast):
    """Two candidates over three months. The Green one's site also holds a page of the other's."""
    green, red = (
        make.approved_site(collection, f"http://{party.lower()}.example/", party, "candidate", party=party)
        for party in ("Green", "Republican")
    )
    scene = Scene(collection, cast)
    scene.green, scene.red = green, red
    add(green, {"a": "tax up", "b": "roads", "es": page("", SPANISH)})
    add(green, {"a": "tax up", "b": "tax too", "plan.pdf": pdf("Tax plan")}, 60)
    add(red, {"a": "tax down", "b": "roads"}, 1)
    add(red, {"a": "no more", "b": "roads"}, 300)
    stored_capture(green, {red.url + "a": "tax down"}, ELECTION_DAY + timedelta(2))
    index_all()
    return scene


def counts(found):
    return {each["key"]: {option["value"]: option["count"] for option in each["options"]} for each in found["facets"]}


def test_each_count_is_what_choosing_it_finds(scene, reader):
    found = answer(reader, "tax")
    counted = counts(found)
    assert (found["count"], counted["collection"], counted["type"]) == (5, {"vote": 5}, {"candidate": 5})
    assert counted["by-party"] == {"Green": 5, "Republican": 1}
    assert counted["site"] == {str(scene.green.pk): 5, str(scene.red.pk): 1}
    assert (counted["kind"], counted["year"]) == ({"html": 4, "pdf": 1}, {"2002": 3, "2003": 3})
    assert counted["language"]["spa"] == 1
    for key, options in counted.items():
        for value, count in options.items():
            assert answer(reader, "tax", **{key: value})["count"] == count, (key, value)
    shown = reader.get("/search/?q=tax&page=1").text
    assert 'href="?q=tax&amp;by-party=Republican">Republican <span class="count">1<' in shown
    assert 'name="by-party" value="republican" checked' in reader.get("/search/?q=tax&by-party=republican").text


def test_a_link_outlasts_a_renamed_term_and_a_wrong_one_is_refused(scene, reader):
    Term.objects.filter(label="Republican").update(label="GOP", aliases=["Republican"])
    assert answer(reader, "tax", **{"by-party": "Republican"})["count"] == 1
    assert answer(reader, "tax", **{"by-party": "Whig"})["count"] == 0
    assert answer(reader, "tax", year=2002, since="2003")["count"] == 0
    assert "by-hat" in answer(reader, "tax", **{"by-hat": "red"})["fields"]
    for address in ("/search/?q=tax&by-hat=red", "/search/chart/?q=tax&split=by-hat"):
        assert "There is no facet “by-hat”" in reader.get(address).text


def test_a_misnamed_filter_is_refused_and_an_unused_parameter_is_named(scene, reader):
    misnamed = {"party": "by-party", "By_Party": "by-party", "Year": "year", "colection": "collection"}
    for route in ("/search/", "/search/chart/"):
        for name, meant in misnamed.items():
            refused = reader.get(route, {"q": "tax", name: "Green"})
            assert f"no filter “{name}”. Did you mean “{meant}”?" in refused.text and "found" not in refused.context
        assert "do not narrow the search: &lt;hat&gt;." in reader.get(route, {"q": "tax", "<hat>": "red"}).text
        tracked = reader.get(f"{route}?q=tax&utm_source=mail&fbclid=1&page=1&measure=pages&party=")
        assert len(tracked.context["found"]) == 5 and "do not narrow" not in tracked.text
    assert "party" in answer(reader, "tax", party="Green")["fields"]


def test_all_of_a_facets_options_can_be_had(scene, reader, monkeypatch):
    monkeypatch.setattr(facets, "MAX_SITES", 1)
    (sites,) = (each for each in answer(reader, "tax")["facets"] if each["key"] == "site")
    assert ([option["label"] for option in sites["options"]], sites["left_out"]) == (["Green"], 1)
    assert len(counts(answer(reader, "tax", all="site"))["site"]) == 2


def test_order_is_by_date_and_paging_goes_to_the_end(scene, reader, monkeypatch):
    monkeypatch.setattr(results, "_FEW", 2)
    days = [5, 1, 7, 3, 2, 6, 4]  # so they are not indexed in order
    for day in days:
        add(scene.site, {str(day): "okapi"}, day)
    for order, expected in (("oldest", sorted(days)), ("newest", sorted(days)[::-1])):
        pages = [paths(reader, "okapi", sort=order, page=number, page_size=3) for number in (1, 2, 3)]
        assert [int(path) for each in pages for path in each] == expected


def test_the_chart_sets_matches_against_what_was_captured(scene, reader):
    chart = reader.get("/api/v1/search/chart/?q=tax&split=by-party").json()
    assert (chart["step"], chart["periods"][0]) == ("month", {"since": "2002-11-01", "until": "2002-11-30"})
    assert [(each["label"], each["matching"], each["captured"]) for each in chart["series"]] == [
        ("Green", [3, 0, 3, *[0] * 8], [4, 0, 3, *[0] * 8]),
        ("Republican", [1, *[0] * 10], [2, *[0] * 9, 2]),
    ]
    shown = reader.get("/search/chart/?q=tax&split=by-party")
    assert "<title>Green, Nov 2002: 75%</title>" in shown.text and "Republican, Sep 2003: 0%" in shown.text
    for _period, cells in shown.context["rows"]:
        assert [len(reader.get(cell["href"]).context["found"]) for cell in cells] == [c["matching"] for c in cells]
    assert "Nov 2002: 3<" in reader.get("/search/chart/?q=tax&measure=pages").text
    rows = list(csv.reader(make.body(reader.get("/search/chart/?q=tax&until=2002&format=csv")).decode().splitlines()))
    assert rows[1] == ["2002-11-05", "2002-11-05", "All pages", "2", "4"]
    for sites in ("site:republican.example", "(site:republican.example OR site:other.example)"):
        for words in ("tax", ""):
            (own,) = reader.get("/api/v1/search/chart/", {"q": f"{words} {sites}"}).json()["series"]
            assert own["captured"][0] == 2
    assert "No page matches" in reader.get("/search/chart/?q=zebra").text


def test_closed_pages_change_no_count_and_no_chart(scene, reader):
    def answers():
        index_all()
        routes = ("/search/", "/search/chart/", "/api/v1/search/pages/", "/api/v1/search/chart/")
        asked = [{"q": "tax up OR down"}, {"q": "-roads"}, {"kind": "html"}]
        split = [reader.get(route, {"q": "tax", "split": "site"}).text for route in routes[1::2]]
        return split + [reader.get(route, each).text for route in routes for each in asked]

    refusing = scene.add_site("http://refusing.example/", "Refuser", "candidate")
    scene.answer("reading-room", refusing)
    scene.policy("open", embargo_days=3650)
    before = answers()
    set_withheld(add(scene.green, {"a": "tax tax up", "b": "roads"}, -900), True, "Defaced", None)
    add(scene.red, {"closed/fr": "Nous ne voulons pas de cette taxe, dit le maire de la ville: tax"}, 2000)
    scene.take_down(scene.red.url + "closed/", extent="prefix")
    add(refusing, {"": page("Tax", "up")}, 30)
    add(scene.red, {"a": "tax down", "new": "tax up"}, 8000)  # within the embargo
    assert answers() == before
