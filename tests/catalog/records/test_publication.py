"""Nothing risky goes public along with the rest, and a page does what it said that it would."""

import pytest
from django.core.management import call_command

from access.policy.withholding import set_withheld
from catalog.models import Record
from catalog.records.publication import publish, withdraw
from collection.record_settings import set_key_date
from qa.models import Check, Review
from tests.catalog.steps import candidate, captured, refreshed
from tests.support import make
from tests.support.forms import as_shown, confirm, question_of
from tests.support.stored import ELECTION_DAY, stored_capture

WORKLIST = "/staff/collections/vote/records/"
PUBLISH_ALL = "/staff/collections/vote/publish/"


@pytest.fixture
def staff(cast):
    return cast.client("curator")


@pytest.fixture
def healthy(collection):
    site = candidate(collection)
    captured(site, "Penny for Governor")
    return site


@pytest.fixture
def withdrawn(collection):
    site = make.approved_site(collection, "http://withdrawn.example/")
    publish(collection, Record.objects.filter(site=site), None, launching=False)
    withdraw(Record.objects.filter(site=site), None)
    return site


@pytest.fixture
def walled(collection):
    site = make.approved_site(collection, "http://walled.example/")
    capture = stored_capture(site, {site.url: "<title>Sign in</title>"})
    capture.findings.create(code="blocked", severity=3, summary="A sign-in page", remedy="refer")
    return site


def states(*sites):
    return [refreshed(site).state for site in sites]


@pytest.mark.parametrize("listing", ["records", "sites"])
def test_ticking_every_row_leaves_out_the_withdrawn_and_names_them(staff, healthy, withdrawn, listing):
    ids = [site.record.pk if listing == "records" else site.pk for site in (healthy, withdrawn)]
    address = f"/staff/collections/vote/{listing}/"
    page = staff.post(address, {"action": "publish", "id": ids})
    assert states(healthy, withdrawn) == ["draft", "withdrawn"]
    assert "Left out (1) withdrawn.example (http://withdrawn.example/). It is withdrawn." in question_of(page)
    confirm(page)
    staff.post(address, {"action": "publish", "id": ids})  # now that nothing else is left to publish
    assert states(healthy, withdrawn) == ["published", "withdrawn"]


def test_a_ticked_site_that_has_no_record_is_named(staff, healthy, collection):
    ids = [healthy.pk, make.nominated_site(collection, "http://waiting.example/").pk]
    page = staff.post("/staff/collections/vote/sites/", {"action": "publish", "id": ids})
    assert "have no record (1) http://waiting.example/" in question_of(page)


def test_a_risky_record_that_is_ticked_alone_is_published_after_a_warning(staff, withdrawn, walled):
    for site, warning in ((withdrawn, "It is withdrawn"), (walled, "Challenge or sign-in page")):
        page = staff.post(WORKLIST, {"action": "publish", "id": site.record.pk})
        assert warning in question_of(page)
        confirm(page)
    assert states(withdrawn, walled) == ["published", "published"]


def test_the_editor_asks_before_it_undoes_a_colleagues_withdrawal(staff, withdrawn):
    page = staff.post(f"/staff/records/{withdrawn.record.pk}/", {"title": "Ours", "then": "publish"})
    assert states(withdrawn) == ["withdrawn"]
    confirm(page)
    assert Record.objects.values_list("state", "title").get() == ("published", "Ours")


def test_publish_all_leaves_out_a_record_with_an_open_serious_finding(staff, healthy, walled):
    page = staff.post(PUBLISH_ALL)
    assert "Sign in (http://walled.example/). It has an open serious finding: Challenge" in question_of(page)
    assert "Left out: Sign in" in confirm(page, follow=True).text
    assert states(healthy, walled) == ["published", "draft"]


def test_a_launch_names_what_was_published_earlier(staff, healthy, walled):
    confirm(staff.post(WORKLIST, {"action": "publish", "id": walled.record.pk}))
    page = staff.post(WORKLIST, {"action": "publish", "id": healthy.record.pk, "launch": ""})
    assert "public from the launch (1) Sign in (http://walled.example/). It has an open" in question_of(page)


