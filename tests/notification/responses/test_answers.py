"""The owner's page, permissions from elsewhere, and the takedown form."""

from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from access.policy.permissions import permission_of, record_answer, set_embargo
from access.policy.rules import today
from access.policy.takedowns import take_down
from acquisition.captures.blockers import blocked
from catalog.records.publication import publish_collection
from notification.incoming import inbox
from notification.models import Incoming, Notice
from notification.outgoing import delivery_status, rounds
from notification.outgoing.reminders import change_settings
from notification.responses import blankets
from tests.notification.steps import bounce, link_in, noticed_on, notify, outcome_of, owned_site, timeline_of
from tests.support.forms import confirm
from tests.support.stored import stored_capture

RAW = "/web/2002id_/http://a.example/"


@pytest.fixture
def site(opt_out):
    made = owned_site(opt_out, "a.example", "a@a.example")
    stored_capture(made, {made.url: "<h1>Quagga</h1>", f"{made.url}news": "News", f"{made.url}secret": "Secret"})
    publish_collection(opt_out, None)
    return made


@pytest.mark.both_databases
def test_the_answer_changes_replay_and_the_record_at_once_and_can_be_changed(site, post, reader, replay):
    notify(site.collection)
    take_down(site.collection, None, url="a.example/secret", reason="An order")
    link, record = link_in(post.delivered[0]), site.record.get_absolute_url()
    with CaptureQueriesContext(connection) as queries:
        shown = reader.get(link).text
    assert all(query["sql"].startswith("SELECT") for query in queries)
    assert "Once, on 5 November 2002" in shown and "a.example/news" in shown
    assert not any(word in shown for word in ("/secret", "Quagga", "a@a.example"))
    for answer, is_open, condition in (
        ("granted", True, "Visit the archived site"),
        ("reading-room", False, "Open only in the reading room"),
        ("refused", False, "Closed at the request of the site"),
    ):
        assert "Thank you" in reader.post(link, {"answer": answer}, follow=True).text
        assert (replay.get(RAW).status_code == 200) == is_open and condition in reader.get(record).text
    assert not blocked([site.pk]) and site.decisions.count() == 3
    change_settings(site.collection, None, refusal_stops_capture=True)
    assert "refused" in blocked([site.pk])[site.pk]
    bounce(post.delivered[0])
    assert noticed_on(site) == today() and site.producer.contacts.get().works


def test_an_embargo_a_better_contact_and_a_comment(site, post, reader, replay, cast):
    notify(site.collection)
    link, soon, late = link_in(post.delivered[0]), today() + timedelta(5), today() + timedelta(50)
    assert "Choose a day after today" in reader.post(link, {"answer": "granted", "embargo_until": today()}).text
    assert "Choose one of the three" in reader.post(link, {"comment": ""}).text and not site.decisions.exists()
    set_embargo([site.pk], None, until=soon)
    extras = {"contact_email": "new@b.example", "contact_name": "Pat", "comment": "<b>Ring 555 0100</b>"}
    reader.post(link, {"answer": "granted", "embargo_until": late, **extras})
    assert permission_of(site).owner_embargo_until == late and outcome_of(site) == "restricted"
    assert replay.get(RAW).status_code != 200
    assert site.producer.contacts.first().address == "new@b.example" and "555 0100" in Incoming.objects.get().text
    assert permission_of(site).embargo_until == soon
    record = site.record
    staff = [site.get_absolute_url(), "/staff/collections/vote/notices/sites/?export=csv"]
    pages = [reader.get(record.get_absolute_url()), *map(cast.client("reviewer").get, staff)]
    for each in (*pages, *map(cast.api("partner").get, ("/api/v1/notices/", "/api/v1/inbox/", "/api/v1/contacts/"))):
        assert not any(secret in each.getvalue() for secret in (b"@a.example", b"@b.example", b"555 0100"))
    assert "555" not in timeline_of(site)


