"""Deciding on nominations, and what their nominators are told."""

from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from collection.forms.nominations import AdjustmentForm
from collection.models import Nomination, NominationMessage, Site
from collection.nominations import decisions
from collection.nominations.news import mail_nominators
from collection.profiles import Profile
from collection.signals import sites_approved
from collection.sites import edits, seeds
from collection.sites.states import deactivate
from tests.support import make
from tests.support.forms import confirm
from tests.support.servers import free_port

QUEUE = "/staff/collections/vote/nominations/"


@pytest.fixture
def nominated(collection, cast):
    def nominate(url="http://quill.example/", name="", by="nominator"):
        return make.nominated_site(collection, url, name, by=by and cast.user(by)).nominations.get()

    return nominate


def told(nomination):
    return [message.text for message in nomination.messages.all()]


def states():
    return list(Nomination.objects.order_by("pk").values_list("state", "site__state"))


def test_a_duplicate_is_refused_by_name(nominated):
    nominated("https://www.quill.example/", "Quill, Ada")
    with pytest.raises(ValidationError, match="Quill, Ada"):
        nominated("http://quill.example/")


def test_a_closed_collection_takes_no_nominations(collection, nominated):
    collection.closed_at = timezone.now()
    collection.save()
    with pytest.raises(ValidationError, match="closed"):
        nominated()
    assert not Site.objects.exists()


def test_approval_is_announced_once_and_lands_on_the_timeline(nominated, cast):
    nomination, heard = nominated(), []

    def hear(site_ids, **_):
        heard.extend(site_ids)

    sites_approved.connect(hear)
    counts = [decisions.approve(Nomination.objects.all(), cast.user("curator")) for _ in range(2)]
    assert (counts, heard, told(nomination)) == ([1, 0], [nomination.site_id], ["Approved"])
    assert nomination.site.events.get(kind="approved").actor == cast.user("curator")
    assert decisions.reject(Nomination.objects.all(), None, "Too late") == 0
    assert states() == [("approved", "approved")]


def test_a_rejection_needs_a_reason_and_can_be_reconsidered(nominated, cast):
    nomination, curator = nominated(), cast.client("curator")
    assert "Give a reason" in curator.post(QUEUE, {"action": "reject", "id": nomination.pk}, follow=True).text
    confirm(curator.post(QUEUE, {"action": "reject", "id": nomination.pk, "reason": "Off topic"}))
    assert (states(), told(nomination)) == ([("rejected", "rejected")], ["Rejected: Off topic"])
    curator.post(QUEUE + "?state=rejected", {"action": "reconsider", "id": nomination.pk})
    assert states() == [("pending", "nominated")]


def test_a_nominator_sees_a_question_on_the_pages_and_answers_it(nominated, cast):
    nomination, curator, nominator = nominated(), cast.client("curator"), cast.client("nominator")
    curator.post(nomination.get_absolute_url(), {"action": "ask", "reason": "Is it <official>?"})
    assert "No nomination awaits" in curator.get(QUEUE).text
    assert "1 of your nominations has a question" in nominator.get("/staff/").text
    assert "Is it &lt;official&gt;?" in nominator.get(QUEUE + "yours/").text
    assert "1 of your nominations has a question" in nominator.get("/staff/").text  # until it is answered
    nominator.post(nomination.get_absolute_url(), {"answer": "Yes, since May"})
    assert "Yes, since May" in curator.get(QUEUE).text
    assert "your nominations" not in nominator.get("/staff/").text
    assert nomination.site.events.get(kind="answered").actor == cast.user("nominator")


def test_an_answer_that_comes_too_late_is_kept_on_the_page(nominated, cast):
    nomination = nominated()
    decisions.ask(Nomination.objects.all(), None, "Why?")
    assert decisions.approve(Nomination.objects.all(), None) == 1
    page = cast.client("nominator").post(nomination.get_absolute_url(), {"answer": "My long answer"}).text
    assert "no longer waiting" in page and "My long answer" in page


def test_a_nomination_without_a_nominator_is_not_returned(nominated):
    nominated(by=None)
    assert decisions.ask(Nomination.objects.all(), None, "Why?") == 0


