import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from catalog.records import publish_collection
from tests.support import make

CANDIDATES = [
    ("Abbott, Ann", "House", "Green", "AK"),
    ("Able, Al", "House", "Green; Reform", "OH"),
    ("Étalon, Élodie", "Senate", "Green", "OH"),
    ("Zed, Zoe", "House", "Reform", "OH"),
]


@pytest.fixture
def drill(collection, reader):
    for number, (name, office, party, state) in enumerate(CANDIDATES):
        url = f"http://c{number}.example/"
        make.approved_site(collection, url, name, "candidate", office=office, party=party, state=state)
    make.approved_site(collection, "http://blog.example/", "Blogger, Bo", "citizen", blog="yes")
    publish_collection(collection, None)
    make.approved_site(collection, "http://draft.example/", "Draft, Dee", "candidate", office="Mayor")
    return lambda query="": reader.get(f"/collections/vote/{query}").context


def options(context):
    return {facet.label: {option.label: option.count for option in facet.options} for facet in context["facets"]}


def names(context):
    return [record.name for record in context["page"]]


def test_the_first_step_offers_producer_types_and_shows_results(drill):
    assert options(drill()) == {
        "Producer type": {"Candidate": 4, "Citizen": 1},
        "Name": {"A": 2, "B": 1, "E": 1, "Z": 1},
    }
    assert names(drill()) == ["Abbott, Ann", "Able, Al", "Blogger, Bo", "Étalon, Élodie", "Zed, Zoe"]


def test_a_producer_type_brings_its_own_facets(drill):
    assert options(drill("?type=candidate"))["Party"] == {"Green": 3, "Reform": 2}
    assert options(drill("?type=citizen"))["Blog"] == {"Yes": 1}


def test_every_option_leads_to_as_many_records_as_it_says(drill):
    for facet in drill("?type=candidate&by-state=Ohio")["facets"]:
        for option in facet.options:
            chosen = drill(option.href)
            assert len(names(chosen)) == option.count > 0
            assert facet.label not in options(chosen)


def test_the_path_keeps_the_order_of_choices_with_their_counts(drill):
    steps = drill("?type=candidate&by-state=Ohio&by-office=House")["drill"].steps
    assert [(step.shown, step.count) for step in steps] == [("Candidate", 4), ("Ohio", 3), ("House", 2)]
    assert len(names(drill(steps[1].href))) == 3
    assert names(drill(steps[1].without)) == ["Abbott, Ann", "Able, Al", "Zed, Zoe"]
    assert len(names(drill(steps[0].without))) == 5


@pytest.mark.parametrize(
    ("words", "found"), [("ELODIE senate", ["Étalon, Élodie"]), ("c3.example", ["Zed, Zoe"]), ("%", []), ("draft", [])]
)
def test_keywords_ignore_case_and_accents_and_are_only_text(drill, reader, words, found):
    assert names(reader.get("/search/", {"q": words}).context) == found


def test_a_terms_other_spellings_lead_to_the_same_records(drill):
    assert names(drill("?type=candidate&by-state=AK")) == ["Abbott, Ann"]


def test_unknown_choices_give_a_page_that_leads_back(drill):
    assert names(drill("?type=martian&by-office=House")) == []
    assert len(names(drill("?page=99&colour=red"))) == 5


def test_queries_do_not_grow_with_the_results(drill):
    with CaptureQueriesContext(connection) as few:
        drill("?type=candidate&by-state=Alaska")
    with CaptureQueriesContext(connection) as more:
        drill("?type=candidate&by-state=Ohio")
    assert len(few) == len(more)
