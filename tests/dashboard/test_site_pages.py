"""The list of sites, and a site's own page."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from acquisition.models import Capture
from collection.models import Site
from collection.sites.edits import edit
from collection.sites.merge import merge_sites
from collection.sites.producers import rename_producer
from collection.sites.seeds import move_site
from collection.sites.states import deactivate
from tests.support import make

LIST = "/staff/collections/vote/sites/"


@pytest.fixture
def sites(collection):
    made = [
        make.approved_site(collection, "http://z.example/", "Émile", "candidate", office="House"),
        make.approved_site(collection, "http://y.example/", "abbott", "press"),
        make.approved_site(collection, "https://www.dover.example/"),
        make.nominated_site(collection, "http://x.example/", "Fox", "candidate"),
    ]
    edit(made[0], {"tags": ["été", "close race"], "high_priority": True}, {}, None)
    edit(made[1], {"tags": ["close"]}, {}, None)
    return made


@pytest.fixture
def listed(cast):
    client = cast.client("nominator")
    return lambda **query: [str(site) for site in client.get(LIST, query).context["listing"].page]


def test_names_sort_without_case_or_accents_and_a_nameless_site_by_its_address(sites, listed):
    assert listed() == ["abbott", "dover.example", "Émile", "Fox"] == listed(sort="-site")[::-1]
    for column in ("url", "type", "state", "priority", "capture", "captured", "record"):
        assert len(listed(sort=column)) == 4


def test_it_filters_by_type_tag_and_priority(sites, listed):
    assert listed(type="candidate") == ["Émile", "Fox"]
    assert listed(type="-") == ["dover.example"]
    assert listed(tag="close") == ["abbott"]
    assert listed(tag="été") == listed(priority="high") == listed(type="candidate", state="approved") == ["Émile"]
    assert listed(tag="unused") == listed(value="x") == listed(sample="9" * 30) == []


def test_it_finds_former_names_and_every_seed(sites, listed):
    rename_producer(sites[0].producer, "Zola, Anne", None)
    move_site(sites[0], "new.example/Anne", None)
    for words in ("EMILE", "anne zola", "https://www.z.example/", "new.example/anne"):
        assert listed(q=words) == ["Zola, Anne"], words
    assert listed(q="%") == listed(q="z_example") == []
    assert listed()[-1] == "Zola, Anne"


def test_it_filters_by_the_last_capture(sites, listed):
    for site, states in zip(sites, (["failed", "finished"], ["finished", "failed"]), strict=False):
        Capture.objects.bulk_create(Capture(site=site, state=state, crawl_settings={}) for state in states)
    assert listed(capture="failed") == ["abbott"]
    assert listed(capture="captured") == ["abbott", "Émile"]
    assert listed(capture="never") == ["dover.example", "Fox"]


def test_a_merged_site_is_listed_only_when_asked_for(sites, listed):
    merge_sites(sites[1], sites[0], None)
    assert (listed(q="abbott"), listed(state="merged")) == (["Émile"], ["abbott"])


@pytest.mark.parametrize(
    "address", [LIST, "/staff/collections/vote/producers/", "/api/v1/sites/", "/api/v1/producers/"]
)
def test_more_rows_take_no_more_queries(collection, cast, sites, address):
    client, counts = cast.api("curator") if "api" in address else cast.client("curator"), []
    for n in range(3):
        make.approved_site(collection, f"http://more{n}.example/", "More", "candidate", office="Senate")
        with CaptureQueriesContext(connection) as queries:
            client.get(address)
        counts.append(len(queries))
    assert counts[1] == counts[2]


def test_ticked_sites_are_changed_together(collection, cast, sites):
    client, ticked = cast.client("curator"), {"id": [site.pk for site in sites[:3]]}
    assert "Change 3 sites" in client.post(LIST, ticked | {"action": "change"}).text
    assert "Choose something to change" in client.post(LIST, ticked | {"action": "apply"}).text
    civic = collection.producer_types.get(slug="civic")
    change = {
        "add_tags": "lost",
        "remove_tags": "CLOSE",
        "type": civic.pk,
        "bucket": "yearly",
        "standing": "deactivate",
    }
    assert (
        "1 kept its type, because it has field values"
        in client.post(LIST, ticked | change | {"action": "apply"}, follow=True).text
    )
    assert list(Site.objects.order_by("pk").values_list("tags", "producer__type__slug", "bucket__slug", "state")) == [
        (["close race", "été", "lost"], "candidate", "yearly", "inactive"),
        (["lost"], "civic", "yearly", "inactive"),
        (["lost"], "civic", "yearly", "inactive"),
        ([], "candidate", None, "nominated"),
    ]


def test_a_change_to_all_that_match_outlasts_its_own_filter(cast, sites):
    change = {"action": "apply", "everything": "on", "remove_tags": "close", "priority": "high"}
    cast.client("curator").post(LIST + "?tag=close", change)
    assert set(Site.objects.filter(high_priority=True)) == set(sites[:2])


def test_the_pipeline_follows_a_site_to_the_public(collection, cast, web):
    def done(site):
        stages = cast.client("nominator").get(site.get_absolute_url()).context["stages"]
        return [stage.name for stage in stages if stage.tone]

    assert done(make.nominated_site(collection)) == ["Nominated"]
    site = make.public_capture(collection, web().url()).site
    assert done(site) == ["Nominated", "Approved", "Captured", "Published", "Public"]
    deactivate(Site.objects.all(), None)
    assert done(site)[1] == "Inactive"


def test_what_people_typed_stays_text(collection, cast):
    site = make.approved_site(collection, name="<b>name")
    edit(site, {"name": "=<b>new", "tags": ["<b>tag"], "notes": "<b>notes"}, {}, None)
    client = cast.client("curator")
    for address in (LIST, site.get_absolute_url(), site.producer.get_absolute_url()):
        assert "<b>" not in client.get(address).text
    assert b"\n'=<b>new" in make.body(client.get(LIST + "?export=csv"))
