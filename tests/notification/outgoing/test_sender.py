"""Rounds, attempts and reminders, through a real SMTP server."""

from datetime import timedelta

import pytest
import time_machine
from django.core.exceptions import ValidationError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from access.policy.permissions import permission_of, record_answer, record_notice, set_override
from access.policy.rules import today
from collection.models import Contact
from collection.sites.contacts import save_contact
from collection.sites.merge import merge_sites
from notification.contacts.recipients import webmaster_of
from notification.models import MailLink, Notice
from notification.outgoing import delivery_status, reminders, rounds
from notification.outgoing.letters import save_letter
from notification.outgoing.sender import send_due
from notification.responses import outcomes
from notification.responses.answers import log_contact
from tests.notification.steps import bounce, noticed_on, notify, outcome_of, owned_site, release, reply, timeline_of


def later(**span):
    return time_machine.travel(timezone.now() + timedelta(**span))


def test_nothing_goes_before_the_release_and_then_one_message_a_contact_with_candidates_first(opt_out, post):
    party = owned_site(
        opt_out, "aardvarks.example", "office@aardvarks.example", kind=opt_out.producer_types.last().slug
    )
    both = [
        owned_site(opt_out, f"{name}.example", agent)
        for name, agent in (("b", "Agent@x.example"), ("c", "agent@x.example"))
    ]
    guessed, social = owned_site(opt_out, "news.d.example"), owned_site(opt_out, "facebook.com/penny")
    with CaptureQueriesContext(connection) as queries:
        draft = rounds.draft_round(opt_out, opt_out.sites.all(), "notice", None)
    assert sum('"collections_site"' in query["sql"] for query in queries) == 2  # none for each site
    reminders.queue_automatic()
    send_due()
    assert not post.delivered and not guessed.producer.contacts.exists()
    assert draft.left_out == {"no-address": 1}

    rounds.release(draft, None)
    save_letter(opt_out, "notice", "Changed after the release", "{sites} {link}")
    send_due()
    assert post.recipients == ["agent@x.example", "webmaster@d.example", "office@aardvarks.example"]
    assert all(site.url in post.delivered[0].get_content() for site in both)
    assert post.delivered[0]["Subject"] == "Gleanery is archiving b.example and 1 more"
    assert [noticed_on(site) for site in (party, *both, guessed, social)] == [*[today()] * 4, None]
    assert [outcome_of(site) for site in (party, social)] == ["sent", "no-contact"]
    assert "sent by e-mail (attempt 1)" in timeline_of(party) and "@" not in timeline_of(guessed)
    with pytest.raises(ValidationError, match="released already"):
        rounds.release(draft, None)
    assert rounds.draft_round(opt_out, opt_out.sites.all(), "notice", None).left_out == {"had-it": 4, "no-address": 1}


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://www.news.example.co.uk/a", "webmaster@example.co.uk"),
        ("https://x.com/penny", ""),
        ("https://business.facebook.com/penny", ""),
        ("https://penny.wordpress.com/", ""),
        ("https://penny.github.io/", ""),
        ("https://penny.netlify.app/", ""),
        ("https://sites.google.com/view/penny", ""),
        ("http://127.0.0.1:8000/", ""),
    ],
)
def test_webmaster_is_guessed_only_on_a_sites_own_domain(url, address):
    assert webmaster_of(url) == address


def test_two_drafts_of_the_same_sites_write_once(opt_out, post):
    owned_site(opt_out, "a.example", "a@a.example")
    second = rounds.draft_round(opt_out, opt_out.sites.all(), "notice", None)
    release(opt_out)
    with pytest.raises(ValidationError, match="nobody to write to"):
        rounds.release(second, None)


