"""One person's save never silently undoes another's, and an empty field takes nothing away."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from acquisition.captures import blockers
from acquisition.models import EventWindow
from acquisition.schedule import alerts, windows
from acquisition.schedule.requests import open_requests, start_requests
from collection import buckets
from collection.profiles import Profile
from tests.support import make
from tests.support.forms import as_shown, confirm, question_of

FRONT_PAGE = Profile(scope="page")


@pytest.fixture
def client(cast):
    return cast.client("curator")


@pytest.fixture
def hourly(collection):
    make.approved_site(collection, name="Penny")
    return collection.buckets.get(slug="hourly")


@pytest.fixture
def window(collection, hourly):
    start = (timezone.now() + timedelta(1)).replace(second=0, microsecond=0)
    times = {"starts_at": start, "ends_at": start + timedelta(1)}
    return windows.save_window(EventWindow(collection=collection, name="Debate", bucket=hourly, **times), None)


def profile_in(bucket):
    return open_requests().get(bucket=bucket).profile


def test_a_bucket_keeps_a_colleagues_rule(collection, client):
    bucket = buckets.add_bucket(collection, "Mornings", "0 6 * * *")
    address = reverse("acquisition:edit_bucket", args=[bucket.pk])
    shown = as_shown(client.get(address), "rule")
    buckets.change_bucket(bucket, name="Mornings", rule="0 7 * * *")
    client.post(address, shown | {"name": "Early"})
    bucket.refresh_from_db()
    assert (bucket.name, bucket.rule) == ("Early", "0 7 * * *")


def test_a_window_keeps_a_colleagues_end_and_profile(window, client):
    address = reverse("acquisition:edit_window", args=[window.pk])
    shown = as_shown(client.get(address), "name")
    later = window.ends_at + timedelta(1)
    EventWindow.objects.update(ends_at=later, profile=FRONT_PAGE)
    assert client.post(address, shown | {"name": "Last debate"}).status_code == 302
    window.refresh_from_db()
    assert (window.name, window.ends_at, window.profile.scope) == ("Last debate", later, "page")


def test_cancelling_a_window_names_its_sites_and_asks(collection, window, client):
    windows.add_sites(window, collection.sites.all(), None)
    asked = client.post(reverse("acquisition:edit_window", args=[window.pk]), {"action": "cancel"})
    assert "Penny" in question_of(asked) and EventWindow.objects.exists()
    confirm(asked)
    assert not EventWindow.objects.exists()


def test_the_recipients_that_a_colleague_named_stay(collection, client, cast):
    colleague = cast.user("acquisition")
    address = reverse("acquisition:alert_recipients", args=[collection.slug])
    shown = as_shown(client.get(address), "recipients")
    alerts.name_recipients(collection, [colleague])
    client.post(address, shown)
    assert list(alerts.named(collection)) == [colleague]


def test_putting_sites_into_a_bucket_without_a_profile_keeps_those_that_they_have(collection, hourly, client, cast):
    start_requests(collection.sites.all(), hourly, None, FRONT_PAGE)
    site = collection.sites.get()
    client.post(reverse("acquisition:new_requests", args=[collection.slug]), {"id": site.pk, "bucket": "hourly"})
    given = {"collection": collection.slug, "sites": [site.pk], "bucket": "hourly"}
    assert cast.api("curator").post("/api/v1/crawl-requests/", given, "application/json").json()["started"] == 0
    assert profile_in(hourly) == FRONT_PAGE


@pytest.mark.parametrize("query", ["", "?bucket=hourly"])
def test_a_sites_form_warns_before_it_replaces_a_colleagues_request(collection, hourly, client, query):
    start_requests(collection.sites.all(), hourly, None)
    address = reverse("acquisition:schedule_site", args=[collection.sites.get().pk]) + query
    shown = as_shown(client.get(address), "bucket") | {"bucket": "hourly"}
    start_requests(collection.sites.all(), hourly, None, FRONT_PAGE)
    warned = client.post(address, shown)
    assert "Save again" in warned.text and profile_in(hourly) == FRONT_PAGE
    client.post(address, as_shown(warned, "bucket"))
    assert profile_in(hourly) is None


def test_capturing_a_collection_names_the_sites_that_are_left_out(collection, hourly, client, monkeypatch):
    refused = make.approved_site(collection, "http://refused.example/", "Quill")
    monkeypatch.setattr(blockers, "_VETOES", [lambda ids: {refused.pk: "The owner has refused."}])
    page = client.post(reverse("acquisition:capture_collection", args=[collection.slug]), follow=True)
    assert "1 site is being captured." in page.text and "Left out: Quill" in page.text
