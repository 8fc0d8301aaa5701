import csv
from collections import Counter

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from access.policy import launches
from catalog.drill.layouts import Level, set_layout
from catalog.models import Record
from catalog.records.derived_fields import Composer, locked, store
from catalog.records.edits import edit_in_bulk
from catalog.records.publication import publish_collection, withdraw
from catalog.records.refresh import refresh_stale
from collection.lifecycle import create_collection
from collection.models import Producer, Site, Term
from collection.nominations.proposals import Proposal, nominate_all
from collection.schema.vocabularies import change_term, merge_terms
from collection.seedlists.importer import import_seeds
from collection.seedlists.options import Options
from collection.sites.merge import merge_sites
from tests.support import make
from tests.support.needs import shared
from tests.support.stored import ELECTION_DAY

CANDIDATES = [
    ("Abbott, Ann", "House", "Green", "AK", "10"),
    ("Able, Al", "House", "Green; Reform", "OH", "9"),
    ("Étalon, Élodie", "Senate", "Green", "OH", ""),
    ("Zed, Zoe", "House", "Reform", "OH", "9"),
]


@pytest.fixture
def drill(collection, reader):
    for number, (name, office, party, state, district) in enumerate(CANDIDATES):
        url = f"http://c{number}.example/"
        make.approved_site(
            collection, url, name, "candidate", office=office, party=party, state=state, district=district
        )
    make.approved_site(collection, "http://blog.example/", "Blogger, Bo", "citizen", blog="yes")
    publish_collection(collection, None)
    make.approved_site(collection, "http://draft.example/", "Draft, Dee", "candidate", office="Mayor")
    return lambda query="": reader.get(f"/collections/vote/{query}").context


def options(context):
    return {facet.label: {option.label: option.total for option in facet.options} for facet in context["facets"]}


def names(context):
    return [name for _record, name, _cells in context["results"]]