@pytest.mark.both_databases
def test_each_bounce_takes_the_notice_back_and_moves_on_until_three_have_failed(opt_out, post):
    site = owned_site(opt_out, "a.example", *(f"{number}@a.example" for number in range(1, 5)))
    notify(opt_out)
    for _attempt in range(3):
        assert noticed_on(site) == today()
        bounce(post.delivered[-1])
        assert noticed_on(site) is None
        send_due()
    assert post.recipients == ["1@a.example", "2@a.example", "3@a.example"]
    assert [each.works for each in site.producer.contacts.all()] == [False, False, False, None]
    assert outcome_of(site) == "undeliverable" and site in outcomes.needing_contact(opt_out.sites.all())
    assert rounds.draft_round(opt_out, opt_out.sites.all(), "notice", None).left_out == {"exhausted": 1}
    log_contact(site, None, channel="post", address="1 Example Street", on=today() - timedelta(20))
    assert noticed_on(site) == today() - timedelta(20) and outcome_of(site) == "silent"


def test_a_bounce_leaves_a_notice_that_staff_recorded(opt_out, post):
    site = owned_site(opt_out, "a.example")
    release(opt_out)
    record_notice([site.pk], today() - timedelta(3), None)
    send_due()
    bounce(post.delivered[0])
    assert noticed_on(site) == today() - timedelta(3)


def test_a_bounce_after_a_merge_takes_back_the_kept_sites_notice(opt_out, post):
    merged = owned_site(opt_out, "a.example", "a@a.example")
    notify(opt_out)
    kept = owned_site(opt_out, "b.example")
    merge_sites(merged, kept, None)
    assert noticed_on(kept) == today()
    bounce(post.delivered[0])
    assert noticed_on(kept) is None


@pytest.mark.parametrize(
    ("choice", "noticed", "override"),
    [("wait", False, None), ("notice", True, None), ("reading-room", False, 1), ("close", False, 0)],
)
def test_the_collection_says_what_follows_failure_and_an_answer_ends_that(opt_out, post, choice, noticed, override):
    reminders.change_settings(opt_out, None, last_resort=choice)
    site, overridden = owned_site(opt_out, "a.example"), owned_site(opt_out, "b.example")
    set_override([overridden.pk], 2, "The board decided", None)
    post.replies = dict.fromkeys(["webmaster@a.example", "webmaster@b.example"], "550 5.1.1 No such user")
    notify(opt_out)
    assert (bool(noticed_on(site)), permission_of(site).override) == (noticed, override)
    assert outcome_of(site) == "undeliverable"
    record_answer([site.pk, overridden.pk], "refused", None)
    assert (noticed_on(site), permission_of(site).override, permission_of(overridden).override) == (None, None, 2)


def test_a_new_contact_ends_the_last_resort_once_it_is_written_to(opt_out, post):
    site = owned_site(opt_out, "a.example")
    post.replies["webmaster@a.example"] = "550 No such user"
    notify(opt_out)
    reminders.change_settings(opt_out, None, last_resort="close")
    assert permission_of(site).override == 0
    save_contact(Contact(producer=site.producer, address="new@a.example"), None)
    send_due()
    assert not post.delivered
    notify(opt_out)
    assert (noticed_on(site), permission_of(site).override) == (today(), None)
    assert "(attempt 2)" in timeline_of(site)


def test_the_outbox_folder_is_no_notice_until_the_message_is_really_sent(opt_out, post, settings, tmp_path, cast):
    site, smtp = owned_site(opt_out, "a.example"), settings.EMAIL_BACKEND
    settings.MAIL_IS_SENT, settings.EMAIL_FILE_PATH = False, tmp_path
    settings.EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    notify(opt_out)
    assert "webmaster@a.example" in next(tmp_path.iterdir()).read_text()
    assert noticed_on(site) is None and outcome_of(site) == "unsent"
    assert "nothing is sent" in cast.client("curator").get("/staff/collections/vote/notices/").text
    settings.EMAIL_BACKEND = smtp
    release(opt_out)
    delivery_status.send_again(Notice.objects.all(), None)
    send_due()
    assert post.recipients == ["webmaster@a.example"] and noticed_on(site) == today()


