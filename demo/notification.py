"""The demo's correspondence and owners' answers. No mail leaves: its past is written straight into the record."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from access.models import Answer, ProblemReport
from access.policy import permissions
from access.policy.rules import today
from access.problem_reports import report_problem
from collection.models import Collection, Contact, Site
from collection.sites.contacts import save_contact
from notification.contacts import discovery
from notification.incoming import inbox
from notification.incoming.intake import receive
from notification.incoming.parser import Mail
from notification.models import LetterKind, Notice
from notification.outgoing import delivery_status, rounds
from notification.outgoing.letters import Writer
from notification.outgoing.reminders import change_settings
from notification.responses import answers

_CONTACTS = {
    "Ipsum, Lorem": ["lorem@ipsum.example"],
    "Mockup, Minerva": ["old-office@mockup.example", "minerva@mockup.example"],
    "Dummy, Dexter": ["dexter@dummy.example"],
}
_BOUNCE = """From: Mail Delivery System <mailer-daemon@mockup.example>
Subject: Undelivered Mail Returned to Sender
X-Failed-Recipients: old-office@mockup.example

550 5.1.1 <old-office@mockup.example>: this fictional mailbox does not exist
"""
_REPLY = """From: Dexter Dummy <dexter@dummy.example>
Subject: Re: our site in your archive

Dear archivists,

You are welcome to keep the site, and anyone may read it. Please spell my name right.

Dexter Dummy (who is fictional)
"""


@transaction.atomic
def add_notification(collection: Collection) -> None:
    sites = {str(site): site for site in collection.sites.filter(state=Site.State.APPROVED)}
    change_settings(collection, None, reminders=0)
    discovery.search(list(sites.values()))
    for name, addresses in _CONTACTS.items():
        for address in addresses:
            save_contact(Contact(producer=sites[name].producer, address=address, source="The list of candidates"), None)
    ids = [sites[name].pk for name in _CONTACTS]
    permissions.record_notice(ids, None, None)
    chosen = collection.sites.filter(pk__in=ids)
    rounds.release(rounds.draft_round(collection, chosen, LetterKind.NOTICE, None, name="Candidates"), None)
    _record_as_sent(collection, days_ago=45)
    receive(Mail(_BOUNCE.encode()))
    long_ago = timezone.now() - timedelta(45)
    collection.rounds.update(created_at=long_ago, released_at=long_ago)
    collection.incoming.update(received_at=long_ago, closed_at=long_ago)
    collection.notices.exclude(failed_at=None).update(failed_at=long_ago)
    _record_as_sent(collection, days_ago=44)
    receive(Mail(_REPLY.encode()))
    notice = collection.notices.get(address="lorem@ipsum.example")
    site_ids = [sites["Ipsum, Lorem"].pk]
    granted = answers.OwnerAnswer(site_ids, "granted")
    answers.answer_as_owner(notice, site_ids, [granted], comment="Glad to be kept for posterity.")
    call = {"channel": "phone", "address": "555 0100", "remark": "The secretary will ask the committee."}
    answers.log_contact(sites["Teapot Party"], None, on=today() - timedelta(45), **call)
    reason = "The About page names me, and I would rather it did not. (This request is fictional.)"
    page = sites["Friends of Imaginary Rivers"].url + "about.html"
    inbox.request_takedown(None, url=page, name="Nora Nobody", email="nora@nobody.example", reason=reason)
    silent = collection.sites.filter(pk=sites["Mockup, Minerva"].pk)
    rounds.draft_round(collection, silent, LetterKind.REMINDER, None, name="A reminder to silent candidates")


def _record_as_sent(collection: Collection, days_ago: int) -> None:
    writer = Writer(collection)
    for notice in collection.notices.filter(state=Notice.State.QUEUED):
        notice.subject, notice.text = writer.write(notice, list(notice.attempts.all()))
        notice.state = Notice.State.SENT
        notice.is_to_be_settled = True
        notice.claimed_at = timezone.now()
        notice.sent_at = notice.claimed_at - timedelta(days_ago)
        notice.save()
    delivery_status.settle()


_ANSWERS = {
    "Placeholder, Penny": (Answer.GRANTED, "Her campaign's letter"),
    "Specimen, Spencer": (Answer.REFUSED, "A call from the candidate"),
    "The Daily Fiction": (Answer.READING_ROOM, "The publisher's licence"),
}


def settle_access(collection: Collection) -> None:
    """Set opt-out, with the days of notice long over. One site is refused, and one is for the reading room."""
    permissions.set_policy(collection, None, Collection.Policy.OPT_OUT)
    permissions.record_notice(collection.sites.values_list("pk", flat=True), today() - timedelta(45), None)
    for name, (answer, source) in _ANSWERS.items():
        site_ids = collection.sites.filter(producer__name=name).values_list("pk", flat=True)
        permissions.record_answer(site_ids, answer, None, source=source, on=today() - timedelta(40))
    sam = collection.sites.filter(producer__name="Sample, Sam")[0]
    if capture := sam.captures.exclude(entry_url="").first():
        text = "I remember a photograph of the Example Bridge on this page."
        report_problem(capture, capture.entry_url, None, kind=ProblemReport.Kind.MISSING, text=text)
