"""Mail that is too costly to parse still reaches a person."""

from email.message import EmailMessage

import pytest

from notification.incoming.intake import receive
from notification.incoming.parser import Mail
from notification.models import Incoming, Notice
from tests.notification.steps import notify, owned_site, reply
from tests.support.small_files import OPEN_QUOTE, READ_MAIL, SENDER, UNREAD_MAIL


@pytest.mark.parametrize("form", UNREAD_MAIL)
def test_mail_past_a_limit_waits_in_the_inbox_with_its_original(db, form):
    raw = UNREAD_MAIL[form]()
    mail = Mail(raw)
    receive(mail)
    item = Incoming.objects.get()
    assert mail.is_mail and "cannot be shown" in item.text
    assert (item.state, item.sender, item.subject) == ("pending", "pat@a.example", "Re: notice")
    assert bytes(item.original) == raw


@pytest.mark.parametrize("form", READ_MAIL)
def test_awkward_mail_within_the_limits_is_read(db, form):
    receive(Mail(READ_MAIL[form]()))
    assert "cannot be shown" not in Incoming.objects.get().text


def test_an_unread_answer_is_filed_under_its_notice_and_decides_nothing(opt_out, post):
    site = owned_site(opt_out, "a.example", "a@a.example")
    notify(opt_out)
    Notice.objects.update(state="unknown")
    headers = f"Auto-Submitted: auto-replied\nContent-Type: text/plain{OPEN_QUOTE.decode()}\n"
    reply(post.delivered[0], "We refuse.", headers, sender="lawyer@firm.example")
    item = Incoming.objects.get()
    assert (item.kind, item.state, item.notice.state) == ("other", "pending", "unknown")
    assert list(item.sites.all()) == [site]


def test_unread_messages_that_differ_only_in_their_text_are_both_kept(db):
    for text in (b"Yes.", b"No.", b"No."):
        receive(Mail(SENDER + b"Content-Type: text/plain" + OPEN_QUOTE + b"\n\n" + text))
    assert Incoming.objects.count() == 2


def test_a_large_real_message_is_read():
    message = EmailMessage()
    message["From"] = "pat@a.example"
    message["To"] = ", ".join(f"member{number}@a.example" for number in range(300))
    message.set_content("We agree.")
    message.add_attachment(bytes(5_000_000), "application", "pdf", filename="許" * 200 + ".pdf")
    mail = Mail(message.as_bytes())
    assert (mail.text, mail.attachments) == ("We agree.", ["許" * 200])