def test_the_first_step_offers_producer_types_and_shows_results(drill):
    assert options(drill()) == {
        "Kind of site": {"Candidate": 4, "Citizen": 1},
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
            assert len(names(chosen)) == option.total > 0
            assert facet.label not in options(chosen)


def test_the_path_keeps_the_order_of_choices_with_their_counts(drill):
    steps = drill("?type=candidate&by-state=Ohio&by-office=House")["drill"].steps
    assert [(step.shown, step.count) for step in steps] == [("Candidate", 4), ("Ohio", 3), ("House", 2)]
    assert len(names(drill(steps[1].href))) == 3
    assert names(drill(steps[1].without)) == ["Abbott, Ann", "Able, Al", "Zed, Zoe"]
    assert len(names(drill(steps[0].without))) == 5


@pytest.mark.both_databases
def test_keywords_ignore_case_and_accents_and_are_only_text(drill, reader):
    for words, found in {
        "ELODIE senate": ["Étalon, Élodie"],
        "https://c3.example/": ["Zed, Zoe"],
        **{nothing: [] for nothing in ("%", "c_.example", "draft", "' OR 1=1 --", "\\", "<script>")},
    }.items():
        response = reader.get("/collections/", {"q": words})
        assert names(response.context) == found and "<script>" not in response.text


def test_keywords_are_a_step_among_the_facets(drill):
    context = drill("?type=candidate&q=green&by-state=Ohio")
    assert [step.count for step in context["drill"].steps] == [4, 3, 2]
    assert options(context)["Office"] == {"House": 1, "Senate": 1}


def test_a_terms_other_spellings_lead_to_the_same_records(drill):
    assert names(drill("?type=candidate&by-state=AK")) == ["Abbott, Ann"]


def test_what_is_unknown_in_an_address_gets_a_page_that_leads_on(drill):
    lost = drill("?type=candidate&by-office=Emperor")
    assert names(lost) == [] and len(names(drill(lost["drill"].steps[-1].without))) == 4
    context = drill("?page=99&colour=red&sort=height&utm_source=news")
    assert len(names(context)) == 5
    assert context["remarks"] == [
        "These sites cannot be narrowed by “colour”.",
        "You can narrow them by: Kind of site (type), Name (letter).",
        "There is no column “height” to sort by.",
        "There is no page “99”, so this is page 1 of 1.",
    ]
    for query in ("?page=-1", "?page=²", "?page=" + "9" * 5000, "?per_page=0", "?per_page=x", "?=&&%ff=%ff"):
        assert len(names(drill(query))) == 5
    assert "20 steps at most" in drill("?" + "&".join(f"letter={n}" for n in range(99)))["remarks"][0]


def test_a_typed_address_may_name_a_facet_before_its_producer_type(drill):
    assert [step.shown for step in drill("?by-state=ohio&type=Candidate")["drill"].steps] == ["Candidate", "Ohio"]


@pytest.mark.both_databases
def test_columns_sort_either_way_with_blanks_last_and_equals_by_name(drill):
    def initials(query):
        return " ".join(name[:3] for name in names(drill(query)))

    assert initials("?type=candidate&sort=by-district") == "Abl Zed Abb Éta"
    assert initials("?type=candidate&sort=-by-district") == "Abb Abl Zed Éta"
    assert initials("?sort=-type") == "Blo Abb Abl Éta Zed"
    assert initials("?sort=-name&per_page=2&page=2") == "Blo Abl"
    Record.objects.filter(site__url="http://c3.example/").update(first_captured=ELECTION_DAY)
    Record.objects.filter(site__url="http://c1.example/").update(first_captured=timezone.now())
    assert (initials("?sort=captured"), initials("?sort=-captured")) == ("Zed Abl Abb Blo Éta", "Abl Zed Abb Blo Éta")
    assert drill("?type=candidate&sort=by-state&page=1")["facets"][0].options[0].href.endswith("&sort=by-state")
    assert "sort" not in drill("?sort=type")["facets"][0].options[0].href


def test_titles_sort_whatever_their_case_accents_and_quotes(drill, collection):
    set_layout(Level(collection), ["type"], ["title"], 10)
    for number, title in enumerate(["zebra", "Éclair", "“Quoted”", "apple"]):
        edit_in_bulk(Record.objects.filter(site__url=f"http://c{number}.example/"), "title", "set", title, None)
    titles = [cells[0][1] for _record, _name, cells in drill("?sort=title")["results"]]
    assert [titles[0], *titles[2:]] == ["apple", "Éclair", "“Quoted”", "zebra"]


def test_each_state_downloads_in_its_order_with_text_as_text(drill, collection, reader):
    make.approved_site(collection, "http://sum.example/", "=1+1", "candidate", state="OH")
    publish_collection(collection, None)
    address = "/collections/vote/" + drill("?type=candidate&by-state=Ohio&sort=-name&per_page=1")["csv"]
    heading, *rows = csv.reader(make.body(reader.get(address)).decode("utf-8-sig").splitlines())
    assert heading[:7] == ["Name", "Office", "Party", "State", "District", "Active site", "Record"]
    assert heading[7:] == ["First captured", "Last captured", "Replay"]
    assert [row[0] for row in rows] == ["Zed, Zoe", "Étalon, Élodie", "Able, Al", "'=1+1"]
    assert rows[2][1:6] == ["House", "Green; Reform", "Ohio", "9", "http://c1.example/"]


def describe(url, subjects, **fields):
    records = Record.objects.filter(site__url=url)
    subjects = [{"parts": [["topic", text]], "scheme": ""} for text in subjects]
    records.update(subjects=subjects, edited=["subjects", "language"], **fields)
    Composer().compose(records := locked(records))
    store(records, ())


@pytest.mark.both_databases
def test_across_collections_by_collection_language_subject_and_year(drill, reader):
    other, dark = create_collection("other", "Other"), create_collection("dark", "Secret")
    for each in (other, dark):
        make.approved_site(each, f"http://{each.slug}.example/", "7 Wonders")
        publish_collection(each, None)
    launches.undo_launch(dark, None)
    describe("http://dark.example/", ["Hidden", "Tea"], language="fre", years=[1999])
    describe("http://other.example/", ["Stale"], years=[1998])
    describe("http://other.example/", ["Tea"], language="ger", years=[2002, 2004])
    describe("http://c0.example/", ["Tea", "Cake"], language="eng", years=[2002])

    def across(query):
        return reader.get(f"/collections/{query}")

    assert options(across("?subject=tea").context) == {
        "Collection": {"Other": 1, "Test Election": 1},
        "Language": {"English": 1, "German": 1},
        "Year captured": {"2002": 2, "2004": 1},
        "Name": {"A": 1, "#": 1},
    }
    assert options(across("?year=2002").context)["Subject"] == {"Cake": 1, "Tea": 2}
    assert names(across("?language=ger&letter=0").context) == ["7 Wonders"]
    assert options(across("?collection=vote&type=candidate").context)["Party"] == {"Green": 3, "Reform": 2}
    assert "Secret" not in across("?collection=dark").text and "Hidden" not in across("?subject=hidden").text
    assert [(each["collection"].slug, each["count"]) for each in reader.get("/").context["summaries"]] == [
        ("other", 1),
        ("vote", 5),
    ]

    describe("http://other.example/", [f"Topic {number}" for number in range(14)])
    subjects = next(facet for facet in across("?collection=other").context["facets"] if facet.key == "subject")
    assert (len(subjects.options), subjects.left_out) == (10, 4)
    assert len(options(across(subjects.whole).context)["Subject"]) == 14


@pytest.mark.both_databases
def test_what_closes_leaves_the_counts_before_any_record_is_refreshed(drill, collection):
    first, second, third = (Site.objects.get(url=f"http://c{number}.example/") for number in range(3))
    withdraw(Record.objects.filter(site=first), None)
    merge_sites(third, second, None)
    assert names(drill("?q=green")) == ["Able, Al"]
    assert options(drill("?type=candidate"))["Office"] == {"House": 2}
    launches.undo_launch(collection, None)
    launches.launch(collection, None, collection.producer_types.get(slug="citizen"))
    assert options(drill())["Kind of site"] == {"Citizen": 1}
    Producer.objects.filter(name="Blogger, Bo").update(type=None)
    assert drill()["drill"].total == 0


def test_renamed_and_merged_terms_keep_their_records_before_and_after_a_refresh(drill):
    change_term(Term.objects.get(label="Ohio"), None, "Buckeye", [])
    merge_terms([Term.objects.get(label="Senate")], Term.objects.get(label="House"), None)
    for _round in range(2):
        offered = options(drill("?type=candidate"))
        assert (offered["State"], offered["Office"]) == ({"Alaska": 1, "Buckeye": 3}, {"House": 4})
        refresh_stale(Record.objects.all())


def test_a_value_that_a_nomination_gives_a_producer_reaches_its_other_sites(drill, collection):
    producer = Producer.objects.get(name="Étalon, Élodie")
    values = {producer.type.fields.get(key="district"): ["7"]}
    nominate_all(collection, [Proposal("http://second.example/", producer=producer, values=values)], None)
    refresh_stale(Record.objects.all())
    assert names(drill("?type=candidate&by-district=7")) == ["Étalon, Élodie"]


def test_a_command_rebuilds_what_the_search_reads(drill):
    before = options(drill("?type=candidate&q=c1.example"))
    Record.objects.update(facts="", keywords="")
    assert names(drill("?q=green")) == []
    call_command("refresh_records", collection="vote")
    assert options(drill("?type=candidate&q=c1.example")) == before != {}


def test_the_api_gives_no_address_that_is_in_other_hands(drill, reader):
    Site.objects.filter(url="http://c0.example/").update(active_site_unlinked=True)
    results = reader.get("/api/v1/search/drill/?letter=a").json()["results"]
    assert [result["active_site"] for result in results] == ["", "http://c1.example/"]


def test_the_api_gives_the_same_and_keeps_the_order_of_steps(drill, reader):
    first = reader.get(
        "/api/v1/collections/vote/drill/?type=candidate&by-state=Ohio&by-office=House&page_size=1"
    ).json()
    second = reader.get(first["next"]).json()
    assert [(step["shown"], step["count"]) for step in second["path"]] == [("Candidate", 4), ("Ohio", 3), ("House", 2)]
    assert second["results"][0]["cells"]["name"] == "Zed, Zoe" and second["next"] is None
    assert [(one["value"], one["count"]) for one in first["facets"][0]["options"]] == [("Green", 1), ("Reform", 2)]
    assert "colour" in reader.get("/api/v1/search/drill/?colour=red").json()["detail"]
    assert reader.get("/api/v1/search/drill/?page=9").status_code == 404


def test_queries_do_not_grow_with_the_results(drill):
    with CaptureQueriesContext(connection) as few:
        drill("?type=candidate&by-state=Alaska")
    with CaptureQueriesContext(connection) as more:
        drill("?type=candidate&by-state=Ohio")
    assert len(few) == len(more)


@pytest.mark.sqlite_only
def test_the_house_of_2019_drills_down_to_the_counts_of_its_list(collection, reader):
    content = shared("samples/seedlists/house-2019-campaign-sites.csv").read_bytes()
    mapped = Options(columns={"P": "party", "STATE": "state"}, producer_type="candidate", approve=True)
    import_seeds(collection, content, "house.csv", None, mapped)
    publish_collection(collection, None)
    rows = [row for row in csv.DictReader(content.decode().splitlines()) if row["P"] and row["WEBSITE"] != "?"]

    def offered(query, label):
        facets = reader.get(f"/collections/vote/{query}").context["facets"]
        return next(facet.options for facet in facets if facet.label == label)

    parties = offered("?type=candidate", "Party")
    assert {party.label[0]: party.total for party in parties} == Counter(row["P"] for row in rows)
    found = {
        (one.label[0], state.label.upper()): state.total for one in parties for state in offered(one.href, "State")
    }
    assert found == Counter((row["P"], row["STATE"]) for row in rows)
