from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from acquisition.models import CrawlEntry, CrawlRequest, EventWindow
from acquisition.schedule import windows
from acquisition.schedule.requests import start_requests, stop_requests
from collection import buckets
from collection.lifecycle import create_collection
from collection.models import Bucket, Collection, Nomination, Site
from collection.nominations.decisions import approve
from collection.signals import sites_rescheduled
from collection.sites.merge import merge_sites
from collection.sites.states import deactivate, reactivate
from tests.acquisition.schedule.steps import FRONT_PAGE, bucket, end_all, just, outcomes, site_in, stays, window_for
from tests.support import make


def at(hour, minute=0):
    return datetime(2026, 10, 19, hour, minute, tzinfo=UTC)


def test_approval_follows_the_frequency_of_the_site_or_its_type_or_its_collection(collection, cast):
    Collection.objects.update(default_bucket=bucket(collection, "monthly"))
    collection.producer_types.update(default_bucket=bucket(collection, "weekly"))
    own, typed, plain, single = (
        make.nominated_site(collection, f"http://site{n}.example/", kind=kind)
        for n, kind in enumerate(("press", "press", "", ""))
    )
    just(own).update(bucket=bucket(collection, "daily"))
    just(single).update(bucket=bucket(collection, "once"))
    approve(Nomination.objects.all(), cast.user("curator"))
    assert [stays(site) for site in (own, typed, plain, single)] == [
        *(["daily", "once"], ["once", "weekly"], ["monthly", "once"], ["once"])
    ]
    assert {request.started_by for request in CrawlRequest.objects.all()} == {cast.user("curator")}
    assert own.events.filter(text="Put into the buckets “Once” and “Daily”").exists()


def test_requests_are_history(collection, cast, clock):
    site, daily = site_in(collection), bucket(collection, "daily")
    curator, specialist = cast.user("curator"), cast.user("acquisition")
    assert [start_requests(just(site), daily, curator) for _twice in range(2)] == [1, 0]
    clock.set(at(11))
    start_requests(just(site), daily, specialist, FRONT_PAGE)
    clock.set(at(12))
    assert stop_requests(site.crawl_requests.all(), curator, "Withdrew") == 1
    fields = ("profile", "started_at", "started_by", "stopped_at", "stopped_by", "stop_reason")
    assert list(site.crawl_requests.order_by("pk").values_list(*fields)) == [
        (None, at(9, 30), curator.pk, at(11), specialist.pk, "The profile was changed"),
        (FRONT_PAGE, at(11), specialist.pk, at(12), curator.pk, "Withdrew"),
    ]
    assert site.events.first().text == "Taken out of the bucket “Daily”: Withdrew"


def test_only_approved_sites_go_into_their_own_collections_buckets(collection):
    assert start_requests(just(make.nominated_site(collection)), bucket(collection, "daily"), None) == 0
    with pytest.raises(ValidationError, match="another collection"):
        start_requests(collection.sites.all(), bucket(create_collection("other"), "daily"), None)


def test_a_new_frequency_moves_only_the_request_that_came_from_the_old(collection):
    site = site_in(collection, "hourly")
    for slug in ("daily", "yearly"):
        just(site).update(bucket=bucket(collection, slug))
        sites_rescheduled.send(Site, site_ids=[site.pk], actor=None)
        assert stays(site) == sorted(["hourly", slug])


def test_reactivation_restores_what_deactivation_stopped_and_no_more(collection, clock):
    site = site_in(collection, "hourly", "yearly", profile=FRONT_PAGE)
    stop_requests(site.crawl_requests.filter(bucket__slug="yearly"), None)
    deactivate(just(site), None)
    assert stays(site) == []
    clock.run(hours=1)
    reactivate(just(site), None)
    assert site.crawl_requests.get(stopped_at=None, bucket__slug="hourly").profile == FRONT_PAGE
    assert "yearly" not in stays(site)


def test_a_merge_keeps_the_history_and_the_buckets_of_both(collection, clock):
    kept = site_in(collection, "daily", url="http://kept.example/")
    merged = site_in(collection, "daily", "hourly", url="http://merged.example/")
    clock.run(minutes=30)
    merge_sites(merged, kept, None)
    assert stays(kept) == ["daily", "hourly"] and not merged.crawl_requests.exists()
    entry = CrawlEntry.objects.get()
    assert (entry.request.site, entry.url) == (kept, "http://merged.example/")