def test_an_outage_delays_mail_and_a_refusal_touches_only_its_own_message(opt_out, post, cast):
    sites = [owned_site(opt_out, f"{name}.example") for name in "abcd"]
    post.stop()
    notify(opt_out)
    assert set(Notice.objects.values_list("state", flat=True)) == {"queued"}
    assert "none is lost" in cast.client("curator").get("/staff/collections/vote/notices/").text
    post.start().replies = {
        "webmaster@a.example": "550 5.1.1 No such user",
        "webmaster@b.example": "451 4.7.1 Greylisted",
        "webmaster@c.example": "554 5.7.1 Relay access denied",
    }
    send_due()
    assert [outcome_of(site) for site in sites] == ["undeliverable", "unsent", "unsent", "sent"]
    assert MailLink.objects.get().trouble == ""
    post.replies = {}
    with later(minutes=2):
        send_due()
    assert sorted(post.recipients) == [f"webmaster@{name}.example" for name in "bcd"]


def test_a_line_that_dies_after_the_message_leaves_its_fate_unknown_until_a_reply(opt_out, post):
    first, second = owned_site(opt_out, "a.example"), owned_site(opt_out, "b.example")
    post.on_data = lambda message, server: server.transport.abort() if len(post.delivered) == 1 else None
    notify(opt_out)
    send_due()
    assert post.recipients == ["webmaster@a.example", "webmaster@b.example"]
    assert (noticed_on(first), noticed_on(second)) == (None, today())
    assert rounds.draft_round(opt_out, opt_out.sites.all(), "notice", None).left_out == {"on-its-way": 1, "had-it": 1}
    reply(post.delivered[0], "Thank you.")
    assert noticed_on(first) == today()


def test_sending_keeps_to_the_rate_and_to_what_changed_meanwhile(opt_out, post, settings):
    settings.MAIL_PER_MINUTE = 2
    sites = [owned_site(opt_out, f"{name}.example", f"{name}@x.example") for name in "abcdefg"]
    made = notify(opt_out)
    send_due()
    assert post.recipients == ["a@x.example", "b@x.example"]
    record_answer([sites[2].pk], "granted", None)
    corrected = sites[3].producer.contacts.get()
    corrected.address = "right@x.example"
    save_contact(corrected, None)
    with later(seconds=61):
        send_due()
    assert post.recipients[2:] == ["e@x.example", "f@x.example"]
    assert set(made.notices.filter(state="queued").values_list("address", flat=True)) == {
        "g@x.example",
        "right@x.example",
    }
    assert rounds.stop(made, None) == 2
    with later(minutes=5):
        bounce(post.delivered[0])
        send_due()
    assert len(post.delivered) == 4


def test_line_breaks_in_names_add_no_headers(opt_out, post):
    site = owned_site(opt_out, "a.example")
    evil = "Zoë\r\nBcc: spy@evil.example\n\n{link}"
    Contact.objects.create(producer=site.producer, address="a@a.example", name=evil)
    type(site.producer).objects.update(name=evil)
    save_letter(opt_out, "notice", "For {name} of {producer}", "Dear {name}, {sites} {link}")
    notify(opt_out)
    (message,) = post.delivered
    assert message["Bcc"] is None and "For Zoë Bcc: spy@evil.example {link} of" in message["Subject"]
    assert message.get_content().count("/answer/") == 1


@pytest.mark.both_databases
def test_automatic_notice_writes_once_and_the_silent_are_reminded(collection, post):
    sites = [owned_site(collection, f"{name}.example") for name in "abc"]
    social = owned_site(collection, "x.com/penny")
    collection.policy = "opt-in"
    collection.save()
    reminders.change_settings(collection, None, automatic=True, answer_days=10)

    def sweep():
        reminders.queue_automatic()
        reminders.queue_reminders()
        send_due()
        return len(post.delivered)

    assert (sweep(), sweep()) == (3, 3) and post.delivered[0]["Subject"].startswith("May Gleanery show")
    record_answer([sites[0].pk], "granted", None)
    reply(post.delivered[1], "We will think about it.")
    with later(days=9):
        assert sweep() == 3
    with later(days=11):
        assert (sweep(), sweep()) == (4, 4) and outcome_of(sites[2]) == "silent"
    assert post.recipients[-1] == "webmaster@c.example" and post.delivered[-1]["Subject"].startswith("Reminder")
    assert noticed_on(sites[2]) == today()
    Contact.objects.create(producer=social.producer, address="penny@found.example")
    with later(days=40):
        assert sweep() == 5 and post.recipients[-1] == "penny@found.example"
