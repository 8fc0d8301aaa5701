import threading
from datetime import date, timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db import IntegrityError, connection, transaction
from django.urls import reverse
from django.utils import timezone

from acquisition.captures.on_demand import capture_now, why_not_captured
from acquisition.captures.trial_captures import start_test
from acquisition.models import Capture, Crawl, CrawlEntry
from acquisition.schedule import capture_orders, crawls
from acquisition.schedule.requests import start_requests, stop_requests
from acquisition.schedule.tasks import review_holds, run_schedule
from collection.buckets import add_bucket, change_bucket
from collection.profiles import Profile
from collection.sites.states import deactivate
from tests.acquisition.schedule.steps import (
    FRONT_PAGE,
    begin,
    bucket,
    end,
    end_all,
    just,
    outcomes,
    site_in,
    stays,
    window_for,
)
from tests.support import make


@pytest.mark.parametrize(("who", "seconds"), [("curator", 8), (None, 25)])
def test_an_approved_site_is_captured_once_within_seconds(collection, cast, clock, who, seconds):
    site = make.approved_site(collection)
    site.crawl_requests.update(started_by=who and cast.user(who))
    clock.run(seconds=seconds - 1)
    assert not site.captures.exists()
    clock.run(seconds=2)
    end(site.captures.get())
    clock.run(minutes=5)
    assert outcomes("once") == [(1, "captured")]
    assert site.captures.count() == 1 and "once" not in stays(site)


def test_a_real_capture_by_hand_is_the_sites_one_capture(collection, web, clock):
    site = make.approved_site(collection, web().url())
    make.capture(site)
    clock.run(minutes=5)
    assert outcomes("once") == [(1, "captured")] and site.captures.count() == 1


def test_capture_now_takes_over_a_capture_that_has_not_begun(collection, clock):
    site = make.approved_site(collection)
    clock.run(seconds=30)
    (pk,) = capture_now(just(site), None, delay=0.5)
    assert (site.captures.get().pk, site.captures.get().crawl_settings["delay"]) == (pk, 0.5)
    begin(site.captures.get())
    assert capture_now(just(site), None, delay=2) == [pk]
    assert site.captures.get().crawl_settings["delay"] == 0.5


@pytest.mark.parametrize("other", [{"state": "paused"}, {"halt": "pause"}, {"is_test": True}, "front page"])
def test_capture_now_works_beside_a_capture_that_is_not_the_same(collection, clock, other):
    site = site_in(collection, "hourly", profile=FRONT_PAGE if other == "front page" else None)
    clock.run(minutes=30)
    site.captures.update(**({} if other == "front page" else other))
    assert capture_now(just(site), None) == capture_now(just(site), None)
    assert site.captures.count() == 2


def test_after_downtime_a_bucket_runs_once(collection, clock):
    site = site_in(collection, "hourly")
    clock.run(hours=10)
    run_schedule()
    crawl = Crawl.objects.get()
    assert (crawl.number, crawl.due_at.hour, crawl.missed_turns, site.captures.count()) == (1, 19, 9, 1)


def test_the_database_refuses_a_second_crawl_of_a_turn(collection, clock):
    site_in(collection, "hourly")
    clock.run(minutes=30)
    with pytest.raises(IntegrityError), transaction.atomic():
        crawls.begin_crawl(bucket(collection, "hourly"), due_at=Crawl.objects.get().due_at)


@pytest.mark.django_db(transaction=True)
def test_schedulers_side_by_side_capture_each_site_once(collection, clock):
    sites = [site_in(collection, "hourly", url=f"http://site{n}.example/") for n in range(20)]
    start_requests(just(*sites), bucket(collection, "once"), None, FRONT_PAGE)
    clock.pass_time(minutes=30)

    def scheduler():
        run_schedule()
        connection.close()

    threads = [threading.Thread(target=scheduler) for _ in range(4)]
    for thread in threads:
        thread.start()
        if connection.vendor == "sqlite":  # in memory, it does not wait for a lock
            thread.join()
    for thread in threads:
        thread.join()
    assert (Crawl.objects.count(), CrawlEntry.objects.count(), Capture.objects.count()) == (2, 40, 40)


def test_a_crawl_is_completed_after_its_scheduler_died(collection, clock, monkeypatch):
    site = site_in(collection, "hourly")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(capture_orders, "priority_of", lambda *_: 1 / 0)
        clock.run(minutes=30)
    clock.run(seconds=5)
    assert outcomes("hourly") == [(1, "pending")] and site.captures.count() == 1


