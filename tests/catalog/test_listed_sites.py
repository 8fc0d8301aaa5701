"""A site in two collections appears once, and rightly, wherever either is shown or handed out."""

import csv
import io
import json
import zipfile
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.utils import timezone
from lxml import etree

from access.cdx.lines import collection_cdxj
from access.models import Audience, Takedown
from access.policy import surt_ranges, takedowns
from access.policy.decision import PUBLIC
from access.policy.launches import undo_launch
from access.policy.permissions import set_dataset_audience, set_policy
from access.policy.withholding import set_withheld
from catalog.drill.path import Drill
from catalog.drill.results import results_of
from catalog.exports import sites_csv
from catalog.fulltext.indexer import index_all
from catalog.models import Record
from catalog.records.publication import publish_collection, withdraw
from catalog.records.refresh import refresh_stale
from catalog.tasks import review_records
from collection.accounts.tokens import create_token
from collection.lifecycle import create_collection
from collection.models import Role, Site
from collection.nominations.decisions import approve
from collection.sites.listing_actions import remove_listings
from collection.sites.moves import move_to
from collection.sites.twins import join
from dashboard.reports.tallies import count_holdings, together
from preservation.packages import orders as packages
from preservation.packages.tasks import build_packages
from research.changes.lists import ChangeList
from research.changes.tasks import catch_up
from research.datasets import orders as datasets
from research.datasets.subjects import Subject
from research.datasets.tasks import build_datasets
from tests.support import make, warcs
from tests.support.stored import ELECTION_DAY, stored_capture

SHARED = "http://shared.example/"
LOCAL = "http://local.example/"
OAI = "{http://www.openarchives.org/OAI/2.0/}"


class World:
    """`shared` is at home in `home`, and listed in `away`, which also has `local`."""

    def __init__(self):
        self.home = create_collection("home", "Homeland", template="election")
        self.away = create_collection("away", "Faraway", template="election")
        for collection in (self.home, self.away):
            set_policy(collection, None, "open")
        self.shared = make.approved_site(self.home, SHARED, "Shared, Sue", "Candidate", party="Green")
        self.local = make.approved_site(self.away, LOCAL, "Local, Lee", "Party")
        self.listing = make.listing(self.shared, self.away, "Shared, Sue", "Candidate", party="Libertarian")
        Record.objects.update(stale=True)
        pages = {SHARED: f"<p>Otters <a href='{LOCAL}'>Lee</a>", f"{SHARED}secret": "<p>Otters in secret"}
        self.capture = stored_capture(self.shared, pages)
        stored_capture(self.local, {LOCAL: f"<p>Otters too <a href='{SHARED}'>Sue</a>"})
        self.withheld = stored_capture(self.shared, {SHARED: "<p>Libel"}, ELECTION_DAY - timedelta(9), withheld=True)
        for collection in (self.home, self.away):
            publish_collection(collection, None)

    def unlist(self):
        remove_listings(Site.objects.filter(pk=self.listing.pk), None)

    def take_down(self, url):
        takedown = Takedown(collection=self.home, url=url, reason="Asked")
        takedowns.put_in_force(takedown, surt_ranges.of_takedown(takedown))


@pytest.fixture
def world(db):
    return World()


@pytest.fixture
def visitor(world, client, django_user_model):
    """A curator of `away` alone."""
    user = django_user_model.objects.create_user("bea")
    Role.objects.create(user=user, collection=world.away, name=Role.Name.CURATOR)
    return user


def offered(drill):
    return {offer.key: {each.value: each.total for each in offer.options} for offer in drill.offers()}


def cells(drill):
    return [row.cells for row in results_of(drill, drill.ordered()[:])]


@pytest.mark.both_databases
def test_drill_and_public_pages(world, client):
    assert offered(Drill(PUBLIC, world.away, ""))["type"] == {"candidate": 1, "party": 1}
    for collection, party in (world.home, "Green"), (world.away, "Libertarian"):
        drill = Drill(PUBLIC, collection, "type=candidate")
        assert offered(drill)["by-party"] == {party: 1}
        assert party in cells(drill)[0]
    everywhere = Drill(PUBLIC, None, "")
    assert (everywhere.count, offered(everywhere)["collection"]) == (2, {"home": 1, "away": 2})
    assert [row[1] for row in cells(everywhere)] == ["Faraway", "Homeland; Faraway"]
    front = client.get("/").context
    assert (front["total"], sorted(each["count"] for each in front["summaries"])) == (2, [1, 2])
    address = world.shared.record.get_absolute_url()
    assert "Faraway" in client.get(address).text
    assert client.get(f"{address}record.json").json()["collections"] == ["home", "away"]
    assert client.get("/sitemap.xml").text.count(f"{address}<") == 1
    assert client.get("/collections/away/feed.xml").text.count("<entry>") == 2
    assert client.get("/api/v1/records/?collection=away").json()["count"] == 2
    assert [row[-1] for row in csv.reader(io.StringIO("".join(sites_csv(world.away))))][1:] == [SHARED, LOCAL]


