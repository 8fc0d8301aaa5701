"""The universe of producers, and how much of it is found and captured."""

import pytest

from acquisition.models import Capture
from collection.models import Field, Producer, Site
from collection.nominations.decisions import reject
from dashboard.coverage import coverage
from tests.support import make
from tests.support.forms import confirm

PAGES = "/staff/collections/vote"


def field(key):
    return Field.objects.get(key=key, producer_type__slug="candidate")


def figures(lines):
    return {
        line.label: (line.producers_known, line.sites_found, line.sites_captured) for line in lines if line.producer_ids
    }


@pytest.fixture
def ballot(collection, cast):
    features = {"site features": "Biography; Press releases"}
    sites = [
        make.approved_site(collection, "http://a.example/", "A", "candidate", office="House", **features),
        make.nominated_site(collection, "http://b.example/", "B", "candidate", office="Senate", district="10"),
        make.approved_site(collection, "http://c.example/", "C", "candidate", district="2"),
        make.approved_site(collection, "http://untyped.example/"),
    ]
    for site, is_test in ((sites[0], False), (sites[0], False), (sites[2], True)):
        Capture.objects.create(site=site, state="finished", is_test=is_test, crawl_settings={})
    reject(make.nominated_site(collection, "http://spam.example/", "Spam").nominations.all(), None, "Spam")
    unfound = {"collection": "vote", "name": "Nemo", "producer_type": "candidate", "values": {"office": "House"}}
    cast.api("curator").post("/api/v1/producers/", unfound, "application/json")


def test_it_counts_by_type_and_by_any_field(collection, ballot):
    assert figures(coverage(collection)[0]) == {"Candidate": (4, 3, 1), "Not known": (1, 1, 0)}
    lines, total = coverage(collection, field("office"))
    assert figures(lines) == {"House": (2, 1, 1), "Senate": (1, 1, 0), "Not known": (1, 1, 0)}
    assert "Governor" in [line.label for line in lines] and total.percent_found == 75
    assert list(figures(coverage(collection, field("district"))[0])) == ["2", "10", "Not known"]


def test_each_figure_links_to_a_list_of_that_length(collection, cast, ballot):
    client = cast.client("nominator")

    def length(address):
        return client.get(f"{PAGES}/{address}").context["listing"].page.paginator.count

    for by in (None, field("office"), Field.objects.filter(producer_type__slug="candidate", about="site").first()):
        for line in (line for line in coverage(collection, by)[0] if line.producer_ids):
            assert length(f"producers/?{line.query}") == line.producers_known
            assert length(f"producers/?{line.query}&site=missing") == line.producers_without_site
            assert length(f"sites/?{line.query}&state=found") == line.sites_found
            assert length(f"sites/?{line.query}&state=found&capture=captured") == line.sites_captured


def test_the_download_and_the_api_give_the_pages_figures(cast, ballot):
    download = cast.client("reviewer").get(f"{PAGES}/coverage/", {"by": field("office").pk, "export": "csv"})
    assert b"\nHouse,2,1,1,1\r" in make.body(download)
    api, address = cast.api("reviewer"), "/api/v1/collections/vote/coverage/"
    assert api.get(address, {"by": "candidate.office"}).json()["total"]["producers_without_site"] == 1
    assert api.get(address, {"by": "office"}).status_code == 400


def test_a_listed_producer_gains_its_site_and_outlasts_a_wrong_one(collection, cast, ballot):
    nemo = Producer.objects.get(name="Nemo")
    cast.client("nominator").post(nemo.get_absolute_url(), {"url": "nemo.example"})
    assert figures(coverage(collection, field("office"))[0])["House"] == (2, 2, 1)
    reject(nemo.sites.get().nominations.all(), None, "A namesake's site")
    assert figures(coverage(collection, field("office"))[0])["House"] == (2, 1, 1)


def test_a_producer_is_listed_once_and_removed_only_without_a_site(collection, cast, ballot):
    client, kind = cast.client("curator"), field("office").producer_type_id
    assert "already listed" in client.post(f"{PAGES}/producers/new/", {"name": "NEMO", "type": kind}).text
    assert client.post(f"{PAGES}/producers/new/", {"name": "Nemo", "type": kind, "field_district": "3"}).url
    confirm(client.post(f"{PAGES}/producers/", {"action": "remove", "everything": "on"}))
    assert Producer.objects.count() == Site.objects.count() == 5
