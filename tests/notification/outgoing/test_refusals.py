"""A contact is blamed only on evidence about its address, and a round that is refused pauses."""

import io
from datetime import timedelta

import pytest
import time_machine
from django.core.management import call_command
from django.utils import timezone

from collection.models import Contact
from collection.sites.contacts import save_contact
from core.mail import send_to_each
from notification.contacts.discovery import contacts_in
from notification.incoming.classification import judge
from notification.incoming.intake import receive
from notification.incoming.parser import Mail
from notification.models import Incoming, Notice
from notification.outgoing import delivery_status, reminders, rounds
from notification.outgoing.letters import save_letter
from notification.outgoing.sender import send_due
from notification.responses import outcomes
from tests.notification.servers import delivery_report
from tests.notification.steps import bounce, noticed_on, notify, owned_site, reply
from tests.support.forms import as_shown, confirm, question_of
from tests.support.needs import shared

OURS = [
    "554 5.2.252 SendAsDenied; archive@library.example not allowed to send as other@library.example",
    "504 5.5.2 <box>: Helo command rejected: need fully-qualified hostname",
    "550 5.4.5 Daily user sending quota exceeded",
    "554 Message rejected: Email address is not verified. The following identities failed the check",
    "550 5.1.0 <archive@library.example>: Sender address rejected: User unknown in virtual mailbox table",
    "550 5.7.23 Recipient address rejected: Message rejected due to: SPF fail - not authorized",
    "550 5.7.20 No passing DKIM signature found",
    "550 5.7.26 Unauthenticated email is not accepted due to domain's DMARC policy",
    "554 Transaction failed",
]
THEIRS = [
    "550 5.1.1 <sender@spf.example>: Recipient address rejected: User unknown in relay recipient table",
    "550 5.7.1 No such user!",
    "550 5.4.1 Recipient address rejected: Access denied. AS(201806281)",
    "550 Requested action not taken: mailbox unavailable",
    "552 5.2.2 Mailbox full",
]


def later(**span):
    return time_machine.travel(timezone.now() + timedelta(**span))


def marks():
    return set(Contact.objects.values_list("works", flat=True))


def come_back(message, words):
    report = delivery_report(message, message.envelope_to, status="5.0.0")
    receive(Mail(report.replace(b"550 5.0.0 No such user here", words.encode())))


@pytest.mark.parametrize("when", ["recipient", "data", "bounce"])
def test_only_words_about_the_recipient_mark_a_contact(opt_out, post, when):
    reminders.change_settings(opt_out, None, use_webmaster=False)
    for number, words in enumerate(OURS + THEIRS):
        address = f"info@{number}.example"
        site = owned_site(opt_out, f"{number}.example", address)
        post.replies = {address: words} if when == "recipient" else {}
        post.on_data = lambda message, server, words=words: words if when == "data" else None
        rounds.release(rounds.draft_round(opt_out, opt_out.sites.filter(pk=site.pk), "notice", None), None)
        send_due()
        if when == "bounce":
            come_back(next(each for each in post.delivered if each.envelope_to == address), words)
        assert site.producer.contacts.get(address=address).works is (False if words in THEIRS else None), words
        assert noticed_on(site) is None
        delivery_status.cancel(Notice.objects.filter(state="queued"), None)


def test_real_bounces_are_blamed_on_the_right_side():
    verdicts = {path.stem: judge(Mail(path.read_bytes())) for path in shared("samples/bounces").glob("*.eml")}
    blameless = {name for name, each in verdicts.items() if each.kind == "bounce" and not each.is_about_recipient}
    assert blameless == {
        *("lhost-amazonses-01", "lhost-dragonfly-01", "lhost-exim-29", "rhost-microsoft-01", "rhost-mimecast-01"),
        *("lhost-amazonses-17", "lhost-postfix-08", "lhost-yandex-03"),  # connections that timed out
    }