@pytest.mark.both_databases
def test_keywords_find_what_the_listing_collection_says(world, client):
    for words in ("libertarian", "liber* sue", '"libertarian"', "-lee libertarian"):
        assert [Drill(PUBLIC, each, f"q={words}").count for each in (None, world.away, world.home)] == [1, 1, 0]
    assert [Drill(PUBLIC, world.away, f"q={words}").count for words in ("-libertarian", '"liber"')] == [1, 0]
    assert client.get("/search/?q=libertarian&collection=away").context["site_count"] == 1


def test_a_dark_collection_is_named_and_counted_nowhere(world, client):
    index_all()
    undo_launch(world.away, None)
    record = world.shared.record
    for address in (
        *("/", "/collections/", "/collections/?format=csv", "/search/?q=otters", record.get_absolute_url()),
        *(f"/api/v1/records/{record.pk}/", "/api/v1/search/pages/?q=otters"),
    ):
        response = client.get(address)
        text = b"".join(response).decode()
        assert response.status_code == 200 and "Faraway" not in text and "Libertarian" not in text, address
    assert not Drill(PUBLIC, None, "q=libertarian").count
    assert not client.get("/api/v1/records/?collection=away").json()["count"]
    assert harvested(client)[record.pk][0] == ["home"]


@pytest.mark.both_databases
def test_full_text_and_changes(world, client):
    index_all()

    def counts(query):
        found = client.get(f"/search/?q=otters&{query}").context
        return len(found["found"]), {each.key: {o.value: o.pages for o in each.options} for each in found["counted"]}

    total, facets = counts("")
    assert (total, facets["collection"], facets["type"]["candidate"]) == (3, {"away": 3, "home": 2}, 2)
    total, facets = counts("collection=away")
    assert (total, facets["collection"], facets["by-party"]) == (3, {"away": 3}, {"Libertarian": 2})
    assert counts("collection=home")[1]["by-party"] == {"Green": 2}
    assert counts("collection=away&by-party=Green")[0] == 0
    stored_capture(world.shared, {SHARED: "<p>Beavers have taken the river."}, ELECTION_DAY + timedelta(1))
    catch_up()
    assert len(ChangeList(PUBLIC, world.away)) == 1
    world.unlist()
    assert (counts("collection=away")[0], len(ChangeList(PUBLIC, world.away))) == (1, 0)


def harvested(client, more=""):
    """By record: its sets, and whether it is deleted."""
    reply = etree.fromstring(client.get(f"/oai?verb=ListIdentifiers&metadataPrefix=mods{more}").content)
    return {
        int(header.findtext(f"{OAI}identifier").rpartition(":")[2]): (
            [each.text for each in header.iter(f"{OAI}setSpec")],
            header.get("status") == "deleted",
        )
        for header in reply.iter(f"{OAI}header")
    }


@pytest.mark.both_databases
def test_oai_sets_and_datestamps(world, client):
    pk = world.shared.record.pk
    assert harvested(client, "&set=away")[pk] == harvested(client, "&set=home")[pk] == (["home", "away"], False)

    def news_after(action):
        refresh_stale(Record.objects.all())
        Record.objects.update(updated_at=ELECTION_DAY)
        action()
        return harvested(client, "&from=2003-01-01").get(pk)

    tomorrow = timezone.localdate() + timedelta(1)
    assert news_after(lambda: set_policy(world.away, None, "open", embargo_until=tomorrow)) == (["home"], False)
    type(world.away.policy_details).objects.update(embargo_until=timezone.localdate())  # as when the day comes
    assert news_after(review_records) == (["home", "away"], False)
    assert news_after(world.unlist) == (["home"], False)
    assert harvested(client, "&set=away&from=2003-01-01")[pk] == (["away"], True)
    assert harvested(client, "&set=home")[pk] == (["home"], False)
    assert client.get("/oai?verb=ListRecords&metadataPrefix=mods&set=away").text.count("<metadata>") == 1
    withdraw(Record.objects.filter(pk=pk), None)
    assert harvested(client, "&set=away")[pk][1]


def test_after_a_move(world, client):
    pk = world.shared.record.pk
    Record.objects.update(updated_at=ELECTION_DAY)
    move_to(world.shared, world.away, None)
    assert (Drill(PUBLIC, world.home, "").count, Drill(PUBLIC, world.away, "").count) == (0, 2)
    assert harvested(client, "&from=2003-01-01")[pk] == (["away"], False)
    assert harvested(client, "&from=2003-01-01&set=home")[pk] == (["home"], True)
    move_to(world.shared, create_collection("hush", template="blank"), None)
    sets, is_deleted = harvested(client, "&set=away")[pk]
    assert (sorted(sets), is_deleted) == (["away", "home"], True)
    assert not harvested(client, "&set=hush")


