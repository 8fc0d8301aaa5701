import secrets
from datetime import UTC, datetime, timedelta
from importlib import import_module

import pytest
import time_machine
from django.apps import apps
from django.urls import reverse
from django.utils import timezone

from acquisition.models import Capture
from acquisition.schedule.requests import open_requests, start_requests
from appraisal.analysis import frequency_advice, reappraisal, risks
from appraisal.analysis.resource_samples import draw_resources
from appraisal.discovery import suggestions
from appraisal.models import Reading, Survey
from collection.sites.edits import set_bucket
from crawler.content.fingerprints import differ, fingerprint_of
from qa.models import Finding
from tests.appraisal.steps import COOKING, FLOOD, archived, link
from tests.support import make
from tests.support.stored import ELECTION_DAY, stored_capture
from tests.testweb.casebook import page
from tests.testweb.wire import NOT_FOUND, Reply

START = datetime(2026, 1, 5, 1, tzinfo=UTC)


def advice_for(site):
    return frequency_advice.Advice(frequency_advice.with_requests(Survey.objects).get(site=site))


def buckets_of(site):
    return [stay.bucket.slug for stay in open_requests().filter(site=site).exclude(bucket__slug="once")]


@pytest.mark.sqlite_only
def test_with_a_moved_clock_sites_that_change_hourly_weekly_and_never_get_the_right_buckets(collection, cast, web):
    def ticking(period):
        def front(request):
            now = timezone.now()
            edition = "".join("klmnopqrst"[int(digit)] for digit in str((now - START) // period))
            clock = f"<p>{now:%A, %d %B %Y, %H:%M:%S}</p><p>You are visitor {now:%j%H}</p><p>{secrets.token_hex(8)}"
            return page(f"<h1>News of {edition}</h1><p>{FLOOD}</p>{clock}")

        return make.approved_site(collection, web({"/": front}).url())

    hourly, weekly, never = (ticking(timedelta(hours=hours)) for hours in (1, 7 * 24, 10**6))
    set_bucket(collection.sites.all(), collection.buckets.get(slug="daily"), None)
    # All are captured at the same times: some hours running, and then every few days.
    for hours in [*range(4), *range(120, 41 * 24, 120)]:
        with time_machine.travel(START + timedelta(hours=hours, minutes=1)):
            for site in (hourly, weekly, never):
                make.capture(site)
    suggestions.refresh(collection)
    assert [advice_for(site).bucket.slug for site in (hourly, weekly, never)] == ["hourly", "weekly", "quarterly"]
    assert advice_for(hourly).storage.startswith("costs") and advice_for(never).storage.startswith("saves")
    assert Reading.objects.filter(capture__site=never, is_redundant=True).count() == 11
    client, address = cast.client("curator"), reverse("appraisal:changes", args=["vote"])
    assert "No change in 40 days" in client.get(address, {"differs": "yes"}).text
    client.post(address, {"everything": "on"})
    assert [buckets_of(site) for site in (hourly, weekly, never)] == [["hourly"], ["weekly"], ["quarterly"]]
    assert not Survey.objects.filter(frequency_advice.advises_a_change()).exists()


def test_advice_needs_evidence_and_never_speeds_up_a_site_that_stands_still(collection, cast):
    site = archived(collection, "levee").site
    start_requests(collection.sites.all(), collection.buckets.get(slug="yearly"), None)
    suggestions.refresh(collection)
    assert (advice_for(site).rate, advice_for(site).is_a_change) == ("Not known yet", False)
    for days in (1, 2):
        archived(collection, "levee", days=days)
    suggestions.refresh(collection)
    assert (advice_for(site).rate, advice_for(site).is_a_change) == ("No change in 2 days", False)
    archived(collection, "levee", text=COOKING, days=14)
    suggestions.refresh(collection)
    assert "Move to “Weekly”" in cast.client("curator").get(site.get_absolute_url()).text
    cast.client("curator").post(reverse("appraisal:site", args=[site.pk]), {"action": "follow"})
    assert buckets_of(site) == ["weekly"]


@pytest.mark.parametrize(
    ("before", "after", "is_change"),
    [
        ("Today is Monday, 30 November 2026, 11:59 PM", "Today is Tuesday, 1 December 2026, 12:01 AM", False),
        ("Stand: Montag, 5. Januar|2026-01-05T10:00:00Z", "Stand: Dienstag, 6. März|2026-03-06T11:00:00Z", False),
        ("Posted an hour ago|1 comment|004512", "Posted 3 days ago|12 comments|004987", False),
        ("Session: abcdefxyz|a81f03c2e9|QxTyRwPlmN", "Session: hijklmnop|77be01dd4f|ZbNvKqWerT", False),
        ("One|Two", "Two|One", False),
        ("The levee holds", "The levee fails", True),
        ("The river now stands at 4.2 metres by the bridge", "The river now stands at 5.1 metres by the bridge", True),
        ("Ann|101|Bob|202|Cy|303|Di|404|Ed|505", "Ann|111|Bob|222|Cy|333|Di|444|Ed|555", True),
    ],
)
def test_dates_counters_and_tokens_are_no_change(before, after, is_change):
    assert differ(fingerprint_of(before.split("|")), fingerprint_of(after.split("|"))) == is_change


def test_signs_of_risk_reach_the_home_page_and_can_be_answered_by_a_capture(collection, cast):
    def capture(name, days, good=10, bad=0, entry=None):
        home = f"http://{name}.example/"
        site = collection.sites.filter(url=home).first() or make.approved_site(collection, home)
        pages = {f"{entry or home}{n or ''}": FLOOD if n < good else NOT_FOUND for n in range(good + bad)}
        return stored_capture(site, pages, ELECTION_DAY + timedelta(days))

    for name in ("errors", "shrinking", "redirect", "inbound", "steady"):
        capture(name, 0)
    capture("errors", 1, bad=4)
    capture("shrinking", 1, good=4)
    capture("redirect", 1, entry="http://casino.example/")
    capture("steady", 1, good=9, entry="http://www.steady.example/")
    for days in (0, 1):
        for number in range(3):
            links = [link("http://inbound.example/", "Friends")] if not days or not number else []
            archived(collection, f"friend{number}", *links, days=days)
        suggestions.refresh(collection)
    at_risk = Survey.objects.filter(sign_count__gt=0)
    assert {one.site.short_url: list(one.signs) for one in at_risk} == {
        f"{sign}.example": [sign] for sign in ("errors", "shrinking", "redirect", "inbound")
    }
    client, address = cast.client("curator"), reverse("appraisal:risks", args=["vote"])
    assert "4 sites show signs of risk" in client.get("/staff/").text
    assert "from 10 pages to 4" in client.get(address, {"sign": "shrinking"}).text
    site = collection.sites.get(url="http://errors.example/")
    client.post(address, {"action": f"capture {site.pk}"})
    assert Capture.objects.get(state="waiting").site == site and site.events.filter(kind="risk").count() == 1
    assert "3 sites show signs of risk" in client.get("/staff/").text


@pytest.mark.parametrize(("days", "signs"), [(60, []), (10, ["certificate"])])
def test_a_certificate_near_its_end_is_a_sign(days, signs):
    reading = Reading(at=START, certificate_expires=START.date() + timedelta(days))
    assert list(risks.signs_in([reading], [], "")) == signs


def test_the_reappraisal_list_has_dormant_off_topic_and_redundant_captures(collection, cast):
    captures = [archived(collection, f"site{number}") for number in range(6)]
    repeat = archived(collection, "site0", days=1)
    stray = archived(collection, "bakery", text=f"{COOKING} Knead dough, yeast, rye, spelt, oven, crust.")
    Finding.objects.create(capture=captures[1], code="dormant", severity=1, summary="Nothing new for a year.")
    suggestions.refresh(collection)
    listed = {one.pk: list(reappraisal.grounds_of(one)) for one in reappraisal.with_grounds(reappraisal.doubtful())}
    assert listed == {captures[1].pk: ["dormant"], stray.pk: ["off-topic"], repeat.pk: ["redundant"]}
    assert dict(reappraisal.storage_in(collection).by_ground)["Redundant"] == repeat.resources.get().length
    client, address = cast.client("curator"), reverse("appraisal:reappraisal", args=["vote"])
    assert "3 captures, taking up" in client.get(address).text
    assert "2 captures, taking up" in client.post(address, {"action": "keep", "id": stray.pk}, follow=True).text
    deleting = {"action": "delete", "id": repeat.pk}
    assert client.post(address, deleting).url == f"{reverse('qa:delete', args=['vote'])}?id={repeat.pk}"
    assert cast.client("acquisition").post(address, deleting).status_code == 403


def test_a_sample_is_repeatable_and_gives_each_stratum_its_share(collection, cast):
    client, address = cast.client("curator"), reverse("appraisal:samples", args=["vote"])
    assert "nothing to draw from" in client.post(address, {"size": 5}).text
    site = make.approved_site(collection, "http://levee.example/")
    stored_capture(site, {f"{site.url}{n}": Reply(b"x", "image/gif") if n % 4 else "Page" for n in range(20)})
    one, same, other = (draw_resources(collection, None, 8, seed=seed).resource_ids for seed in (1, 1, 2))
    assert one == same != other and len(set(one)) == 8
    shown = client.post(address, {"size": 8, "stratified_by": "type"}, follow=True)
    assert [(each["name"], each["drawn"]) for each in shown.context["sample"].strata] == [
        ("image/gif", 6),
        ("text/html", 2),
    ]
    for strata in ("site", "producer-type", "status", "year"):
        assert draw_resources(collection, None, 99, strata, pages_only=True).strata[0]["drawn"] == 5


@pytest.mark.both_databases
def test_the_upgrade_takes_fingerprints_again_and_sees_no_change(collection):
    for days in (0, 1):
        site = archived(collection, "levee", days=days).site
    suggestions.refresh(collection)
    for reading in Reading.objects.all():
        Reading.objects.filter(pk=reading.pk).update(prints=dict.fromkeys(reading.prints, "0" * 24))
    import_module("appraisal.migrations.0002_tries_and_fingerprints").read_again(apps, None)
    archived(collection, "levee", days=2)
    suggestions.refresh(collection)
    assert advice_for(site).rate == "No change in 2 days"
