"""Archive-It's seed report keeps its scopes, and its private seeds stay closed."""

import json

import pytest
from django.db import transaction

from access.policy.decision import PUBLIC, visible_resources
from access.policy.permissions import set_override, set_policy
from catalog.models import Record
from catalog.records.publication import public_records, publish, publish_collection
from collection.lifecycle import create_collection
from collection.models import Site
from collection.profiles import Profile
from collection.profiles.crawl_settings import SettingsMaker, with_capture_details
from collection.sites.edits import edit
from collection.sites.merge import merge_sites
from crawler.scope import would_capture
from preservation.closures.reapplication import reapply
from preservation.closures.snapshot import take_snapshot
from tests.collection.seedlists.test_sample_lists import sample
from tests.support.lists import imported, reasons, verdicts
from tests.support.stored import ELECTION_DAY, stored_capture

HEADER = "Seed URL,Group,Status,Frequency,Type,Access\n"
HOST = "http://college.example/"
PRIVATE = f"{HOST}board/"
REPORT = f"{HEADER}{PRIVATE},Minutes,True,SEMIANNUAL,normal,False\n"


@pytest.fixture
def blank(db):
    collection = create_collection("moved", template="blank")
    set_policy(collection, None, "open")
    return collection


def takes(seed, url):
    site = with_capture_details(Site.objects.filter(url=seed)).get()
    return would_capture(SettingsMaker().settings_for(site), url).accepted


def captured(seed, *more):
    stored_capture(Site.objects.get(url=seed), dict.fromkeys([seed, *more], "<title>Words</title>"), ELECTION_DAY)


def open_urls():
    return set(visible_resources(PUBLIC).values_list("url", flat=True))


def test_the_real_report_keeps_its_directories_in_a_collection_with_no_types(blank):
    imported(blank, sample("archive-it-5728-seed-report.csv"))
    assert {site.profile.scope for site in blank.sites.all()} == {"directory"}
    assert not blank.sites.filter(permission__isnull=False).exists()
    seed = "http://blog.willamette.edu/mba/"
    assert takes(seed, f"{seed}2016/") and not takes(seed, "http://blog.willamette.edu/other/")


def test_the_last_slash_and_an_unknown_type(blank):
    seeds = ["http://a.example,normal", "http://b.example/,normal", "http://c.example/news,normal", "d.example,odd"]
    report = imported(blank, "Seed URL,Type\n" + "\n".join(seeds))
    assert takes("http://a.example/", "http://sub.a.example/") and not takes(
        "http://b.example/", "http://sub.b.example/"
    )
    assert not takes("http://c.example/news", "http://c.example/shop")
    assert report.outcomes[2].left_out.startswith("The rest of http://c.example/,")
    assert list(reasons(report)) == [5]
    assert verdicts(imported(blank, REPORT.replace("normal", "odd"))) == ["rejected"]


@pytest.mark.parametrize("first", [PRIVATE, f"url,Title,Subject\n{PRIVATE},Board,Boards"])
def test_a_report_completes_a_site_once(blank, first):
    imported(blank, first, approve=True)
    report = REPORT.replace("normal", "One Page+")
    assert verdicts(imported(blank, report)) == ["changed"]
    site = blank.sites.get()
    assert (site.profile, site.bucket.slug, site.tags) == (Profile("page", linked_pages=True), "six-month", ["Minutes"])
    edit(site, {"profile": None, "tags": []}, {}, None)
    set_override([site.pk], None, "", None)
    assert verdicts(imported(blank, report)) == ["duplicate"]
    site = blank.sites.get()
    assert (site.profile, site.tags, site.permission.override) == (None, [], None)


def test_a_report_leaves_a_profile_that_a_curator_chose(blank):
    imported(blank, PRIVATE)
    edit(blank.sites.get(), {"profile": Profile("host", 2)}, {}, None)
    assert "only update mode" in imported(blank, REPORT).outcomes[0].left_out
    assert blank.sites.get().profile == Profile("host", 2)


@pytest.mark.parametrize(
    ("heading", "cell", "is_private"),
    [("Access", "FALSE", True), ("Access", "Public", False), ("Access", "ask Pat", True), ("Private", "yes", True)],
)
def test_the_words_for_private(blank, heading, cell, is_private):
    imported(blank, f"URL,{heading}\na.example,{cell}\nb.example,public\n")
    assert (
        list(blank.sites.filter(permission__override=0))
        == list(blank.sites.filter(url="http://a.example/"))[:is_private]
    )


@pytest.mark.both_databases
def test_a_private_seed_stays_closed_through_publishing_and_merging(blank):
    imported(blank, f"{REPORT}http://open.example/,,True,NONE,normal,True\n", approve=True)
    captured(PRIVATE)
    captured("http://open.example/")
    assert "It is a private seed." in str(publish_collection(blank, None))
    assert [record.site.url for record in public_records()] == ["http://open.example/"] == list(open_urls())
    publish(blank, Record.objects.all(), None, launching=False, withdrawn_too=True)
    assert PRIVATE not in open_urls()
    merge_sites(*blank.sites.order_by("pk"), None)
    assert not open_urls()


def test_a_private_seed_closes_its_pages_in_a_capture_of_its_host_until_a_curator_opens_it(blank):
    imported(blank, HOST, approve=True)
    captured(HOST, f"{PRIVATE}minutes.html")
    publish_collection(blank, None)
    imported(blank, REPORT)
    assert open_urls() == {HOST}
    set_override([blank.sites.get(url=PRIVATE).pk], None, "", None)
    assert len(open_urls()) == 2


def test_a_restore_closes_a_seed_that_became_private_after_the_backup(blank):
    imported(blank, f"{HOST}\n{PRIVATE}", approve=True)
    captured(HOST, f"{PRIVATE}minutes.html")
    captured(PRIVATE)
    publish_collection(blank, None)
    with transaction.atomic():
        imported(blank, REPORT)
        snapshot = json.loads(json.dumps(take_snapshot(), default=str))
        transaction.set_rollback(True)
    assert len(open_urls()) == 3
    reapply(snapshot)
    assert (open_urls(), public_records().count()) == ({HOST}, 1)
    assert blank.sites.get(url=PRIVATE).listed.is_private
