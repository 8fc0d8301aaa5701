"""Pages say what is to be done next, to those who can do it."""

import re

import pytest
from django.urls import reverse
from django.utils import timezone

from access.models import Permission
from access.policy import permissions
from acquisition.agents import work
from acquisition.agents.handovers import hand_over
from acquisition.schedule.crawls import run_due_buckets, run_now
from collection.accounts.people import set_administrator
from collection.buckets import add_bucket
from collection.models import Role
from collection.nominations import decisions
from collection.profiles import Profile
from collection.profiles.inherited import default_frequencies
from tests.acquisition.schedule.steps import bucket, site_in
from tests.support import make
from tests.support.forms import confirm
from tests.support.web import small_site

OVERVIEW = "/staff/collections/vote/"


def todo_items(cast, who, about):
    desks = cast.client(who).get("/staff/").context["desks"]
    return [item for desk in desks for item in desk.todo_items if about in item.text]


def test_an_empty_collection_says_where_to_begin(cast):
    curator = cast.client("curator")
    assert "The collection has no sites yet" in curator.get("/staff/").text
    assert reverse("collection:members", args=["vote"]) in curator.get(OVERVIEW).text
    assert "/settings/" not in cast.client("nominator").get(OVERVIEW).text


@pytest.mark.both_databases
def test_an_agent_sees_what_is_due_in_its_own_buckets(collection, cast):
    daily = bucket(collection, "daily")
    hand_over(daily, cast.user("agent"), None)
    cast.user("partner").roles.create(collection=collection, name=Role.Name.AGENT)
    for name in ("one", "two"):
        site_in(collection, "daily", url=f"http://{name}.example/")
    crawl = run_now(daily, None)
    run_due_buckets()
    page = cast.client("agent").get("/staff/").text
    assert "2 sites are due in “Daily”" in page and "Nothing is waiting" not in page
    assert not todo_items(cast, "partner", "due")
    work.finish(crawl)
    assert "Nothing is waiting" in cast.client("agent").get("/staff/").text


def test_a_decision_says_that_the_next_nomination_has_opened(collection, cast):
    first, second = (make.nominated_site(collection, f"http://{n}.example/").nominations.get() for n in ("a", "b"))
    page = cast.client("curator").post(first.get_absolute_url(), {"action": "reject", "reason": "No"}, follow=True)
    assert page.context["nomination"] == second and f"You have decided on {first.site}. This is the next" in page.text


def test_a_site_with_no_frequency_is_said_to_be_captured_once(collection, cast):
    page = cast.client("nominator").get(make.nominated_site(collection).get_absolute_url()).text
    assert "<dt>Frequency</dt><dd>Once, unless it is put into a bucket</dd>" in page


def test_the_last_administrator_is_not_offered_a_way_out(cast):
    client, page = cast.client("administrator"), reverse("collection:person", args=[cast.user("administrator").pk])
    assert not re.search('value="(demote|deactivate)"', client.get(page).text)
    set_administrator(cast.user("curator"), True)
    assert re.findall('value="(demote|deactivate)"', client.get(page).text) == ["demote", "deactivate"]


def test_a_bucket_is_offered_for_deletion_until_it_is_used(collection, cast):
    own = add_bucket(collection, name="Mornings", rule="30 6 * * *")
    client, page = cast.client("curator"), f"/staff/buckets/{own.pk}/"
    assert "Delete this bucket" in client.get(page).text
    site_in(collection, own.slug)
    assert "Delete this bucket" not in client.get(page).text


def test_a_closed_collection_offers_no_capture(collection, cast):
    site, client = make.approved_site(collection), cast.client("curator")
    pages = (OVERVIEW, OVERVIEW + "sites/", site.get_absolute_url())
    offer = re.compile("Capture (now|all approved)|Run a test")
    assert all(offer.search(client.get(page).text) for page in pages)
    assert not any(offer.search(cast.client("nominator").get(page).text) for page in pages)
    confirm(client.post(OVERVIEW + "settings/close/"))
    assert not any(offer.search(client.get(page).text) for page in pages)


def test_a_new_collection_is_led_to_its_launch(collection, cast, web):
    client = cast.client("curator")

    def step():
        found = client.get(OVERVIEW).context["step"]
        return found and found.title

    permissions.set_policy(collection, None, "opt-out")
    assert step() == "Add the first sites"
    site = make.nominated_site(collection, web(small_site()).url())
    assert step() == "Approve the nominated sites"
    assert "Your role cannot do this" in cast.client("nominator").get(OVERVIEW).text
    decisions.approve(site.nominations.all(), None)
    site.refresh_from_db()
    assert step() == "Capture the sites"
    make.capture(site)
    assert step() == "Tell the owners"
    Permission.objects.update_or_create(site=site, defaults={"noticed_on": timezone.localdate()})
    assert step() == "Publish the collection"
    assert client.get(OVERVIEW).text.count("Publish all records and launch") == 1
    confirm(client.post(OVERVIEW + "publish/"))
    assert step() == "Open the first site"
    permissions.record_answer([site.pk], "granted", None)
    assert step() is None


def test_a_default_says_what_it_is(collection, cast):
    press = collection.producer_types.get(slug="press")
    collection.producer_types.update(default_bucket=None, default_profile=None)
    collection.producer_types.filter(pk=press.pk).update(default_bucket=bucket(collection, "daily"))
    collection.default_bucket = bucket(collection, "weekly")
    collection.default_profile = Profile("directory")
    collection.save()
    assert default_frequencies(collection) == f"weekly ({press}: daily)"
    client = cast.client("curator")
    for address in ("nominate/", f"settings/types/{press.pk}/edit/"):
        page = client.get(OVERVIEW + address).text
        assert "Default: weekly<" in page and "Default: this directory only<" in page
    assert "Capture everything in the site&#x27;s directory" in client.get(f"{OVERVIEW}settings/types/{press.pk}/").text
