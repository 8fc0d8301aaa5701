"""A site that several collections want is fetched once."""

from dataclasses import replace
from datetime import date

import pytest
from django.utils import timezone

from access.policy import permissions
from acquisition.captures import control
from acquisition.captures.on_demand import capture_now, why_not_captured
from acquisition.index.indexer import index_waiting
from acquisition.models import Capture, CrawlEntry
from acquisition.patches.orders import request_patch
from acquisition.schedule import alerts
from acquisition.schedule.requests import open_requests, start_requests
from acquisition.schedule.tasks import review_holds
from collection.lifecycle import close, create_collection
from collection.models import Collection, Site
from collection.profiles import Profile
from collection.profiles.rules import add_rules
from collection.sites.seeds import date_seed, end_seed
from collection.sites.states import deactivate
from crawler.patching import Wanted
from crawler.rules import make_rule
from dashboard.pipeline import by_last_capture
from tests.support import make
from tests.support.stored import stored_capture

pytestmark = pytest.mark.both_databases


def alone(site):
    return Site.objects.filter(pk=site.pk)


@pytest.fixture
def other(db):
    return create_collection("other")


@pytest.fixture
def pair(collection, other, clock):
    """A site and its listing, whose first capture is long past."""
    home = make.approved_site(collection)
    listing = make.listing(home, other)
    clock.run(minutes=2)
    finish_all(clock)
    clock.run(days=1)
    Capture.objects.all().delete()
    return home, listing


def finish_all(clock):
    Capture.objects.filter(state="waiting").update(state="finished", attempt=1, started_at=clock.now)
    review_holds()


def put(site, bucket):
    start_requests(alone(site), site.collection.buckets.get(slug=bucket), None)


def test_two_collections_that_capture_at_once_fetch_each_page_once(collection, other, web):
    server = web()
    home = make.approved_site(collection, server.url())
    listing = make.listing(home, other)
    (first,), (second,) = (capture_now(alone(site), None, delay=0) for site in (listing, home))
    assert first == second
    capture = make.run_capture(first)
    assert (capture.site, capture.state) == (home, "finished")
    paths = [request.target for request in server.log]
    assert paths.count("/") == 1
    assert Capture.objects.count() == 1
    assert set(CrawlEntry.objects.values_list("request__site", "state")) == {
        (home.pk, "captured"),
        (listing.pk, "captured"),
    }


@pytest.mark.parametrize("zone", [pytest.param("UTC", marks=pytest.mark.long), "America/New_York"])
def test_weekly_here_and_daily_there_is_one_capture_a_day(pair, other, clock, zone):
    other.time_zone = zone
    other.save()
    put(pair[0], "weekly")
    put(pair[1], "daily")
    for _step in range(7 * 4):
        clock.run(hours=6)
        finish_all(clock)
    assert CrawlEntry.objects.filter(crawl__bucket__rule__gt="", state="captured").count() == 8
    assert Capture.objects.filter(site=pair[0]).count() == Capture.objects.count() == 7


def test_a_new_listing_takes_a_capture_of_the_last_hours_as_its_first(collection, other, clock):
    home = make.approved_site(collection)
    clock.run(minutes=2)
    finish_all(clock)
    clock.run(hours=3)
    make.listing(home, other)
    clock.run(minutes=2)
    assert Capture.objects.count() == 1
    clock.run(days=2)
    make.listing(home, create_collection("third"))
    clock.run(minutes=2)
    assert Capture.objects.count() == 2


@pytest.mark.parametrize("first", [0, 1])
def test_the_wider_scope_wins_within_the_homes_exclusions(pair, first):
    home, listing = pair
    rule = make_rule("exclude", "prefix", "http://site.example/private/")
    alone(home).update(profile=Profile(scope="page", rules=[rule]))
    alone(listing).update(profile=replace(Profile(scope="domain"), robots="ignore", robots_reason="Ours"))
    for site in (pair[first], pair[1 - first]):
        capture_now(alone(site), None, delay=0)
    settings = Capture.objects.get().crawl_settings
    assert (settings["scope"], settings["rules"], settings["robots"]) == ("domain", [rule], "obey")


def test_a_narrower_capture_that_has_begun_does_not_stand_in_for_a_wider(pair, clock):
    alone(pair[0]).update(profile=Profile(scope="page"))
    capture_now(alone(pair[0]), None)
    Capture.objects.update(state="running", attempt=1, started_at=clock.now)
    capture_now(alone(pair[1]), None)
    assert [each.crawl_settings["scope"] for each in Capture.objects.order_by("pk")] == ["page", "host"]


@pytest.mark.parametrize("stopped", [0, 1])
@pytest.mark.parametrize("stop", [lambda s: close(s.collection, None), lambda s: deactivate(alone(s), None)], ids="cd")
def test_closing_or_deactivating_in_one_collection_does_not_stop_the_other(pair, clock, stopped, stop):
    for site in pair:
        put(site, "daily")
    stop(pair[stopped])
    clock.run(days=1)
    review_holds()
    assert list(Capture.objects.values_list("site", "state")) == [(pair[0].pk, "waiting")]
    stop(pair[1 - stopped])
    review_holds()
    assert Capture.objects.get().state == "stopped"