@pytest.mark.both_databases
def test_a_round_pauses_after_three_like_refusals_says_why_and_resumes(opt_out, post, cast):
    sites = [owned_site(opt_out, f"{name}.example", f"info@{name}.example") for name in "abcdef"]
    for number, name in enumerate("abcdef"):
        post.replies[f"info@{name}.example"] = f"554 5.2.252 SendAsDenied for info@{name}.example [id=x{number}F]"
    made, client = notify(opt_out), cast.client("curator")
    with later(days=9):
        send_due()
    assert made.notices.exclude(detail="").count() == 3 and marks() == {None}
    assert "1 round of letters is paused" in client.get("/staff/").text
    assert "SendAsDenied" in client.get("/staff/collections/vote/notices/").text
    assert "SendAsDenied" in cast.api("curator").get(f"/api/v1/notice-rounds/{made.pk}/").json()["pause_reason"]
    post.replies = {}
    confirm(client.post(made.get_absolute_url(), {"action": "resume"}))
    send_due()
    assert len(post.delivered) == 6 and all(map(noticed_on, sites))


def test_bounces_for_dmarc_pause_the_round_and_are_no_failed_attempts(opt_out, post, cast):
    reminders.change_settings(opt_out, None, last_resort="notice")
    sites = [owned_site(opt_out, f"{name}.example", f"info@{name}.example") for name in "abc"]
    made = notify(opt_out)
    reminders.change_settings(opt_out, None, automatic=True)
    for message in post.delivered:
        come_back(message, OURS[-2])
    reminders.queue_automatic()
    send_due()
    assert len(post.delivered) == 3 and marks() == {None} and not any(map(noticed_on, sites))
    assert "3 messages were refused" in cast.client("curator").get("/staff/").text
    assert cast.api("curator").post(f"/api/v1/notice-rounds/{made.pk}/resume/").json()["state"] == "released"
    send_due()
    assert post.recipients[3:] == post.recipients[:3] and all(map(noticed_on, sites))
    for message in post.delivered[3:]:  # these few must not hold up the rest of a round for ever
        come_back(message, OURS[-2])
    made.refresh_from_db()
    assert made.state == "released"


def test_days_of_being_put_off_blame_nobody(opt_out, post):
    owned_site(opt_out, "a.example", "info@a.example")
    post.replies["info@a.example"] = "451 4.7.0 Sending quota exceeded"
    notify(opt_out)
    Notice.objects.update(deferrals=40, not_before=None)
    send_due()
    assert marks() == {None} and Notice.objects.get().state == "refused"


@pytest.mark.parametrize(
    ("url", "name"),
    [("https://archive.library.example", "archive.library.example"), ("http://localhost:8000", "library.example")],
)
def test_we_greet_with_a_real_host_name(opt_out, post, settings, url, name):
    settings.APP_URL, greetings = url, []
    post.on_data = lambda message, server: greetings.append(server.session.host_name)
    owned_site(opt_out, "a.example")
    notify(opt_out)
    send_to_each(["pat@library.example"], "Hello", "Hello")
    assert greetings == [name, name]


def test_a_sharp_s_stays_in_an_address_going_out_and_coming_back(opt_out, post, settings):
    settings.DEFAULT_FROM_EMAIL = "archiv@große.example"
    site, encoded = owned_site(opt_out, "a.example", "info@straße.example"), "info@xn--strae-oqa.example"
    notify(opt_out)
    send_to_each(["info@straße.example"], "Hello", "Hello")
    assert post.recipients == [each["To"] for each in post.delivered] == [encoded, encoded]
    assert all("archiv@xn--groe-xna.example" in each["From"] for each in post.delivered)
    receive(Mail(f"From: {encoded}\nSubject: Our site\n\nThank you.".encode()))
    assert Incoming.objects.get().notice and marks() == {True}
    receive(Mail(delivery_report(b"Subject: Hello\n\nHello", encoded)))
    assert Contact.objects.first().works is False and noticed_on(site) is None
    page = "<p>メールinfo@shop.straße.exampleまで</p>".encode()
    assert [each[1] for each in contacts_in("/", "text/html; charset=utf-8", page)] == ["info@shop.straße.example"]


