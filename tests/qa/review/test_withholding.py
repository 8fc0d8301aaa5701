"""A verdict withholds and releases only what it names, and asks first."""

from importlib import import_module

import pytest
from django.apps import apps
from django.urls import reverse

from access.policy.withholding import set_withheld
from acquisition.captures.deletion import delete_captures
from acquisition.models import Capture
from qa.checks.runner import check_waiting
from qa.models import Case, Check, Review
from qa.review.policies import policy_of, set_policy
from tests.qa.steps import review, stored
from tests.support import make
from tests.support.forms import as_shown, confirm, question_of


@pytest.fixture
def pair(collection):
    """A good and a bad capture of one site, both queued."""
    set_policy(collection, rate=100)
    site = make.approved_site(collection)
    captures = [stored(site), stored(site, "<title>Penny</title><link rel=stylesheet href=a.css><p>A page")]
    check_waiting()
    return captures


@pytest.fixture
def give(cast):
    def post(capture, verdict, **changes):
        client = cast.client("reviewer")
        address = reverse("qa:review", args=[capture.pk])
        shown = as_shown(client.get(address), "shown_at")
        return client.post(address, shown | {"verdict": verdict, "issues": "Unreadable"} | changes)

    return post


def withheld():
    return list(Capture.objects.filter(withheld=True).order_by("pk"))


def test_withhold_with_the_forms_defaults_spares_the_other_queued_capture(pair, give):
    good, bad = pair
    asked = give(bad, "withhold")
    assert not withheld() and not Review.objects.exists()
    to_withhold, _, left = question_of(asked).partition("still queued")
    assert f"no. {bad.pk})" in to_withhold and f"no. {good.pk})" in left
    confirm(asked)
    confirm(asked)
    assert withheld() == [bad] and Case.objects.get().capture == good and Review.objects.count() == 1


def test_the_others_are_withheld_if_that_is_asked_for(pair, give):
    confirm(give(pair[1], "withhold", withhold_others="on"))
    assert withheld() == pair and not Case.objects.exists()


def test_accept_releases_what_a_verdict_withheld(pair, give):
    review(pair[1], None, "withhold", "Unreadable")
    asked = give(pair[1], "accept")
    assert "Release a capture" in question_of(asked) and withheld() == [pair[1]]
    confirm(asked)
    assert not withheld()


def test_accept_releases_what_was_withheld_for_another_reason_only_when_told_to(pair, give):
    for capture in pair:
        set_withheld(capture, True, "Libel", None)
    reply = give(pair[1], "accept")
    assert "Still withheld" in reply.client.get(reply.url).text and withheld() == pair
    confirm(give(pair[1], "accept", release="on"))
    assert withheld() == [pair[0]]


def test_the_api_names_what_a_verdict_touched_and_left(pair, cast):
    good, bad = pair

    def effects(verdict, **options):
        given = {"verdict": verdict, "issues": "Unreadable", **options}
        reply = cast.api("reviewer").post(f"/api/v1/checks/{bad.pk}/review/", given, "application/json")
        return {name: ids for name, ids in reply.json()["effects"].items() if ids}

    assert effects("withhold") == {"withheld": [bad.pk], "not_covered": [good.pk]}
    assert effects("accept", release=False) == {"still_withheld": [bad.pk]}
    assert effects("accept", release=True) == {"released": [bad.pk]}


def test_lists_mark_a_withheld_capture_for_as_long_as_it_is(collection, pair, cast):
    client = cast.client("curator")
    lists = [reverse(name, args=[collection.slug]) for name in ("acquisition:captures", "qa:checks", "qa:queue")]
    marks = [", withheld<", ", withheld<", "(withheld)", ">Withheld<"]
    for state in (True, False):
        set_withheld(pair[1], state, "Libel", None)
        for address, mark in zip([*lists, pair[1].site.get_absolute_url()], marks, strict=True):
            assert (mark in client.get(address).text) == state, address


def test_deleting_takes_only_what_its_page_listed_and_restoring_asks(collection, pair, cast):
    good, bad = pair
    client = cast.client("curator")
    Capture.objects.filter(pk=good.pk).update(state="indexing")
    address = f"{reverse('qa:delete', args=[collection.slug])}?id={good.pk}&id={bad.pk}"
    page = client.get(address)
    assert "These are left out" in page.text
    Capture.objects.filter(pk=good.pk).update(state="finished")
    reply = client.post(address, as_shown(page, "reason") | {"reason": "Unreadable", "despite_gap": "on"})
    assert "The list has changed" in reply.text and not Capture.objects.filter(state="deleted").exists()

    delete_captures(Capture.objects.filter(pk=bad.pk), "Private letters", None)
    asked = client.post(reverse("qa:deleted", args=[collection.slug]), {"id": bad.pk})
    assert "Private letters" in question_of(asked) and Capture.objects.get(pk=bad.pk).state == "deleted"
    confirm(asked)
    assert Capture.objects.get(pk=bad.pk).state == "finished"


def test_saving_the_policy_keeps_a_colleagues_change(collection, cast):
    client, address = cast.client("curator"), reverse("qa:policy", args=[collection.slug])
    shown = as_shown(client.get(address), "rate")
    set_policy(collection, rate=50)
    client.post(address, shown | {"deadline_hours": 24})
    assert (policy_of(collection).rate, policy_of(collection).deadline_hours) == (50, 24)


def test_the_upgrade_has_stopped_captures_checked_again(pair):
    Capture.objects.filter(pk=pair[0].pk).update(halt="stop")
    import_module("qa.migrations.0002_finding_codes").check_again(apps, None)
    assert Check.objects.get(is_due=True).pk == pair[0].pk