def test_a_pause_at_home_does_not_hold_up_the_listings_next_crawl(pair, clock):
    put(pair[1], "daily")
    clock.run(days=1)
    control.pause(Capture.objects.all(), None)
    clock.run(days=1)
    assert sorted(Capture.objects.values_list("state", flat=True)) == ["paused", "waiting"]


@pytest.mark.parametrize("strict", [0, 1])
def test_a_listing_is_not_captured_before_a_permission_that_either_collection_needs(pair, strict):
    home, listing = pair
    permissions.set_policy(pair[strict].collection, None, "opt-in", capture_needs_permission=True)
    assert why_not_captured(alone(listing))
    assert not capture_now(alone(listing), None)
    permissions.record_answer([home.pk], "granted", None)
    assert capture_now(alone(listing), None)


def test_a_listing_obeys_its_own_lists_and_the_homes_capture_still_serves_it(pair):
    home, listing = pair
    add_rules(listing.collection, "exclude", "prefix", ["http://site.example/minutes/"], None)
    capture_now(alone(listing), None)
    assert [rule["value"] for rule in Capture.objects.get().crawl_settings["rules"]] == ["http://site.example/minutes/"]
    capture_now(alone(home), None)
    capture_now(alone(listing), None)
    assert Capture.objects.get().crawl_settings["rules"] == []
    add_rules(listing.collection, "include", "host", ["files.example"], None)
    (wider,) = capture_now(alone(listing), None)
    assert "files.example" in str(Capture.objects.get(pk=wider).crawl_settings["rules"])


@pytest.mark.parametrize(
    ("policy", "details"),
    [("legal-deposit", {}), ("open", {"embargo_days": 30}), ("open", {"embargo_until": date(2999, 1, 1)})],
    ids=["policy", "rolling embargo", "fixed embargo"],
)
def test_what_only_a_stricter_collection_asks_for_does_not_open_at_the_home(pair, policy, details):
    home, listing = pair
    permissions.set_policy(listing.collection, None, policy, **details)
    capture_now(alone(listing), None)
    assert not Capture.objects.get().withheld
    Capture.objects.all().delete()
    alone(home).update(profile=Profile(scope="page"))
    for site in (home, listing, home, listing):
        capture_now(alone(site), None)
    made = [(each.crawl_settings["scope"], each.withheld) for each in Capture.objects.order_by("pk")]
    assert made == [("page", False), ("host", True)]


@pytest.mark.parametrize("is_launched", [False, True])
def test_what_only_an_unlaunched_collection_asks_for_does_not_open_at_a_public_home(pair, is_launched):
    home, listing = pair
    now = timezone.now()
    alone(home).update(profile=Profile(scope="page"), published_at=now)
    Collection.objects.filter(pk=home.collection_id).update(launched_at=now)
    Collection.objects.filter(pk=listing.collection_id).update(launched_at=now if is_launched else None)
    capture_now(alone(listing), None)
    capture = Capture.objects.get()
    assert (capture.crawl_settings["scope"], capture.withheld) == ("host", not is_launched)


def test_a_listings_curator_is_alerted_when_the_site_fails(pair):
    alone(pair[1]).update(high_priority=True)
    capture_now(alone(pair[0]), None)
    for state, alerted in (("failed", [pair[1].collection_id]), ("finished", [])):
        Capture.objects.update(state=state)
        alerts.follow_captures(list(Capture.objects.all()))
        assert [each.collection_id for each in alerts.failed_sites(Collection.objects.all())] == alerted


@pytest.mark.parametrize("how", ["seed ended", "stopped"])
def test_a_listings_curator_hears_when_its_home_prevents_a_capture(pair, clock, cast, how):
    home, listing = pair
    cast.user("outsider").roles.create(collection=listing.collection, name="curator")
    put(listing, "daily")
    if how == "seed ended":
        end_seed(home.seeds.get(), None)
    clock.run(days=1)
    control.stop(Capture.objects.all(), None)
    index_waiting()
    review_holds()
    client = cast.client("outsider")
    assert "1 listed site was not captured when due" in client.get("/staff/").text
    assert ("Its home no longer captures" in client.get(listing.get_absolute_url()).text) == (how == "seed ended")
    date_seed(home.seeds.get(), None, None, None)
    clock.run(days=1)
    assert not by_last_capture(Site.objects.all(), "home")


def test_each_collection_is_owed_the_first_capture_that_they_shared(collection, other, clock):
    home = make.approved_site(collection)
    make.listing(home, other)
    clock.run(minutes=2)
    for each in (collection, other):
        close(each, None)
    review_holds()
    assert set(open_requests().values_list("bucket__collection", flat=True)) == {collection.pk, other.pk}


def test_a_capture_is_patched_while_any_collection_wants_the_site(pair):
    capture = stored_capture(pair[0], {pair[0].url: "Words"})
    close(pair[0].collection, None)
    assert request_patch(capture, [Wanted(f"{pair[0].url}missing.png")], None).pk