@pytest.mark.both_databases
@pytest.mark.parametrize("is_automatic", [False, True])
def test_after_three_bounces_new_addresses_are_written_to(opt_out, post, is_automatic):
    site = owned_site(opt_out, "a.example", *(f"{number}@a.example" for number in "123"))
    post.replies = {f"{number}@a.example": THEIRS[0] for number in "1234"}
    notify(opt_out)
    for name in ("4", "good"):
        save_contact(Contact(producer=site.producer, address=f"{name}@a.example"), None)
    assert not outcomes.needing_contact(opt_out.sites.all())
    if is_automatic:
        reminders.change_settings(opt_out, None, automatic=True)
        reminders.queue_automatic()
        send_due()
    else:
        notify(opt_out)
    assert post.recipients == ["good@a.example"] and noticed_on(site)


def test_contacts_that_were_wrongly_marked_are_listed_and_cleared(opt_out, post):
    reminders.change_settings(opt_out, None, last_resort="notice")
    wrong, right, by_staff = (owned_site(opt_out, f"{name}.example", f"info@{name}.example") for name in "abc")
    notify(opt_out)
    delivery_status.bounce(Notice.objects.get(address="info@a.example"), OURS[0])
    bounce(post.delivered[1])
    delivery_status.bounce(Notice.objects.get(address="info@c.example"), "Staff marked it as undeliverable.")
    post.replies["webmaster@a.example"] = THEIRS[0]
    send_due()
    call_command("recheck_contacts", stdout=(out := io.StringIO()))
    assert "info@a.example" in out.getvalue() and "1 message" in out.getvalue() and noticed_on(wrong)
    call_command("recheck_contacts", "--clear", stdout=out)
    assert [site.producer.contacts.first().works for site in (wrong, right, by_staff)] == [None, False, False]
    assert noticed_on(wrong) is None  # the failed attempts had counted as notice
    notify(opt_out)
    assert post.recipients[-1] == "info@a.example"


def test_a_round_names_the_sites_left_out_and_sends_only_the_letter_that_it_showed(opt_out, post, cast):
    owned_site(opt_out, "a.example")
    social, client = owned_site(opt_out, "facebook.com/penny"), cast.client("curator")
    made = rounds.draft_round(opt_out, opt_out.sites.all(), "notice", None)
    page = client.get(made.get_absolute_url())
    assert "facebook.com/penny" in page.text
    shown = cast.api("curator").get(f"/api/v1/notice-rounds/{made.pk}/").json()
    assert shown["left_out_sites"] == {"no-address": [social.pk]}
    save_letter(opt_out, "notice", "Half done", "{sites} {link}")
    page = confirm(client.post(made.get_absolute_url(), as_shown(page, "letter") | {"action": "release"}), follow=True)
    assert "The letter was changed" in page.text and not Notice.objects.filter(state="queued")
    confirm(client.post(made.get_absolute_url(), as_shown(page, "letter") | {"action": "release"}))
    assert Notice.objects.get().state == "queued"


def test_saying_that_messages_arrived_asks_and_names_those_left_out(opt_out, post, cast):
    sites = [owned_site(opt_out, f"{name}.example") for name in "ab"]
    post.on_data = lambda message, server: server.transport.abort() if len(post.delivered) == 2 else None
    notify(opt_out)
    reply(post.delivered[0], "Thank you.")
    address = "/staff/collections/vote/notices/messages/"
    page = cast.client("curator").post(address, {"action": "arrived", "everything": "on"})
    assert "webmaster@b.example" in question_of(page) and noticed_on(sites[1]) is None
    assert "Left out, as this does not apply to them: webmaster@a.example" in confirm(page, follow=True).text
    assert noticed_on(sites[1])