def test_ticked_nominations_are_merged_into_the_one_kept(nominated, cast):
    first, second, third = (nominated(f"http://{name}.example/") for name in "abc")
    curator = cast.client("curator")
    page = curator.post(QUEUE, {"action": "merge", "id": [first.pk, second.pk, third.pk]})["Location"]
    assert "No site of this collection" in curator.post(page, {"other": "unknown.example"}).text
    confirm(curator.post(page, {"kept": second.site_id}))
    assert states() == [("merged", "merged"), ("pending", "nominated"), ("merged", "merged")]
    assert second.site.seeds.count() == 3
    assert told(first) == ["Merged with http://b.example/, which is nominated"]


def test_a_merge_offers_the_site_that_covers_the_nomination(collection, nominated, cast):
    kept, nomination = make.approved_site(collection, "http://quill.example/"), nominated("http://quill.example/news")
    page = cast.client("curator").get(f"{QUEUE}merge/?id={nomination.pk}")
    assert page.context["form"].offered == [kept]


def adjustment(nomination, **changes):
    site = Site.objects.get(pk=nomination.site_id)
    return {"url": site.url, "seen": AdjustmentForm(site).version, "action": "save"} | changes


def test_a_specialist_adjusts_and_approves_and_the_nominator_is_told_of_both(collection, nominated, cast):
    nomination, following = nominated(), nominated("http://next.example/")
    changes = {"profile-shortcut": "three-levels", "bucket": collection.buckets.get(slug="daily").pk}
    data = adjustment(nomination, url="https://ada.example", action="approve", **changes)
    assert cast.client("acquisition").post(nomination.get_absolute_url(), data).url == following.get_absolute_url()
    site = Site.objects.get(pk=nomination.site_id)
    assert (site.state, site.profile, site.bucket.slug) == ("approved", Profile("domain", 3), "daily")
    assert [seed.url for seed in site.seeds.all()] == [site.url] == ["https://ada.example/"]
    change, decision = told(nomination)
    assert "ada.example and its subdomains, to a depth of 3" in change and "Daily" in change and decision == "Approved"
    assert {"profile", "frequency"} <= set(site.events.values_list("kind", flat=True))


def test_the_review_page_leads_a_decider_to_the_name_and_fields(nominated, cast):
    nomination = nominated()
    link, page = reverse("collection:edit_site", args=[nomination.site_id]), nomination.get_absolute_url()
    assert link in cast.client("acquisition").get(page).text and link not in cast.client("nominator").get(page).text


def test_two_people_adjusting_do_not_overwrite_each_other(nominated, cast):
    nomination = nominated()
    mine, theirs = (adjustment(nomination, **{"profile-shortcut": name}) for name in ("page", "domain"))
    cast.client("curator").post(nomination.get_absolute_url(), theirs)
    page = cast.client("acquisition").post(nomination.get_absolute_url(), mine | {"action": "approve"}).text
    assert "Someone changed this nomination" in page
    assert (Site.objects.get().profile, states()) == (Profile("domain"), [("pending", "nominated")])


def test_an_adjustment_to_another_sites_address_changes_nothing(nominated, cast):
    nomination, _ = nominated(), nominated("http://other.example/")
    data = adjustment(nomination, url="other.example", action="approve")
    assert "belongs to another site" in cast.client("curator").post(nomination.get_absolute_url(), data).text
    assert states() == [("pending", "nominated")] * 2


def test_a_bulk_decision_is_one_mail_to_each_nominator_but_the_decider(nominated, cast, mailoutbox):
    for number in range(52):
        nominated(f"http://site{number}.example/")
    nominated("http://partners.example/", by="partner")
    nominated("http://own.example/", by="curator")
    confirm(cast.client("curator").post(QUEUE, {"action": "reject", "everything": "on", "reason": "Off topic"}))
    assert not mailoutbox  # a task sends it
    mail_nominators()
    mail_nominators()
    assert [mail.to for mail in mailoutbox] == [["nominator@library.example"], ["partner@library.example"]]
    assert mailoutbox[0].body.count("Rejected: Off topic") == 50 and "2 more" in mailoutbox[0].body