def test_a_window_adds_turns_between_its_times_and_leaves_other_requests(collection, cast, clock):
    chosen, _other = (site_in(collection, "weekly", url=f"http://site{n}.example/") for n in range(2))
    window_for(collection, [chosen], at(12), at(15), cast.user("curator"))
    for _step in range(16):
        clock.run(minutes=30, seconds=2)
        end_all()
    assert [capture.requested_at.hour for capture in chosen.captures.order_by("pk")] == [12, 13, 14]
    assert {capture.crawl_settings["scope"] for capture in chosen.captures.all()} == {"page"}
    stay = CrawlRequest.objects.get(origin="window")
    assert (stay.started_at, stay.stopped_at, stay.started_by) == (at(12), at(15), cast.user("curator"))
    assert stays(chosen) == ["weekly"] and len(outcomes("hourly")) == 3


def test_an_open_window_takes_changes_of_sites_and_can_end_early(collection, clock):
    first, late = site_in(collection), make.nominated_site(collection, "http://late.example/")
    window = window_for(collection, [first], at(9), at(20))
    clock.run(seconds=4)
    windows.add_sites(window, just(late), None)
    approve(late.nominations.all(), None)
    windows.remove_sites(window, just(first), None)
    assert stays(first) == [] and "hourly" in stays(late)
    window.profile = None
    with pytest.raises(ValidationError, match="is open"):
        windows.save_window(window, None)
    windows.cancel_window(window, None)
    assert "hourly" not in stays(late) and EventWindow.objects.get().state == "over"


@pytest.mark.parametrize(
    ("starts_at", "ends_at", "message"),
    [
        (at(12), at(11), "end after it starts"),
        (at(7), at(8), "has passed"),
        (at(12, 5), at(12, 55), "no crawl between"),
        (at(12), at(12) + timedelta(days=400), "a year at most"),
    ],
)
def test_a_window_that_cannot_work_is_refused(collection, clock, starts_at, ends_at, message):
    with pytest.raises(ValidationError, match=message):
        window_for(collection, [], starts_at, ends_at)


@pytest.mark.parametrize(
    ("name", "rule", "message"),
    [
        ("Mine", "every day", "five parts"),
        ("Mine", "0 25 * * *", "bad hour"),
        ("Mine", "0 0 30 2 *", "bad day-of-month"),
        ("Mine", "* * * * *", "every five minutes"),
        (" daily ", "0 5 * * *", "of this name"),
        ("", "0 5 * * *", "blank"),
    ],
)
def test_a_bad_bucket_is_refused(collection, name, rule, message):
    with pytest.raises(ValidationError, match=message):
        buckets.add_bucket(collection, name, rule)


def test_only_an_unused_bucket_of_ones_own_can_be_deleted(collection):
    used, unused = (buckets.add_bucket(collection, name, " 30  6 * * mon-fri") for name in ("1w", "1w!"))
    assert (used.slug, unused.slug) == ("1w-2", "1w-3")
    site_in(collection, used.slug)
    buckets.delete_bucket(unused)
    for kept in (used, bucket(collection, "yearly")):
        with pytest.raises(ValidationError):
            buckets.delete_bucket(kept)
    assert collection.buckets.count() == len(buckets.STANDARD) + 1


@given(
    st.lists(st.sampled_from(["*", "0", "1", "2", "30", "*/4", "1-3", "L", "5#2", "x", "²", "*/0"]), max_size=6),
    st.sampled_from(["America/New_York", "Europe/London", "Australia/Lord_Howe"]),
    st.integers(0, 365),
)
def test_a_rule_is_refused_or_its_turns_move_forward(parts, zone, day):
    with suppress(ValidationError):
        own = Bucket(collection=Collection(time_zone=zone), rule=buckets._clean_rule(" ".join(parts)))
        start = datetime(2026, 1, 1, tzinfo=ZoneInfo(zone)) + timedelta(days=day)
        turns = [start, *islice(buckets.turns_after(own, start), 30)]
        assert len(turns) > 1 and all(earlier < later for earlier, later in pairwise(turns))
