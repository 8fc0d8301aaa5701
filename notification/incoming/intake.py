"""Matching a message to its notice, and acting on it once."""

import re
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.models import Contact, Site
from collection.sites.contacts import at_address
from collection.timeline import note
from core.mail import spellings
from notification.contacts.recipients import contacts_behind
from notification.incoming.classification import Verdict, judge
from notification.incoming.limits import MAX_BYTES
from notification.incoming.parser import Mail
from notification.models import Incoming, Notice
from notification.outgoing import delivery_status

Kind, State = Incoming.Kind, Notice.State
BOUNCES_COME_WITHIN = timedelta(days=14)
_REFERENCE = re.compile(r"notice\.([0-9a-f]{40})@")
_LINK = re.compile(r"/answer/([0-9a-f]{40})")


def receive(mail: Mail, *, dry_run: bool = False) -> tuple[Verdict, bool]:
    """Act on a message unless it was read before. Return what it is, and whether it is new."""
    verdict = judge(mail)
    digest = mail.digest
    is_new = not Incoming.objects.filter(digest=digest).exists()
    if is_new and not dry_run:
        with transaction.atomic():
            notice = _notice_for(mail, verdict)
            item, is_new = Incoming.objects.get_or_create(digest=digest, defaults=_fields(mail, verdict, notice))
            if is_new and notice:
                _act(item, verdict, notice, is_read=mail.is_whole)
            elif is_new:
                _file_by_contact(item, verdict)
    return verdict, is_new


def _notice_for(mail: Mail, verdict: Verdict) -> Notice | None:
    """Find the notice by our Message-ID or link, wherever it is quoted, or else by the address."""
    sent = Notice.objects.exclude(text="").select_related("collection", "round")
    nearest_first = " ".join([mail.header("in-reply-to"), *reversed(mail.header("references").split())])
    for field, pattern, text in (
        ("reference", _REFERENCE, f"{nearest_first} {mail.everything}"),
        ("token", _LINK, mail.everything),
    ):
        quoted = list(dict.fromkeys(pattern.findall(text)))[:20]
        if found := sent.in_bulk(quoted, field_name=field):
            return next(found[each] for each in quoted if each in found)
    latest = sent.filter(state__in=[State.SENDING, State.SENT, State.UNKNOWN]).order_by("-pk")
    if verdict.kind in (Kind.BOUNCE, Kind.DELAY):
        recent = latest.filter(claimed_at__gt=timezone.now() - BOUNCES_COME_WITHIN)
        addresses = {each for recipient in verdict.recipients for each in spellings(recipient)}
        return None if _private_links().search(mail.everything) else recent.filter(address__in=addresses).first()
    return latest.filter(address__in=spellings(mail.sender[1])).first() if mail.sender[1] else None


def _file_by_contact(item: Incoming, verdict: Verdict) -> None:
    """File mail from or about one collection's contact under it, so that other curators do not see it."""
    address = verdict.recipients[0] if verdict.recipients else item.sender
    theirs = Contact.objects.filter(at_address(address), kind=Contact.Kind.EMAIL).values("producer")
    found = Site.objects.filter(producer__in=theirs, merged_into=None)
    # A listing, and what a move leaves behind, repeat the contacts of the collection that deals with the owner.
    homes = found.filter(listing_of=None).exclude(state=Site.State.REJECTED)
    sites = dict(homes.values_list("pk", "collection") or found.values_list("pk", "collection"))
    collections = set(sites.values())
    if len(collections) == 1:
        item.collection_id = collections.pop()
        item.save(update_fields=["collection"])
        item.sites.add(*sites)
        note(list(sites), None, "reply", _("A message arrived and is waiting in the inbox"))


def _fields(mail: Mail, verdict: Verdict, notice: Notice | None) -> dict[str, object]:
    name, address = mail.sender
    if notice and notice.address in spellings(address):
        address = notice.address
    unread = _(
        "This message cannot be shown: it is too large or too deeply nested, or its headers are too long or malformed. "
        "An administrator can download the original."
    )
    text = mail.text if mail.is_whole else unread
    return {
        "kind": verdict.kind,
        "collection": notice and notice.collection,
        "notice": notice,
        "sender": address[:500],
        "sender_name": name[:200],
        "subject": mail.subject[:500],
        "text": _private_links().sub(_("[a private link]"), text),
        "attachments": mail.attachments,
        "original": mail.raw[:MAX_BYTES],
        "has_private_links": not mail.is_whole or bool(_private_links().search(mail.everything)),
    }


def _private_links() -> re.Pattern[str]:
    """Return a pattern for invitations and password links, which must not reach curators in a bounce."""
    public = "answer/|records/|collections/|staff/collections/|staff/sites/|search/|for-site-owners/|takedown/"
    return re.compile(rf"{re.escape(settings.APP_URL)}/(?!{public})[\w-]+/[^\s<>\"]+")


def _act(item: Incoming, verdict: Verdict, notice: Notice, *, is_read: bool) -> None:
    site_ids = delivery_status.site_ids_of([notice])
    this = Notice.objects.filter(pk=notice.pk)
    item.sites.add(*site_ids)
    unchanged = _("Nothing was changed.")
    if verdict.kind == Kind.BOUNCE and not verdict.is_about_recipient:
        is_refused = delivery_status.refuse(notice, verdict.reason or item.subject)
        item.outcome = _("The message was refused. The contact is still usable.") if is_refused else unchanged
    elif verdict.kind == Kind.BOUNCE:
        is_marked = delivery_status.bounce(notice, verdict.reason or item.subject)
        item.outcome = _("The contact was marked as not working.") if is_marked else unchanged
    elif is_read:  # an unread message may be a bounce
        delivery_status.confirm(this, None)
    if verdict.kind == Kind.DELAY:
        this.filter(state=State.SENT).update(delayed_at=timezone.now(), detail=verdict.reason[:500])
    if verdict.kind == Kind.OTHER:
        if item.sender == notice.address:
            contacts_behind(notice).update(works=True, trouble="")
        note(site_ids, None, "reply", _("A reply arrived and is waiting in the inbox"))
    else:
        item.state = Incoming.State.DONE
        item.closed_at = timezone.now()
        item.save(update_fields=["state", "closed_at", "outcome"])
