"""What an owner has asked for stays until they, or staff on purpose, change it."""

from datetime import timedelta
from ipaddress import ip_network

import pytest

from access.models import Level, Takedown
from access.policy.permissions import permission_of, record_notice, set_embargo, set_override
from access.policy.rules import today
from access.policy.withholding import set_withheld
from catalog.records.publication import publish_collection
from collection.sites.merge import merge_sites
from notification.models import Incoming
from notification.responses import blankets
from tests.access.scene import IN_THE_ROOM, days_ago, replay_client
from tests.notification.steps import link_in, notify, owned_site, reply
from tests.support.forms import as_shown, confirm, question_of
from tests.support.stored import stored_capture

LATE = today() + timedelta(50)
INBOX = "/staff/collections/vote/notices/inbox/"


def captured(collection, host):
    site = owned_site(collection, host, "a@a.example")
    stored_capture(site, {site.url: "Front", site.url + "news": "News"})
    publish_collection(collection, None)
    site.refresh_from_db()
    return site


def is_open(url, address="198.51.100.1"):
    return replay_client(address).get(f"/web/2002id_/{url}").status_code == 200


def send(client, link, changes, page=None):
    return client.post(link, as_shown(page or client.get(link), "comment") | changes)


@pytest.fixture
def site(opt_out):
    return captured(opt_out, "a.example")


@pytest.fixture
def link(site, post):
    notify(site.collection)
    return link_in(post.delivered[0])


@pytest.fixture
def curator(cast):
    return cast.client("curator")


def test_an_embargo_stays_until_its_owner_ends_it(site, link, reader):
    send(reader, link, {"answer": "granted", "embargo_until": LATE})
    for changes in ({"contact_email": "new@a.example", "embargo_until": ""}, {"answer": "refused"}):
        assert send(reader, link, changes).status_code == 302 and not is_open(site.url)
    send(reader, link, {"answer": "granted"})
    assert not is_open(site.url) and "Your embargo" in reader.get(link).text
    assert "not both" in send(reader, link, {"lift_embargo": "on", "embargo_until": LATE}).text
    send(reader, link, {"lift_embargo": "on"})
    assert is_open(site.url)


def test_staff_who_leave_the_day_empty_lift_nothing(site, link, reader, cast, curator):
    send(reader, link, {"answer": "granted", "embargo_until": LATE})
    page = f"/staff/sites/{site.pk}/notices/"
    licence = {"action": "permission", "answer": "granted", "basis": "licence"}
    assert curator.post(page, licence).status_code == 302
    api = cast.api("curator")
    given = api.post(f"/api/v1/sites/{site.pk}/answers/", {"answer": "granted", "basis": "call"}, "application/json")
    assert given.json()["embargo_until"] == LATE.isoformat()
    curator.post(f"/staff/sites/{site.pk}/access/", {"part": "embargo"})
    shown = api.patch(f"/api/v1/permissions/{site.pk}/", {"embargo_until": None}, "application/json").json()
    assert shown["embargo_until"] == shown["owner_embargo_until"] == LATE.isoformat()
    asked = curator.post(page, licence | {"lift_embargo": "on"})
    assert "Opens to the public" in question_of(asked) and not is_open(site.url)
    assert confirm(asked) and is_open(site.url)


def test_an_owners_embargo_closes_the_reading_room_whatever_staff_have_set(site, link, reader, settings):
    settings.READING_ROOM = [ip_network("192.0.2.0/24")]
    set_embargo([site.pk], None, until=LATE + timedelta(9), spares_reading_room=True)
    send(reader, link, {"answer": "granted"})
    assert is_open(site.url, IN_THE_ROOM)
    send(reader, link, {"embargo_until": LATE})
    assert not is_open(site.url, IN_THE_ROOM)


def test_an_owners_embargo_survives_a_merge_and_can_then_be_lifted(site, link, reader):
    send(reader, link, {"answer": "granted", "embargo_until": LATE})
    kept = captured(site.collection, "b.example")
    merge_sites(site, kept, None)
    assert not is_open(site.url) and not is_open(kept.url)
    send(reader, link, {"lift_embargo": "on"})
    assert is_open(site.url) and is_open(kept.url)


