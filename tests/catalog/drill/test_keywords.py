"""What the drill search makes of the words that a reader types."""

from importlib import import_module

import pytest
from django.apps import apps

from access.policy import launches
from catalog.models import Record
from catalog.records.publication import publish_collection
from catalog.records.refresh import refresh_stale
from collection.models import Producer, Site
from tests.support import make

pytestmark = pytest.mark.both_databases

SITES = {
    "http://www.sorensen.example/": "Søren O’Brien",
    "http://art.sorensen.example/": "Art for Łódź",
    "http://social.test/jane": "Jane Doe Party",
    "http://social.test/janet": "Doe Janet",
    "http://guide.test/": "ｶﾞｲﾄﾞ علی ۱۴۰۳",
}
SOREN, ART, JANE, JANET, GUIDE = SITES.values()


@pytest.fixture
def found(collection, reader):
    for url, name in SITES.items():
        make.approved_site(collection, url, name, "citizen")
    publish_collection(collection, None)
    launches.launch(collection, None)

    def names(words):
        context = reader.get("/collections/vote/", {"q": words}).context
        return {record.site.producer.name for record, _name, _cells in context["results"]}, context["remarks"]

    return names


def test_operators_are_run_on_folded_words(found):
    for words, expected in {
        "soren o'brien": {SOREN},
        "lodz OR ガイド": {ART, GUIDE},
        "علي 1403": {GUIDE},
        "カイト": set(),
        "doe -party": {JANET},
        "art": {ART, JANE},
        '"art"': {ART},
        "art*": {ART},
        "“jane doe”": {JANE},
        '"doe jane"': set(),
        "title:janet": {JANET},
        "site:sorensen.example": {SOREN, ART},
        "site:ensen.example": set(),
        "site:https://social.test/jane/": {JANE},
        "site:.test -site:doe": {GUIDE},
        "https://guide.test/": {GUIDE},
    }.items():
        assert found(words) == (expected, []), words


def test_what_cannot_be_run_finds_nothing_and_says_why(found, reader):
    for words, reason in {
        '"jane': "not closed",
        "party:green": "not an operator",
        "site:guide.test/blog": "try site:guide.test",
        "a " * 21: "up to 20 words",
    }.items():
        names, remarks = found(words)
        assert not names and reason in remarks[0]
        assert reason in reader.get("/collections/", {"q": words, "format": "csv"}).text
        refused = reader.get("/api/v1/search/drill/", {"q": words})
        assert refused.status_code == 400 and reason in refused.text


def test_an_upgrade_folds_stored_names_again(found):
    def stored():
        return sorted(Site.objects.values_list("sort_name", "keywords", "producer__sort_name"))

    before = stored()
    Site.objects.update(sort_name="old", keywords="old")
    Producer.objects.update(sort_name="old")
    Record.objects.update(keywords="old")
    for app in ("collection.migrations.0008", "catalog.migrations.0009"):
        import_module(f"{app}_fold_again").fold_again(apps, None)
    refresh_stale(Record.objects.all())
    assert stored() == before and found("lodz") == ({ART}, [])
