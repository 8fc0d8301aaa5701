"""Reading mail from files and from a real IMAP server."""

import csv
import io
import json

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from access.policy.permissions import permission_of
from access.policy.rules import today
from notification import tasks
from notification.incoming.classification import judge
from notification.incoming.intake import receive
from notification.incoming.parser import Mail
from notification.models import Incoming, MailLink, Notice
from tests.notification.servers import delivery_report
from tests.notification.steps import bounce, noticed_on, notify, owned_site, reply
from tests.support.make import body
from tests.support.needs import shared

INBOX = "/staff/collections/vote/notices/inbox/"
REPORT = delivery_report(b"Subject: Hello\n\nHello", "a@a.example")


def read_mail(*arguments):
    call_command("read_mail", *map(str, arguments), stdout=(out := io.StringIO()))
    return out.getvalue()


@pytest.mark.both_databases
def test_real_messages_get_their_kinds_and_recipients_and_a_second_reading_changes_nothing(db):
    folder = shared("samples/bounces")
    expected = {row["file"]: row for row in csv.DictReader((folder / "expected.tsv").open(), delimiter="\t")}
    files = [folder / name for name in expected]
    lines = [json.loads(line) for line in read_mail(*files, "--dry-run", "--json").splitlines()]
    assert len(lines) == len(expected) == 41 and not Incoming.objects.exists()
    for line, row in zip(lines, expected.values(), strict=True):
        assert line["kind"] in row["kind"].split("|"), line
        assert set(line["recipients"]) == set(filter(None, row["recipients"].split(","))), line
    read_mail(*files)
    assert "41 had been read before" in read_mail(*files)
    assert Incoming.objects.filter(state="pending", collection=None).count() == 41


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (
            "other",
            "From: postmaster@a.example\nSubject: Re: your notice\n\nwebmaster@a.example: user unknown. Use mine.",
        ),
        ("other", "From: pat@a.example\nSubject: Undeliverable: my last mail?\n\n550 5.1.1 <x@y.example> user unknown"),
        ("other", "From: pat@a.example\nSubject: Re: notice\nAuto-Submitted: no\n\nI was out of the office. No."),
        ("other", "From: pat@a.example\nSubject: Fwd\nContent-Type: message/rfc822\n\n" + REPORT.decode()),
        ("other", "From: Mail Administrator <it@a.example>\nSubject: Re: notice\n\nSorry for the delay. We refuse."),
        ("other", "From: help@a.example\nSubject: [Desk] Re: notice\nAuto-Submitted: auto-generated\n\nWe refuse."),
        ("auto-reply", "From: postmaster@a.example\nReturn-Path: <>\nSubject: Out of Office: Undeliverable\n\nAway."),
        ("auto-reply", "From: pat@a.example\nSubject: =?utf-8?q?R=C3=A9ponse_automatique?=: avis\n\nAbsente."),
        (
            "delay",
            "From: MAILER-DAEMON@a.example\nSubject: Warning: message delayed\n\n<x@a.example> is not yet delivered",
        ),
        ("bounce", REPORT.decode().replace("message/delivery-status", "message/global-delivery-status")),
    ],
)
def test_only_a_mail_servers_failure_is_a_bounce(kind, message):
    assert judge(Mail(message.encode())).kind == kind


@given(
    st.integers(0, len(REPORT)),
    st.integers(0, 60),
    st.binary(max_size=12) | st.sampled_from([b"\0", b"=?x?b?!?=", b"(" * 900]),
)
def test_damaged_mail_is_still_read(start, length, junk):
    mail = Mail(REPORT[:start] + junk + REPORT[start + length :])
    assert judge(mail).kind in Incoming.Kind.values and len(mail.digest) == 64
    assert b"\0" not in "".join([mail.text, mail.subject, *mail.sender, *mail.attachments]).encode()


def test_endless_nesting_is_kept_unread(db, tmp_path):
    (tmp_path / "a.eml").write_bytes(b"From: a@a.example\n" + b"Content-Type: message/rfc822\n\n" * 990)
    assert "too large or complex to read" in read_mail(tmp_path)
    assert "too deeply nested" in Incoming.objects.get().text


def test_files_that_are_no_mail_get_a_clear_error_and_the_rest_are_read(db, tmp_path):
    (tmp_path / "notes.txt").write_text("Just some notes")
    (tmp_path / "box").write_text(
        "".join(f"From x Mon Jan  1 00:00:00 2024\nFrom: {n}@a.example\n\nHi\n\n" for n in "ab")
    )
    for arguments, words in (([], "set IMAP_URL"), ([tmp_path / "gone"], "no file"), ([tmp_path], "not an e-mail")):
        with pytest.raises(CommandError, match=words):
            read_mail(*arguments)
    assert Incoming.objects.count() == 2