def test_a_link_answers_for_its_own_sites_and_a_wrong_one_reveals_nothing(site, post, reader):
    second, strangers = (
        owned_site(site.collection, "b.example", "a@a.example"),
        owned_site(site.collection, "c.example"),
    )
    rounds.draft_round(site.collection, site.collection.sites.all(), "permission", None)
    unsent = Notice.objects.first()
    notify(site.collection)
    link = link_in(post.delivered[0])
    assert reader.post(link, {f"site{strangers.pk}-answer": "refused"}).status_code == 200
    reader.post(link, {f"site{second.pk}-answer": "refused"})
    assert [permission_of(each).answer for each in (site, second, strangers)] == ["", "refused", ""]
    delivery_status.close_link(Notice.objects.filter(token=link.split("/")[2]), None)
    wrong = [reader.post(each, {"answer": "granted"}) for each in (link, f"/answer/{unsent.token}/", "/answer/x/")]
    assert {(each.status_code, each.text) for each in wrong} == {(404, wrong[0].text)} and "a.example" not in wrong[
        0
    ].text


def test_staff_log_a_letter_and_record_a_licence(site, cast, reader):
    curator, page = cast.client("curator"), f"/staff/sites/{site.pk}/notices/"
    letter = {"action": "log", "log-channel": "post", "log-address": "1 Example Street"}
    assert "earlier day" in curator.post(page, letter | {"log-on": today() + timedelta(1)}).text
    shown = curator.post(page, letter, follow=True)
    notice = Notice.objects.get()
    assert notice.link in shown.text and reader.get(notice.link).status_code == 200 and noticed_on(site) == today()
    confirm(curator.post(notice.get_absolute_url(), {"action": "returned"}))
    assert noticed_on(site) is None and site.producer.contacts.get(kind="post").works is False
    assert Notice.objects.count() == 1
    confirm(
        curator.post(page, {"action": "permission", "answer": "granted", "basis": "licence", "source": "CC BY 4.0"})
    )
    assert permission_of(site).source == "A licence: CC BY 4.0" and "CC BY 4.0" in curator.get(page).text


def test_a_blanket_covers_a_domain_now_and_later_but_yields_to_a_sites_own_answer(opt_out, cast):
    sites = [owned_site(opt_out, host) for host in ("www.gov.example", "a.gov.example", "notgov.example")]
    record_answer([sites[1].pk], "refused", None)
    page, curator = "/staff/collections/vote/notices/blanket-permissions/", cast.client("curator")
    curator.post(page, {"domain": " *.GOV.example", "answer": "granted", "source": "The Public Records Act"})
    sites += [owned_site(opt_out, "later.gov.example"), owned_site(opt_out, "www.army.gov.example")]
    nearer = blankets.add_blanket(opt_out, None, domain="https://army.gov.example/", answer="reading-room", source="x")
    assert [permission_of(site).answer for site in sites] == ["granted", "refused", "", "granted", "reading-room"]
    assert "The Public Records Act" in curator.get(page).text
    with pytest.raises(ValidationError, match="only a domain"):
        blankets.add_blanket(opt_out, None, domain="gov.example/a", answer="granted", source="x")
    record_answer([sites[3].pk], "granted", None, source="Their own letter")
    confirm(curator.post(page, {"action": "withdraw", "id": nearer.pk}))
    assert permission_of(sites[4]).answer == "granted"
    blankets.withdraw(opt_out.blankets.all(), None)
    assert [permission_of(site).answer for site in sites] == ["", "refused", "", "granted", ""]


def test_a_takedown_request_reaches_the_inbox_and_only_a_curator_acts_on_it(site, reader, replay, cast, monkeypatch):
    record_answer([site.pk], "granted", None)
    assert 'href="/takedown/"' in reader.get("/for-site-owners/").text
    asking = {"name": "Nora", "email": "nora@n.example", "reason": "It names me."}
    urls = ("http://127.0.0.1:8000/web/2002/http://a.example/news", "a.example/news", "unknown.example")
    assert len({reader.post("/takedown/", asking | {"url": url}, follow=True).text for url in urls}) == 1
    item = site.incoming.get()
    assert Incoming.objects.count() == 2 and replay.get(f"{RAW}news").status_code == 200
    curator = cast.client("curator")
    assert "1 takedown request awaits" in curator.get("/staff/").text
    deciding = {"action": "take-down", "url": item.url, "extent": "url"}
    confirm(curator.post(f"/staff/collections/vote/notices/inbox/{item.pk}/", deciding))
    assert replay.get(f"{RAW}news").status_code != 200 and replay.get(RAW).status_code == 200
    monkeypatch.setattr(inbox, "PER_SENDER", 2)
    assert "try again later" in reader.post("/takedown/", asking | {"url": "b.example"}).text