def test_after_twins_are_joined(world, client):
    twin = make.nominated_site(world.home, LOCAL)
    approve(twin.nominations.all(), None, apart=True)
    twin.refresh_from_db()
    stored_capture(twin, {LOCAL: "<p>Otters of old"}, ELECTION_DAY - timedelta(30))
    publish_collection(world.home, None)
    index_all()
    join(twin, world.local, None)
    assert [Drill(PUBLIC, each, "").count for each in (None, world.home, world.away)] == [2, 2, 2]
    assert len(client.get("/search/?q=old&collection=home").context["found"]) == 1
    found = harvested(client, "&set=home")
    assert (found[twin.record.pk], found[world.local.record.pk]) == ((["home"], True), (["away", "home"], False))


def dataset_of(collection, kind, user):
    dataset = datasets.request_dataset(Subject([collection]), kind, "csv", user)
    build_datasets()
    dataset = datasets.reviewed(dataset)
    return dataset, list(csv.DictReader(io.StringIO(dataset.path.read_text("utf-8-sig"))))


def test_datasets_need_both_collections_leave_and_go_when_the_site_does(world, visitor):
    assert {row["site_url"] for row in dataset_of(world.away, "text", visitor)[1]} == {LOCAL}
    set_dataset_audience(world.home, None, Audience.EVERYONE)
    dataset, rows = dataset_of(world.away, "text", visitor)
    borrowed = [(row["collection"], row["field_party"]) for row in rows if row["site_url"] == SHARED]
    assert borrowed == [("away", "Libertarian")] * 2
    links = {
        (row["collection"], int(row["source_id"]), int(row["target_id"]))
        for row in dataset_of(world.away, "links", visitor)[1]
    }
    assert links == {("away", world.shared.pk, world.local.pk), ("away", world.local.pk, world.shared.pk)}
    set_dataset_audience(world.home, None, Audience.RESEARCHERS)
    assert dataset not in datasets.datasets_for(visitor)
    assert datasets.reviewed(dataset).state == "finished"
    world.unlist()
    assert datasets.reviewed(dataset).state == "withdrawn"


def test_staff_of_the_other_collection_get_only_what_is_public(world, visitor, client):
    client.defaults["HTTP_AUTHORIZATION"] = f"Token {create_token(visitor, 'Harvest', collections=[world.away])}"

    def files(query=""):
        listed = client.get(f"/wasapi/v1/webdata{query}").json()["files"]
        return {each["filename"]: each["collection-name"] for each in listed}

    own = str(world.local.captures.get().files.get())
    shared = world.capture.files.get()
    assert files() == files("?collection=away") == {own: "away", str(shared): "away"}
    assert client.get(f"/wasapi/v1/webdata/{shared.pk}/{shared}").status_code == 200
    assert client.get("/api/v1/partner/captures/?collection=away").json()["count"] == 2
    sites = client.get("/api/v1/partner/sites/").json()["results"]
    assert [each["home"] for each in sites] == [world.local.pk, world.shared.pk]

    world.take_down(f"{SHARED}secret")
    assert files() == {own: "away"}
    assert client.get(f"/wasapi/v1/webdata/{shared.pk}/{shared}").status_code == 404
    assert [json.loads(line.split(" ", 2)[2])["url"] for line in "".join(collection_cdxj(world.away)).splitlines()] == [
        LOCAL,
        SHARED,
    ]
    package = packages.request_package(world.away, "bagit", visitor)
    build_packages()
    package.refresh_from_db()
    with packages.open_package(package) as file, zipfile.ZipFile(file) as bag:
        index = bag.read("away-bagit/data/index.cdxj").decode()
        settings = [name for name in bag.namelist() if name.endswith("settings.json")]
    assert (len(index.splitlines()), "secret" in index, len(settings)) == (2, False, 1)
    world.unlist()
    with pytest.raises(ValidationError, match="left the collection"):
        packages.open_package(package)


def test_what_is_left_out_of_a_listed_site_is_said(world, visitor, client, tmp_path):
    said = io.StringIO()
    call_command("export", "mets", "--collection=away", "--out", tmp_path / "mets", stdout=said, stderr=said)
    assert "of 1 site" in said.getvalue() and "leaves out sites that are listed" in said.getvalue()
    with pytest.raises(ValidationError, match="A bag has them"):
        packages.request_package(world.away, "mets", visitor, site=world.listing)
    client.force_login(visitor)
    package = packages.request_package(world.away, "wacz", visitor)
    assert "holds only what the public may see" in client.get(package.get_absolute_url()).text

    assert "note" not in client.get("/wasapi/v1/webdata").json()
    (capture,) = warcs.imported(world.home, warcs.warc(warcs.response(SHARED))).captures.all()
    set_withheld(capture, True, "Libel", None)
    assert "note" not in client.get("/wasapi/v1/webdata").json()
    set_withheld(capture, False, "", None)
    assert "Ask for a package" in client.get("/wasapi/v1/webdata").json()["note"]


def test_the_archives_totals_count_it_once(world):
    home, away = count_holdings(world.home), count_holdings(world.away)
    assert (home.total.sites, home.stored_files, away.total.sites, away.listed, away.stored_files) == (1, 2, 1, 1, 1)
    assert (together([home, away]).total.sites, together([home, away]).total.urls) == (2, 2)
