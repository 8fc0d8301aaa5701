"""Automatic is the default, and what was stored before it was keeps its meaning."""

from dataclasses import replace
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from acquisition.models import CrawlRequest, EventWindow
from acquisition.schedule.requests import start_requests
from appraisal.models import Examination
from collection.forms.profiles import ProfileForm
from collection.models import Collection, Site
from collection.profiles import Profile
from collection.profiles.crawl_settings import SettingsMaker, with_capture_details
from collection.profiles.descriptions import describe
from collection.timeline import note
from crawler.settings import Settings
from tests.support import make

PLAIN = Profile("directory", depth=2, engine="plain")
MOVED = replace(PLAIN, engine="automatic")


def upgrade():
    for name in ("collection.migrations.0004", "acquisition.migrations.0003", "appraisal.migrations.0003"):
        import_module(f"{name}_automatic_engine").move_to_automatic(apps, None)


def site_with(collection, name, profile=PLAIN):
    site = make.approved_site(collection, f"http://{name}.example/", name)
    Site.objects.filter(pk=site.pk).update(profile=profile)
    return site


def profiles(*sites):
    return [Site.objects.get(pk=site.pk).profile for site in sites]


def give_default(collection, profile, told=None):
    Collection.objects.filter(pk=collection.pk).update(default_profile=profile)
    if told:
        text = f"The default profile of “{collection}”, which it follows, was changed. {describe(profile)}"
        note([told.pk], None, "profile", text)


def test_a_site_for_which_nothing_was_chosen_is_captured_with_automatic(collection):
    make.approved_site(collection)
    site = with_capture_details(Site.objects.all()).get()
    assert SettingsMaker().settings_for(site).engine == ProfileForm()["engine"].value() == "automatic"
    assert "browser" not in describe(Profile())
    assert describe(PLAIN).endswith("Use no browser.")


def test_frozen_settings_without_an_engine_were_plain_but_such_a_profile_chose_nothing():
    assert Settings.from_json({"seeds": ["http://a.example/"]}).engine == "plain"
    assert Profile.from_json({"scope": "page"}).engine == "automatic"


@pytest.mark.both_databases
def test_the_upgrade_moves_the_profiles_that_never_chose_an_engine(collection):
    give_default(collection, PLAIN)
    collection.producer_types.update(default_profile=PLAIN)
    browser = Profile(engine="browser")
    sites = [site_with(collection, *each) for each in [("a", PLAIN), ("b", None), ("c", browser)]]
    bucket = collection.buckets.get(slug="daily")
    start_requests(Site.objects.filter(pk=sites[0].pk), bucket, None, PLAIN)
    now = timezone.now()
    EventWindow.objects.create(
        collection=collection, name="Day", bucket=bucket, profile=PLAIN, starts_at=now, ends_at=now + timedelta(1)
    )
    Examination.objects.update_or_create(site=sites[0], defaults={"profile": PLAIN})
    upgrade()
    assert profiles(*sites) == [MOVED, None, browser]
    assert Collection.objects.get().default_profile == MOVED
    assert {kind.default_profile.engine for kind in collection.producer_types.all()} == {"automatic"}
    assert CrawlRequest.objects.get(site=sites[0], bucket=bucket).profile == MOVED
    assert EventWindow.objects.get().profile == Examination.objects.get(site=sites[0]).profile == MOVED


@pytest.mark.both_databases
def test_the_upgrade_keeps_plain_where_it_replaced_a_browser(collection):
    went_back, earlier = site_with(collection, "back"), site_with(collection, "earlier")
    note(
        [went_back.pk], None, "profile", "Profile: Capture it. Open the pages that seem to need JavaScript in a browser"
    )
    give_default(collection, Profile(engine="browser"), told=site_with(collection, "follower", None))
    later = site_with(collection, "later")
    upgrade()
    assert profiles(went_back, earlier, later) == [PLAIN, MOVED, PLAIN]

    give_default(collection, PLAIN)
    upgrade()
    assert Collection.objects.get().default_profile == PLAIN
