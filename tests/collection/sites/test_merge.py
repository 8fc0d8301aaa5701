"""A merge names what it changes, and opens nothing."""

from contextlib import suppress

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from access.policy import permissions
from access.policy.decision import listed, visible_captures
from access.policy.viewers import PUBLIC
from acquisition.models import Capture
from collection.models import Collection, Producer, Site
from collection.nominations.decisions import nominate
from collection.nominations.proposals import Proposal
from collection.schema.values import values_of
from collection.sites.merge import merge_sites
from collection.sites.producers import add_producer, universe
from tests.support import make
from tests.support.forms import as_shown, confirm, question_of

pytestmark = pytest.mark.both_databases


def captured(collection, url, *args, is_published=True, **values):
    site = make.approved_site(collection, url, *args, **values)
    now = timezone.now()
    Capture.objects.create(site=site, state="finished", crawl_settings={}, captured_at=now, finished_at=now)
    Site.objects.filter(pk=site.pk).update(published_at=now if is_published else None)
    return site


def launch(collection, **changes):
    Collection.objects.filter(pk=collection.pk).update(launched_at=timezone.now(), **changes)


def launch_candidates(collection):
    kind = collection.producer_types.filter(slug="candidate")
    kind.update(launched_at=timezone.now())
    return kind.get()


def test_twin_producers_are_merged_after_a_question(collection, cast):
    kept = make.approved_site(collection, "http://a.example/", "Quill, Adaline", "candidate", district="1").producer
    site = make.approved_site(collection, "http://b.example/", "Ada Quill", "candidate", district="2", party="Green")
    site.producer.contacts.create(address="ada@b.example")
    curator, path = cast.client("curator"), f"/staff/producers/{site.producer_id}/merge/"
    assert "Quill, Adaline · " in curator.get(path).text
    page = curator.post(path, {"kept": kept.pk})
    gained, left_out = question_of(page).split("Not carried over")
    assert all(words in gained for words in ("http://b.example/", "ada@b.example", "public: Ada Quill", "Green"))
    assert "District: 2" in left_out
    assert kept.sites.count() == 1
    confirm(page)
    assert confirm(page)["Location"] == kept.get_absolute_url()
    assert list(universe(Producer.objects.all())) == [kept]
    assert (kept.sites.count(), kept.contacts.count(), kept.former_names.get().name) == (2, 1, "Ada Quill")
    assert sorted(values_of([kept.sites.get(pk=site.pk)])[site.pk].values()) == [["1"], ["Green"]]


def test_producers_are_merged_through_the_api(collection, cast):
    kept = add_producer(collection, "QUILL, Ada", None, {})
    site = make.approved_site(collection, name="A. Quill")
    path = f"/api/v1/producers/{site.producer_id}/merge/"
    assert cast.api("curator").post(path, {"into": site.producer_id}).status_code == 400
    reply = cast.api("curator").post(path, {"into": kept.pk}).json()
    assert reply["merged_into"] == kept.pk
    assert reply["merger"]["gained"] == ["Site: http://site.example/", "Former name, shown to the public: A. Quill"]


def test_the_question_names_the_contacts_that_stay_behind_and_the_stricter_answer(collection, cast):
    kept = make.approved_site(collection, "http://a.example/", "Ada")
    merged = make.approved_site(collection, "http://b.example/", "Bea")
    merged.producer.contacts.create(address="bea@b.example")
    nominate(collection, Proposal("http://c.example/", producer=merged.producer), None)
    permissions.record_answer([merged.pk], "refused", None, source="A letter")
    page = cast.client("curator").post(f"/staff/sites/{merged.pk}/merge/", {"other": kept.pk})
    gained, left_out = question_of(page).split("Not carried over")
    assert "refus" in gained.lower()
    assert "“Bea” has another site" in left_out and "bea@b.example" in left_out
    assert not permissions.permission_of(Site.objects.get(pk=kept.pk)).answer
    merged.producer.contacts.create(address="late@b.example")
    assert "Something has changed" in question_of(confirm(page))


def test_a_rejected_second_site_does_not_hold_back_the_contacts(collection):
    kept = make.approved_site(collection, "http://a.example/", "Ada")
    merged = make.approved_site(collection, "http://b.example/", "Bea")
    merged.producer.contacts.create(address="bea@b.example")
    Site.objects.create(collection=collection, producer=merged.producer, url="http://c.example/", state="rejected")
    merge_sites(merged, kept, None)
    assert (kept.producer.contacts.count(), kept.producer.former_names.get().name) == (1, "Bea")


def test_a_merge_does_not_publish_a_drafts_captures(collection):
    launch(collection)
    kept = captured(collection, "http://a.example/")
    draft = captured(collection, "http://b.example/", is_published=False)
    with pytest.raises(ValidationError, match=r"would open what is now closed of http://b\.example/"):
        merge_sites(draft, kept, None)
    assert visible_captures(PUBLIC).count() == 1


def test_a_merge_does_not_lend_one_owners_permission_to_anothers_captures(collection):
    launch(collection, policy="opt-in")
    kept = captured(collection, "http://a.example/")
    silent = captured(collection, "http://b.example/")
    closed = silent.captures.get()
    permissions.record_answer([kept.pk], permissions.Answer.values[-1], None, source="A letter")
    assert visible_captures(PUBLIC).count() == 1
    with suppress(ValidationError):  # refusing and closing both keep the promise
        merge_sites(silent, kept, None)
    assert closed not in visible_captures(PUBLIC)


def test_merging_producers_launches_no_site(collection, cast):
    kept = add_producer(collection, "Ada", launch_candidates(collection), {})
    dark = captured(collection, "http://b.example/", "Bea")
    page = cast.client("curator").post(f"/staff/producers/{dark.producer_id}/merge/", {"kept": kept.pk})
    assert "would open what is now closed" in page.text
    assert not Site.objects.filter(listed()).exists()


@pytest.mark.parametrize("in_bulk", [False, True])
def test_a_type_that_would_launch_a_site_asks_first(collection, cast, in_bulk):
    kind = launch_candidates(collection)
    site = captured(collection, "http://b.example/", "Bea")
    curator = cast.client("curator")
    path = "/staff/collections/vote/sites/" if in_bulk else f"/staff/sites/{site.pk}/edit/"
    sent = {"action": "apply", "id": site.pk} if in_bulk else as_shown(curator.get(path), "seen")
    page = curator.post(path, sent | {"type": kind.pk})
    assert "Become public (1) Bea" in question_of(page)
    assert not Site.objects.filter(listed()).exists()
    confirm(page)
    assert Site.objects.filter(listed()).exists()