def test_a_draft_that_arrives_after_the_question_is_not_published_unseen(staff, healthy, collection):
    page = staff.post(PUBLISH_ALL)
    late = make.approved_site(collection, "http://late.example/")
    assert "late.example" in question_of(confirm(page))
    assert states(healthy, late) == ["draft", "draft"]


def test_the_command_and_the_api_name_what_they_leave_out_until_it_is_asked_for(cast, healthy, walled, capsys):
    call_command("publish", collection="vote")
    assert "Left out: Sign in (http://walled.example/)" in capsys.readouterr().out
    api = cast.api("curator")
    for address in ("/api/v1/collections/vote/publish/", f"/api/v1/records/{walled.record.pk}/publish/"):
        assert [each["record"] for each in api.post(address).json()["left_out"]] == [walled.record.pk]
    assert states(healthy, walled) == ["published", "draft"]
    assert api.post(address, {"despite_findings": True}, "application/json").json()["published"] == 1
    Record.objects.update(state="draft")
    call_command("publish", "--despite-findings", collection="vote")
    assert states(walled) == ["published"]


@pytest.mark.both_databases
@pytest.mark.parametrize(
    ("step", "state"),
    [("accept", "published"), ("withheld", "published"), ("recapture", "draft"), ("recaptured", "published")],
)
def test_a_finding_that_is_settled_holds_nothing_back(walled, step, state):
    capture = walled.captures.get()
    if step == "withheld":
        set_withheld(capture, True, "A sign-in page", None)
    else:
        verdict = "accept" if step == "accept" else "recapture"
        Check.objects.update(review=Review.objects.create(capture=capture, verdict=verdict))
    if step == "recaptured":
        captured(walled, "The site itself", days=1)
    call_command("publish", collection="vote")
    assert states(walled) == [state]


def test_withdrawing_all_that_match_takes_only_what_was_named(staff, healthy, withdrawn, collection):
    call_command("publish", collection="vote")
    page = staff.post(WORKLIST, {"action": "withdraw", "everything": "on"})
    assert "http://penny.example/" in page.text and "since they are not published" in page.text
    late = make.approved_site(collection, "http://late.example/")
    call_command("publish", collection="vote")
    again = staff.post(WORKLIST, as_shown(page, "confirmed"))
    assert states(healthy, late) == ["published", "published"]
    confirm(again)
    assert states(healthy, late) == ["withdrawn", "withdrawn"]


def test_a_later_sound_capture_settles_it_unless_the_record_describes_the_bad_one(walled, collection):
    captured(walled, "The site itself", days=9)
    set_key_date(collection, ELECTION_DAY.date())
    call_command("publish", collection="vote")
    assert states(walled) == ["draft"]
    set_key_date(collection, None)
    call_command("publish", collection="vote")
    assert states(walled) == ["published"]


def test_the_command_and_the_api_publish_a_flawed_site_with_a_warning_but_pages_hold_it_back(cast, healthy, capsys):
    healthy.captures.get().findings.create(code="missing-css", severity=3, summary="No stylesheet", remedy="patch")
    assert "Left out (1)" in question_of(cast.client("curator").post(PUBLISH_ALL))
    call_command("publish", collection="vote")
    warning = "It has an open serious finding: Stylesheet missing."
    assert states(healthy) == ["published"] and f"(http://penny.example/). {warning}" in capsys.readouterr().out
    Record.objects.update(state="draft")
    reply = cast.api("curator").post("/api/v1/collections/vote/publish/").json()
    assert (reply["published"], reply["left_out"]) == (1, []) and warning in reply["warnings"][0]["reason"]


def test_a_flaw_in_the_newest_capture_does_not_hide_a_wall_in_the_described_one(walled, collection):
    set_key_date(collection, ELECTION_DAY.date())
    captured(walled, "The site itself", days=9).findings.create(code="missing-css", severity=3, remedy="patch")
    call_command("publish", collection="vote")
    assert states(walled) == ["draft"]


@pytest.mark.parametrize("is_due", [True, False])
def test_a_record_whose_checks_are_pending_is_named_as_such(staff, healthy, capsys, is_due):
    Check.objects.update(is_due=is_due)
    assert ("has not been checked yet" in question_of(staff.post(PUBLISH_ALL))) == is_due
    call_command("publish", collection="vote")
    assert ("has not been checked yet" in capsys.readouterr().out) == is_due and states(healthy) == ["published"]