def test_buckets_that_fall_due_together_share_a_capture_of_the_same_profile(collection, clock):
    site = site_in(collection, "daily", "weekly")
    clock.run(days=6)
    end(site.captures.get())
    assert outcomes("daily") == outcomes("weekly") == [(1, "captured")]


def test_speed_comes_before_size_and_high_priority(collection, clock):
    usual = site_in(collection, "hourly", url="http://usual.example/")
    page = site_in(collection, "hourly", url="http://page.example/", profile=FRONT_PAGE)
    vital = site_in(collection, "hourly", url="http://vital.example/")
    slower = site_in(collection, "four-hour", url="http://slower.example/", profile=FRONT_PAGE)
    just(vital, slower).update(high_priority=True)
    clock.run(hours=3)
    assert [capture.site for capture in Capture.objects.order_by("priority")] == [page, vital, usual, slower]


def test_a_failed_site_is_tried_three_more_times(collection, clock):
    site = site_in(collection, "once")
    clock.run(minutes=1)
    for tries, minutes in enumerate((10, 60, 360, 9999), 1):
        end_all("failed", message="It could not be reached.")
        clock.run(minutes=minutes - 1)
        assert site.captures.count() == tries
        clock.run(minutes=1)
    entry = CrawlEntry.objects.get()
    assert (entry.state, entry.tries, entry.why, entry.retry_at) == ("failed", 4, "It could not be reached.", None)


def test_a_retry_that_succeeds_counts_for_its_crawl(collection, clock):
    site_in(collection, "hourly")
    clock.run(minutes=30)
    end_all("failed")
    clock.run(minutes=10)
    end_all()
    assert outcomes("hourly") == [(1, "captured")]


@pytest.mark.parametrize("why", ["stopped by hand", "taken out", "next turn"])
def test_a_site_is_not_tried_again_needlessly(collection, clock, why):
    site = site_in(collection, "hourly")
    clock.run(minutes=30)
    end_all("stopped" if why == "stopped by hand" else "failed")
    if why == "taken out":
        stop_requests(site.crawl_requests.all(), None)
    clock.run(minutes=60 if why == "next turn" else 30)
    assert set(CrawlEntry.objects.values_list("tries", "retry_at")) == {(1, None)}


def test_a_crawl_records_why_each_site_was_not_captured(collection, clock, forbidden):
    names = ("inactive", "ended", "forbidden", "broken", "fine")
    inactive, ended, refused, broken, fine = (site_in(collection, "hourly", url=f"http://{n}.example/") for n in names)
    deactivate(just(inactive), None)
    ended.seeds.update(ends_on=date(2026, 10, 1))
    forbidden[refused.pk] = "The owner has not agreed yet."
    just(broken).update(profile=Profile(robots="ignore"))
    clock.run(minutes=30)
    assert [why for _n, why in outcomes("hourly")] == ["inactive", "no-seeds", "forbidden", "profile", "pending"]
    assert CrawlEntry.objects.get(request__site=refused).why == "The owner has not agreed yet."
    assert capture_now(collection.sites.all(), None) == [fine.captures.get().pk]
    assert why_not_captured(just(refused)) == "The owner has not agreed yet."
    clock.run(hours=1)
    assert [why for n, why in outcomes("hourly") if n == 2] == ["no-seeds", "forbidden", "profile", "still-running"]


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [("closed_at", timezone.now(), "closed"), ("ends_on", date(2026, 10, 18), "ended"), ("byte_budget", 10, "budget")],
    ids=["closed", "ended", "budget"],
)
def test_a_collection_on_hold_says_so_once_and_goes_on_afterwards(collection, web, clock, field, value, reason):
    site = site_in(collection, "hourly", url=web().url())
    make.capture(site)
    setattr(collection, field, value)
    collection.save()
    for _turn in range(3):
        clock.run(hours=1)
    assert outcomes("hourly") == [(1, reason)] and capture_now(just(site), None) == []
    with pytest.raises(ValidationError):
        crawls.run_now(bucket(collection, "hourly"), None)
    setattr(collection, field, None)
    collection.save()
    clock.run(seconds=5)
    clock.run(seconds=5)
    assert outcomes("hourly") == [(1, reason), (2, "pending")] and not Crawl.objects.exclude(missed_turns=0)