def test_each_site_is_shown_with_its_own_answer_and_keeps_it(site, post, reader):
    second = captured(site.collection, "b.example")
    notify(site.collection)
    link = link_in(post.delivered[0])
    other_tab = reader.get(link)
    send(reader, link, {f"site{second.pk}-answer": "refused"})
    shown = as_shown(reader.get(link), "comment")
    assert shown[f"site{second.pk}-answer"] == ["refused"] and f"site{site.pk}-answer" not in shown
    send(reader, link, {f"site{site.pk}-answer": "granted"}, other_tab)
    assert is_open(site.url) and not is_open(second.url) and second.decisions.count() == 1
    asked = send(reader, link, {"all-answer": "granted"})
    assert "b.example" in question_of(asked) and not is_open(second.url)
    assert confirm(asked) and is_open(second.url)


def test_an_owner_can_make_a_blankets_answer_their_own(site, link, reader):
    blankets.add_blanket(site.collection, None, domain="a.example", answer="refused", source="A letter")
    send(reader, link, {"answer": "refused"})
    blankets.withdraw(site.collection.blankets.all(), None)
    assert permission_of(site).answer == "refused"


@pytest.mark.both_databases
@pytest.mark.parametrize("ending", ["answer", "close"])
def test_under_opt_out_a_site_waits_for_the_decision_on_a_reply(site, link, post, curator, ending):
    reply(post.delivered[0], "Please do not show it.")
    record_notice([site.pk], days_ago(31), None)
    assert not is_open(site.url) and "reply waits in the inbox" in curator.get(site.get_absolute_url()).text
    sent = {"action": "decide", "answer": "granted"} if ending == "answer" else {"action": "close"}
    asked = curator.post(f"{INBOX}{Incoming.objects.get().pk}/", sent)
    assert "a.example" in question_of(asked) and not is_open(site.url)
    assert confirm(asked) and is_open(site.url)


def test_a_site_waits_for_the_last_of_its_replies_but_not_for_an_auto_reply(site, link, post, reader, cast):
    reply(post.delivered[0], "I am away.", "Auto-Submitted: auto-replied\n")
    reply(post.delivered[0], "Who are you?")
    send(reader, link, {"comment": "I must ask the committee."})
    record_notice([site.pk], days_ago(31), None)
    for item in Incoming.objects.filter(state="pending"):
        assert not is_open(site.url)
        cast.api("curator").post(f"/api/v1/inbox/{item.pk}/close/")
    assert is_open(site.url)
    reply(post.delivered[0], "It looks splendid.")
    assert is_open(site.url)


def test_a_change_by_staff_is_not_credited_to_the_owners_page(site, link, reader, curator):
    send(reader, link, {"answer": "refused", "comment": "Ring me."})
    page = f"/staff/sites/{site.pk}/access/"
    asked = curator.post(page, as_shown(curator.get(page), "answer") | {"part": "answer", "answer": "granted"})
    assert "from “Refused” to “Public access granted”" in question_of(asked)
    confirm(asked)
    assert (permission_of(site).answer, permission_of(site).source) == ("granted", "")
    confirm(curator.post(f"{INBOX}{Incoming.objects.get().pk}/", {"action": "decide", "answer": "reading-room"}))
    assert permission_of(site).source == "Staff, on reading a message"


def test_under_an_override_the_owner_is_not_told_that_a_refusal_takes_effect(site, link, reader):
    set_override([site.pk], Level.PUBLIC, "A private reason", None)
    for _click in range(2):
        text = reader.post(link, {"answer": "refused"}, follow=True).text
    assert "takes effect at once" not in text and "until our staff have considered" in text
    assert "private reason" not in text and Incoming.objects.count() == 1


def test_the_owner_is_told_of_a_withheld_capture(site, link, reader):
    set_withheld(site.captures.get(), True, "Defaced", None)
    text = reader.get(link).text
    assert "Not yet" not in text and "Once, on 5 November 2002" in text and "Not open to the public" in text


def test_a_request_from_a_record_is_for_the_whole_site(opt_out, reader, curator):
    site = owned_site(opt_out, "a.example/home/index.html")
    stored_capture(site, {site.url: "Front", "https://a.example/news": "News"})
    publish_collection(opt_out, None)
    record_notice([site.pk], days_ago(31), None)
    address = f"/takedown/?address={site.url}"
    asking = {"name": "Nora", "email": "nora@n.example", "reason": "It is mine."}
    reader.post(address, as_shown(reader.get(address), "reason") | asking)
    page = f"{INBOX}{Incoming.objects.get().pk}/"
    asked = curator.post(page, as_shown(curator.get(page), "extent") | {"action": "take-down"})
    assert "Closes to everyone but staff" in question_of(asked) and is_open("https://a.example/news")
    confirm(asked)
    assert not is_open("https://a.example/news") and Takedown.objects.get().extent == "site"