def test_delays_and_auto_replies_change_nothing_and_a_reply_waits_for_a_person(opt_out, post, cast):
    site, other = owned_site(opt_out, "a.example", "a@a.example"), owned_site(opt_out, "b.example", "a@a.example")
    notify(opt_out)
    (message,) = post.delivered
    bounce(message, action="delayed", status="4.4.1")
    reply(message, "Away.", "Auto-Submitted: auto-replied\n")
    html = "<p>I <b>refuse</b> &lt;img src=x&gt;</p><script>alert(1)</script><img src='http://t.example/p'>"
    reply(message, html, "Content-Type: text/html\n", sender="lawyer@firm.example")
    assert noticed_on(site) == today() and permission_of(site).answer == ""
    assert list(Incoming.objects.order_by("pk").values_list("kind", "state")) == [
        *(("delay", "done"), ("auto-reply", "done"), ("other", "pending"))
    ]
    curator, page = cast.client("curator"), f"{INBOX}{Incoming.objects.last().pk}/"
    shown = curator.get(page).text
    assert "I refuse &lt;img src=x&gt;" in shown and "t.example" not in shown and "alert(1)" not in shown
    assert "comes from another address" in shown and "1 message from an owner" in curator.get("/staff/").text
    assert b"<script>" in body(curator.get(page, {"download": ""}))
    curator.post(page, {"action": "decide", "answer": "refused", "sites": [site.pk]})
    assert (permission_of(site).answer, permission_of(other).answer) == ("refused", "")
    assert Incoming.objects.last().state == "pending" and "answer: <strong>Refused" in curator.get(page).text
    curator.post(page, {"action": "decide", "answer": "granted", "sites": [other.pk]})
    assert Incoming.objects.last().state == "done"


def test_mail_that_quotes_nothing_is_matched_by_its_address_or_filed_by_staff(opt_out, post, cast):
    site = owned_site(opt_out, "a.example", "a@a.example")
    notify(opt_out)
    receive(Mail(REPORT))
    assert Notice.objects.earliest("pk").state == "bounced"
    receive(Mail(b"From: pat@a.example\nSubject: Our site\n\nReading room only, please."))
    item, curator = Incoming.objects.get(state="pending"), cast.client("administrator")
    assert "matches no site" in curator.get("/staff/").text and "Not matched" in curator.get(INBOX).text
    assert "File under a.example" in curator.get(f"{INBOX}{item.pk}/").text
    curator.post(f"{INBOX}{item.pk}/", {"action": "file", "site": site.pk})
    curator.post(f"{INBOX}{item.pk}/", {"action": "decide", "answer": "reading-room"})
    assert permission_of(site).answer == "reading-room"
    assert cast.api("outsider").get("/api/v1/inbox/").json()["count"] == 0
    unwritten = owned_site(opt_out, "b.example", "Bo@b.example")
    receive(Mail(b"From: bo@b.example\nSubject: Our site\n\nPlease leave it out."))
    assert unwritten.incoming.get(state="pending").collection == opt_out


def test_a_bounced_invitation_does_not_give_curators_its_link(collection, cast, settings):
    invitation = f"Subject: Join\n\n{settings.APP_URL}/staff/invitation/s3cret/"
    receive(Mail(f"From: MAILER-DAEMON@a.example\nSubject: failure notice\n\n{invitation}".encode()))
    Incoming.objects.update(collection=collection)
    curator, page = cast.client("curator"), f"{INBOX}{Incoming.objects.get().pk}/"
    assert "s3cret" not in curator.get(page).text and curator.get(page, {"download": ""}).status_code == 403


def test_the_mailbox_is_read_once_and_its_troubles_are_told(db, imap, settings, tmp_path):
    assert read_mail() == "Read 0 messages.\n"
    imap.deliver(REPORT)
    assert json.loads(read_mail("--dry-run", "--json"))["recipients"] == ["a@a.example"]
    tasks.read_mailbox()
    assert read_mail() == "Read 0 messages.\n"
    (tmp_path / "saved.eml").write_bytes(b"Received: by another route\n" + REPORT)
    assert "1 had been read before" in read_mail(tmp_path / "saved.eml")
    settings.IMAP_URL = imap.url.replace("INBOX", "Nowhere")
    with pytest.raises(CommandError, match="cannot be read"):
        read_mail()
    assert "Nowhere" in MailLink.objects.get().trouble and Incoming.objects.count() == 1
