"""Who sees unmatched mail, what is asked first, and two people at one form."""

from access.policy.permissions import permission_of
from notification.incoming.intake import receive
from notification.incoming.parser import Mail
from notification.models import Incoming
from notification.outgoing import reminders
from notification.outgoing.letters import letter_of, save_letter
from notification.preferences import settings_of
from notification.responses import permission_sync
from tests.notification.steps import noticed_on, notify, owned_site, reply
from tests.support.forms import as_shown, confirm, question_of

NOTICES = "/staff/collections/vote/notices/"


def test_unmatched_mail_is_for_administrators_alone(opt_out, post, cast):
    owned_site(opt_out, "a.example")
    notify(opt_out)
    receive(Mail(b"From: pat@elsewhere.example\nSubject: A private matter\n\nHello."))
    pk = Incoming.objects.get().pk
    for name, sees in (("curator", False), ("administrator", True)):
        client = cast.client(name)
        assert ("A private matter" in client.get(f"{NOTICES}inbox/").text) == sees
        assert ("Read 1 message" in client.get(NOTICES).text) == sees
        assert ("matches no site" in client.get("/staff/").text) == sees
        assert client.get(f"{NOTICES}inbox/{pk}/").status_code == (200 if sees else 404)
        assert cast.api(name).get("/api/v1/inbox/").json()["count"] == sees
    cast.client("curator").post(f"{NOTICES}inbox/", {"everything": "on"})
    assert cast.api("curator").post(f"/api/v1/inbox/{pk}/close/").status_code == 404
    assert Incoming.objects.get().state == "pending"


def test_closing_owners_replies_in_bulk_asks_first(opt_out, post, cast):
    owned_site(opt_out, "a.example", "a@a.example")
    notify(opt_out)
    reply(post.delivered[0], "We refuse.")
    page = cast.client("curator").post(f"{NOTICES}inbox/", {"everything": "on"})
    assert "a@a.example" in question_of(page) and Incoming.objects.get().state == "pending"
    confirm(page)
    assert Incoming.objects.get().state == "done"


def test_a_decision_on_a_message_does_not_undo_a_colleagues(opt_out, post, cast):
    site = owned_site(opt_out, "a.example", "a@a.example")
    notify(opt_out)
    reply(post.delivered[0], "We refuse.")
    address = f"{NOTICES}inbox/{Incoming.objects.get().pk}/"
    cast.client("curator").post(address, {"action": "decide", "answer": "refused"})
    page = cast.client("acquisition").post(address, {"action": "decide", "answer": "granted"}, follow=True)
    assert "dealt with already" in page.text and permission_of(site).answer == "refused"


def test_two_people_edit_one_letter_and_going_back_to_the_standard_asks(collection, cast):
    client, address = cast.client("curator"), f"{NOTICES}letters/notice/"
    stale = as_shown(client.get(address), "subject")
    save_letter(collection, "notice", "A colleague's subject", letter_of(collection, "notice").text)
    client.post(address, stale | {"text": "Mine: {sites} {link}", "action": "save"})
    letter = letter_of(collection, "notice")
    assert (letter.subject, letter.text) == ("A colleague's subject", "Mine: {sites} {link}\n")
    page = client.post(address, {"action": "restore"})
    assert "cannot be brought back" in question_of(page) and collection.letters.exists()
    confirm(page)
    assert not collection.letters.exists()


def test_settings_keep_a_colleagues_change_and_ask_before_they_change_access(opt_out, cast):
    site, client = owned_site(opt_out, "a.example"), cast.client("curator")
    permission_sync.exhaust(opt_out, [site.pk], None, "Given up")
    stale = as_shown(client.get(f"{NOTICES}settings/"), "reminders")
    reminders.change_settings(opt_out, None, answer_days=30)
    page = client.post(f"{NOTICES}settings/", stale | {"last_resort": "notice"})
    assert "a.example" in question_of(page) and noticed_on(site) is None
    confirm(page)
    assert noticed_on(site) and settings_of(opt_out).answer_days == 30


def test_counting_a_site_as_unreachable_asks_where_that_changes_access(opt_out, cast):
    site = owned_site(opt_out, "a.example")
    reminders.change_settings(opt_out, None, last_resort="notice")
    page = cast.client("curator").post(f"{NOTICES}worklist/", {"action": "give-up", "id": site.pk})
    assert "a.example" in question_of(page) and noticed_on(site) is None
    confirm(page)
    assert noticed_on(site)
