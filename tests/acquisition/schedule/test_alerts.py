from datetime import date

import pytest
from django.urls import reverse
from django.utils import timezone

from acquisition.captures.control import pause
from acquisition.models import Alert, Capture, Worker
from acquisition.schedule import alert_mail, alerts
from acquisition.schedule.tasks import run_schedule
from acquisition.worker import disk_space
from tests.acquisition.schedule.steps import begin, capture_by_hand, end, just, site_in
from tests.support.warcs import imported, response, warc


@pytest.fixture
def look(clock, cast, settings, mailoutbox):
    """Let the watch look four times in a minute, with some of the processes running. Gives the new mail."""
    settings.DISK_WARNING_BYTES = 0
    cast.user("curator")

    def look(running=("crawl", "work", "scheduler")):
        mailoutbox.clear()
        for _time in range(4):
            clock.pass_time(seconds=15)
            for queue in running:
                Worker.objects.update_or_create(name=queue, queue=queue, defaults={"seen_at": timezone.now()})
            if {"work", "scheduler"} <= set(running):
                run_schedule()
            alert_mail.watch()
        return [message.subject.removeprefix("[Gleanery] ") for message in mailoutbox]

    return look


@pytest.mark.parametrize(
    ("running", "subject"),
    [
        (("crawl", "scheduler"), "Workers have stopped"),
        (("work", "scheduler"), "Workers have stopped"),
        (("crawl", "work"), "The scheduler has stopped"),
    ],
)
def test_each_stop_is_mailed_once(look, running, subject):
    for _spell in range(2):
        assert look() == []
        assert [*look(running), *look(running), *look(running), *look(running)] == [subject]


def test_a_worker_that_restarts_is_not_worth_a_mail(look):
    alert_mail.watch()
    assert Alert.objects.count() == 2
    assert look() == [] and not Alert.objects.exists()


def test_a_disk_that_wavers_about_the_limit_is_one_alert(look, settings, monkeypatch):
    settings.DISK_WARNING_BYTES, mail = 1000, []
    for free in (2000, 990, 1010, 990, 2000):
        monkeypatch.setattr(disk_space, "free_bytes", lambda free=free: free)
        mail += look()
    assert mail == ["The disk is nearly full"] and Alert.objects.get().cleared_at


def test_a_bucket_is_late_from_its_missed_turn_until_it_has_caught_up(look, collection, clock):
    site_in(collection, "hourly")
    clock.pass_time(minutes=38)
    assert look(("crawl", "work")) == []
    clock.pass_time(minutes=2)
    assert look(("crawl", "work")) == ["A bucket is late"]
    assert look() == []
    clock.pass_time(minutes=15)
    assert look() == [] and Alert.objects.get().cleared_at


def test_downtime_is_told_afterwards(look, collection, clock, mailoutbox):
    site_in(collection, "hourly")
    clock.pass_time(hours=5)
    assert look() == ["A bucket is late"]
    assert (
        "in place of those that were missed" in mailoutbox[0].body
        and "/collections/vote/schedule/" in mailoutbox[0].body
    )


@pytest.mark.parametrize(("begun", "mail"), [(False, ["A bucket is late"]), (True, [])])
def test_a_bucket_is_late_when_its_captures_wait_for_a_whole_turn(look, collection, clock, begun, mail):
    site_in(collection, "hourly")
    clock.run(minutes=30)
    if begun:
        begin(Capture.objects.get())
    clock.pass_time(minutes=60)
    assert look() == mail


def test_failures_of_high_priority_sites_come_in_one_mail(look, collection, cast, mailoutbox):
    sites = [site_in(collection, url=f"http://site{n}.example/") for n in range(3)]
    just(*sites[:2]).update(high_priority=True)
    for site in sites * 2:
        end(capture_by_hand(site), "failed", message="It <could> not be reached.")
    assert look() == ["A high-priority site failed"]
    assert "site1.example" in mailoutbox[0].body and "site2.example" not in mailoutbox[0].body
    client = cast.client("curator")
    assert "2 high-priority sites have failed" in client.get(reverse("staff_home")).text
    assert "site1" not in cast.api("outsider").get(reverse("api:alert-list")).text
    end(capture_by_hand(sites[0]))
    page = reverse("acquisition:alerts", args=["vote"])
    assert "It &lt;could&gt; not be" in client.get(page).text
    assert "1 alert was dismissed" in client.post(page, {"everything": "on"}, follow=True).text
    assert look() == [] and not Alert.objects.filter(cleared_at=None)


def test_a_forgotten_pause_is_mailed(look, collection, clock, mailoutbox):
    site = site_in(collection, "daily")
    clock.run(hours=15, minutes=30)
    pause(site.captures.all(), None)
    clock.run(days=1)
    assert look() == []
    clock.run(hours=23, minutes=59)
    clock.run(minutes=1)
    assert look() == ["A bucket is late"] and "still paused" in mailoutbox[0].body


def test_an_imported_capture_does_not_end_a_failed_sites_alert(collection):
    site = site_in(collection)
    just(site).update(high_priority=True)
    end(capture_by_hand(site), "failed")
    imported(collection, warc(response(site.url)))
    assert site.captures.count() == 2 and Alert.objects.get().cleared_at is None


def test_the_end_date_is_announced_a_week_ahead_and_when_it_passes(look, collection, clock):
    site_in(collection, "yearly")
    collection.ends_on = date(2026, 10, 28)
    collection.save()
    mailed = []
    for _day in range(12):
        mailed += [timezone.now().day] * len(look())
        clock.pass_time(days=1)
    assert mailed == [21, 29]


def test_the_budget_is_announced_before_it_stops_crawls(look, collection):
    collection.byte_budget = 1000
    collection.save()
    capture, mailed = capture_by_hand(site_in(collection, "yearly")), []
    for used in (700, 800, 900, 1000, 1100):
        Capture.objects.filter(pk=capture.pk).update(state="running", byte_count=used)
        mailed += [used] * len(look())
    assert mailed == [800, 1000]


def test_named_staff_are_told_in_place_of_the_curators_while_they_are_staff(collection, cast):
    curator, reviewer, administrator = map(cast.user, ("curator", "reviewer", "administrator"))
    page, client = reverse("acquisition:alert_recipients", args=["vote"]), cast.client("curator")
    assert "valid choice" in client.post(page, {"recipients": [cast.user("partner").pk]}).text
    client.post(page, {"recipients": [reviewer.pk]})
    assert (alerts.recipients(collection), alerts.recipients(None)) == ([reviewer], [administrator, reviewer])
    reviewer.roles.all().delete()
    assert alerts.recipients(collection) == [curator]


def test_only_the_address_that_failed_is_tried_again(look, cast, clock, monkeypatch):
    cast.user("administrator")
    refused, sent = {"curator@library.example"}, []
    monkeypatch.setattr(alert_mail, "send_to_each", lambda to, *_: to[0] not in refused and not sent.extend(to))
    look(("work", "scheduler"))
    refused.clear()
    for _try in range(2):
        clock.pass_time(minutes=10)
        look(("work", "scheduler"))
    assert sent == ["administrator@library.example", "curator@library.example"]


def test_pages_show_what_is_wrong_even_when_nothing_is_watching(collection, cast):
    for page in (reverse("staff_home"), reverse("acquisition:schedule", args=["vote"])):
        assert "The “work” worker is not running" in cast.client("acquisition").get(page).text
    assert "worker" not in cast.client("partner").get(reverse("staff_home")).text