def test_mail_outlasts_an_outage(nominated, settings, mailbox):
    nominated()
    decisions.approve(Nomination.objects.all(), None)
    working, settings.EMAIL_PORT = settings.EMAIL_PORT, free_port()
    mail_nominators()
    assert NominationMessage.objects.get().mail_after > timezone.now()
    NominationMessage.objects.update(mail_after=timezone.now() - timedelta(seconds=1))
    settings.EMAIL_PORT = working
    mail_nominators()
    assert [mail["To"] for mail in mailbox] == ["nominator@library.example"]


def test_a_nominator_is_told_when_capture_stops(nominated, cast):
    nomination = nominated()
    decisions.approve(Nomination.objects.all(), None)
    deactivate(Site.objects.all(), cast.user("curator"), "A private reason")
    assert told(nomination) == ["Approved", "No longer being captured"]


def test_a_nominator_is_told_of_changes_after_approval(collection, nominated, cast):
    nomination, curator = nominated(), cast.user("curator")
    decisions.approve(Nomination.objects.all(), None)
    edits.edit(site := Site.objects.get(), {"profile": Profile("page")}, {}, curator)
    assert "Capture this page" in told(nomination)[-1]
    edits.set_bucket(Site.objects.all(), collection.buckets.get(slug="hourly"), curator)
    assert "Frequency: Hourly" in told(nomination)[-1]
    seeds.move_site(site, "http://ada.example/", curator)
    decision, change = told(nomination)
    assert decision == "Approved" and "http://ada.example/" in change


def test_a_private_edit_is_no_news(nominated, cast):
    nomination = nominated()
    edits.edit(nomination.site, {"notes": "Doubtful", "tags": ["odd"]}, {}, cast.user("curator"))
    assert told(nomination) == []


def test_a_nominator_does_not_learn_why_robots_txt_is_ignored(nominated, cast, mailoutbox):
    nomination = nominated(by="partner")
    profile = Profile(robots="ignore", robots_reason="Agreed with Ada on 555-0100")
    decisions.adjust(nomination, cast.user("curator"), nomination.site.url, profile, None)
    mail_nominators()
    for text in (mailoutbox[0].body, cast.api("partner").get(f"/api/v1/nominations/{nomination.pk}/").text):
        assert "Ignore robots.txt." in text and "555-0100" not in text


def test_a_merged_nomination_hears_the_decision_on_the_one_kept(nominated):
    merged, kept = nominated(), nominated("http://kept.example/", by="partner")
    decisions.merge(Nomination.objects.filter(pk=merged.pk), kept.site, None)
    decisions.ask(Nomination.objects.all(), None, "Why?")
    decisions.approve(Nomination.objects.all(), None)
    assert told(merged)[1:] == ["Approved"]


def test_the_queue_takes_as_many_queries_for_many_rows_as_for_one(nominated, cast):
    curator, counts = cast.client("curator"), []
    for names in ("a", "bcdef"):
        for name in names:
            nominated(f"http://{name}.example/")
        with CaptureQueriesContext(connection) as queries:
            curator.get(QUEUE)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_the_api_takes_a_nomination_through_a_question_to_approval(collection, cast):
    partner, curator = cast.api("partner"), cast.api("curator")

    def post(client, name, *args, **data):
        return client.post(reverse(f"api:nomination-{name}", args=args), data, content_type="application/json")

    proposal = {"collection": "vote", "url": "quill.example", "bucket": "weekly"}
    refused = post(partner, "list", **proposal, profile={"robots": "ignore", "robots_reason": "I say so"})
    assert list(refused.json()["fields"]) == ["profile"]
    pk = post(partner, "list", **proposal, profile={"depth": 2}, contacts=[{"address": "a@quill.example"}]).json()["id"]
    assert post(curator, "ask", pk, question="Why?").json()["state"] == "returned"
    assert post(partner, "answer", pk, answer="It is new").json()["state"] == "pending"
    curator.patch(f"/api/v1/nominations/{pk}/", {"profile": {"scope": "page"}}, content_type="application/json")
    assert post(curator, "decide", collection="vote", nominations=[pk], decision="approve").json()["decided"] == 1
    seen = partner.get(f"/api/v1/nominations/{pk}/").json()
    assert (seen["state"], len(seen["messages"])) == ("approved", 4) and "this page" in seen["sentence"]
    site = Site.objects.get()
    assert (site.bucket.slug, site.producer.contacts.get().address) == ("weekly", "a@quill.example")
