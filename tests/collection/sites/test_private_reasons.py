"""Why a site was deactivated, and why its robots.txt is ignored, are for those who may curate."""

from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from acquisition.captures.on_demand import capture_now
from collection import lifecycle
from collection.models import Event, FormerName, Site
from collection.profiles import Profile
from collection.sites import states
from collection.sites.edits import edit
from collection.timeline import note
from dashboard.exports import FORMATS
from tests.support import make

SECRET = "Mrs Quill rang"
IGNORING = Profile(robots="ignore", robots_reason=SECRET)


@pytest.fixture
def site(collection):
    site = make.approved_site(collection, "http://quill.example/")
    lifecycle.update_collection(collection, None, default_profile=IGNORING)
    collection.producer_types.update(default_profile=IGNORING)
    edit(site, {"profile": IGNORING}, {}, None)
    capture_now(Site.objects.all(), None)
    site.crawl_requests.create(bucket=collection.buckets.get(slug="daily"), profile=IGNORING, started_at=timezone.now())
    return site


def telling(client, paths):
    replies = {path: client.get(path) for path in paths}
    return [path for path, reply in replies.items() if SECRET.encode() in make.body(reply)]


def test_nominators_and_partners_read_neither_reason(site, cast):
    pages = [each.get_absolute_url() for each in (site, site.nominations.get(), site.captures.get())]
    routes = ["sites/", f"sites/{site.pk}/timeline/", "captures/", "collections/", "producer-types/", "crawl-requests/"]
    routes = [f"/api/v1/{route}" for route in routes]
    others = [
        f"/staff/sites/{site.pk}/scope/",
        "/staff/collections/vote/nominate/",
        "/staff/collections/vote/nominate/notes/?url=quill.example/news",
        *(f"/staff/collections/vote/exports/{name}/" for name in FORMATS),
    ]
    assert not telling(cast.client("nominator"), pages + others)
    states.deactivate(Site.objects.all(), None, SECRET)
    assert not telling(cast.client("nominator"), pages + others)
    assert not telling(cast.api("nominator"), routes)
    assert not telling(cast.api("partner"), routes)
    assert telling(cast.client("curator"), pages) == pages
    assert telling(cast.api("curator"), routes) == routes
    assert f"Deactivated: {SECRET}" in cast.client("curator").get(pages[0]).text


def test_a_nominators_profile_keeps_the_reason_that_they_cannot_read(site, cast):
    sent = {"url": "other.example", "profile-shortcut": "page"}
    cast.client("nominator").post("/staff/collections/vote/nominate/", sent)
    assert Site.objects.latest("pk").profile.robots_reason == SECRET


@pytest.mark.both_databases
def test_the_upgrade_hides_stored_reasons_and_drops_present_names_from_the_former(collection):
    site = make.approved_site(collection, name="Ada")
    stored = [f"Deactivated: {SECRET}", f"Profile: Capture it. Ignore robots.txt ({SECRET} (twice)). Stop after 5 URLs"]
    for kind, text in zip(("deactivated", "profile"), stored, strict=True):
        note([site.pk], None, kind, text)
    for name in ("Ada", "Bea"):
        site.producer.former_names.create(name=name, until="2020-01-01")
    migration = import_module("collection.migrations.0003_hide_reasons_and_present_names")
    migration.hide_reasons(apps, None)
    migration.forget_present_names(apps, None)
    assert list(Event.objects.exclude(private_text="").order_by("pk").values_list("text", "private_text")) == [
        ("Deactivated", stored[0]),
        ("Profile: Capture it. Ignore robots.txt. Stop after 5 URLs", stored[1]),
    ]
    assert FormerName.objects.get().name == "Bea"
