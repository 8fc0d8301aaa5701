"""Operators, inflections and folding, from what a reader types to what is found."""

import pytest

from catalog.fulltext.indexer import index_all
from tests.access.scene import Scene
from tests.catalog.texts import answer, marked, page, paths
from tests.support.stored import stored_capture

pytestmark = pytest.mark.both_databases

PAGES = {
    "for": page("Energy", "We are supporting the new pipelines, which will bring work to the whole county."),
    "against": page("Pipeline", "There will be no pipeline through the county while I’m in office."),
    "german": page("Wohnen", "Wir wollen in dieser Stadt mehr Häuser bauen und die Mieten senken."),
    "places": page("Places", "Tromsø, Łódź, ｶﾞｲﾄﾞ, کتاب ۱۴۰۳ and <ruby>選<rt>せん</rt>挙<rt>きょ</rt></ruby>"),
}


@pytest.fixture
def pages(collection, cast):
    scene = Scene(collection, cast)
    stored_capture(scene.site, {scene.site.url + path: text for path, text in PAGES.items()})
    other = scene.add_site("http://other.example/")
    stored_capture(other, {other.url + "other": page("News", "The pipeline was in the news again this week.")})


def test_what_each_search_finds(pages, reader):
    for words, expected in {
        "pipeline -support": "against other",
        'pipeline -"support"': "for against other",
        '"pipelines"': "for",
        "haus OR supports": "german for",
        "pipe* county": "for against",
        "title:pipelines": "against",
        "pipeline site:other.example": "other",
        "pipeline -site:other.example -(office county)": "for",
        "pipeline site:nowhere.example": "",
        "i'm": "against",
        "tromso lodz ガイド كتاب 1403 選挙 せんきょ": "places",
        "カイト": "",
    }.items():
        assert sorted(paths(reader, words)) == sorted(expected.split()), words


def test_a_snippet_marks_inflected_and_folded_words(pages, reader):
    def passage(words):
        return marked(answer(reader, words)["results"][0])

    assert "[supporting] the new [pipelines], which will bring [work]" in passage("support pipeline wor* -zebra")
    assert "mehr [Häuser] bauen" in passage("haus")
    assert "[Tromsø], Łódź, [ｶﾞｲﾄﾞ]" in passage("tromso ガイド")


def test_a_search_that_cannot_be_read_is_not_run(pages, reader):
    refused = reader.get("/api/v1/search/pages/", {"q": '"pipeline'})
    assert refused.status_code == 400 and "not closed" in refused.json()["fields"]["q"][0]
    shown = reader.get("/search/", {"q": "pipeline OR"}).text
    assert "OR needs a word on each side" in shown and "county" not in shown


def test_two_values_for_one_parameter_are_refused(pages, reader):
    index_all()
    for address in (
        "/search/?q=pipeline&q=county",
        "/search/?q=pipeline&q=",
        "/search/?q=pipeline&language=eng&language=",
        "/search/?q=pipeline&by-party=Green&by-party=Labor",
        "/search/?q=pipeline&sort=oldest&sort=newest&format=csv",
        "/search/chart/?q=pipeline&kind=pdf&kind=html",
        "/collections/vote/changes/?kind=added&kind=removed",
        "/changes/history/?url=a.example&url=b.example",
    ):
        shown = reader.get(address).text
        assert "more than once" in shown and "other.example/other" not in shown, address
    assert "other.example/other" in reader.get("/search/?q=pipeline&q=pipeline").text