def test_the_end_date_is_the_last_day_in_the_collections_zone(collection, clock):
    collection.time_zone, collection.ends_on = "America/Los_Angeles", date(2026, 10, 19)
    collection.save()
    site_in(collection, "hourly")
    clock.run(hours=21)  # 23:30 there
    end_all()
    clock.run(hours=1)
    assert outcomes("hourly") == [(1, "captured"), (2, "ended")]


def test_a_forbidden_site_gets_its_first_capture_when_it_is_allowed(collection, clock, forbidden):
    site = make.approved_site(collection)
    forbidden[site.pk] = "Not yet."
    for _sweep in range(3):
        clock.run(minutes=1)
        review_holds()
    forbidden.clear()
    review_holds()
    clock.run(seconds=5)
    assert outcomes("once") == [(1, "forbidden"), (2, "pending")]


def test_a_waiting_capture_is_called_off_when_its_site_is_forbidden(collection, clock, forbidden):
    site = make.approved_site(collection)
    clock.run(minutes=1)
    forbidden[site.pk] = "The owner refused."
    review_holds()
    assert (site.captures.get().state, site.captures.get().message) == ("stopped", "The owner refused.")
    assert outcomes("once") == [(1, "forbidden")] and "once" in stays(site)


def test_an_ending_that_was_not_announced_is_found(collection, clock):
    site = site_in(collection, "hourly")
    clock.run(minutes=30)
    site.captures.update(state="finished")
    review_holds()
    assert outcomes("hourly") == [(1, "captured")]


def test_an_extra_crawl_does_not_use_up_a_turn(collection, clock):
    site_in(collection, "hourly")
    hourly = bucket(collection, "hourly")
    assert crawls.run_now(hourly, None) == crawls.run_now(hourly, None)
    clock.run(seconds=4)
    end_all()
    clock.run(minutes=30)
    assert outcomes("hourly") == [(1, "captured"), (2, "pending")]


def test_a_changed_rule_has_no_turns_in_the_past(collection, clock):
    own = add_bucket(collection, "Evening", "0 20 * * *")
    site_in(collection, "evening")
    clock.run(hours=5)
    change_bucket(own, "Evening", "0 12 * * *")
    clock.run(hours=10)
    assert not Crawl.objects.exists()
    clock.run(hours=12)
    assert Crawl.objects.get().due_at.hour == 12


def test_crawls_wait_for_the_start_date_in_the_collections_zone(collection, cast, clock):
    collection.time_zone, collection.starts_on = "America/Los_Angeles", date(2026, 10, 22)
    collection.save()
    site = site_in(collection, "once", "daily")
    for _day in range(2):
        clock.run(days=1)
        review_holds()
    shown = cast.client("curator").get(reverse("acquisition:schedule", args=["vote"])).text
    assert "start date, 22 October 2026" in shown and "22 Oct 2026, 01:00" in shown
    clock.run(hours=21)  # 23:30 there
    review_holds()
    assert not site.captures.exists() and outcomes("once") == outcomes("daily") == [(1, "not-started")]
    clock.run(minutes=31)
    review_holds()
    clock.run(seconds=5)
    end_all()
    assert (outcomes("once")[1:], outcomes("daily")[1:]) == ([(2, "captured")], [])
    clock.run(hours=1)
    assert outcomes("daily")[1:] == [(2, "pending")] and not Crawl.objects.exclude(missed_turns=0)


def test_people_may_capture_before_the_start_date(collection, clock):
    collection.starts_on = date(2026, 11, 1)
    collection.save()
    site = site_in(collection, "once")
    capture_now(just(site), None)
    start_test(site, None)
    review_holds()
    assert [capture.state for capture in site.captures.all()] == ["waiting"] * 2 and stays(site) == ["once"]


def test_a_window_has_its_first_turn_even_if_that_comes_in_mid_sweep(collection, clock):
    site_in(collection, "hourly")
    chosen, opens = site_in(collection, url="http://chosen.example/"), timezone.now() + timedelta(minutes=30)
    window_for(collection, [chosen], opens, opens + timedelta(hours=3))
    clock.run(minutes=29, seconds=59)
    clock.pass_time(seconds=1)
    crawls.run_due_buckets()
    assert chosen.captures.exists()
