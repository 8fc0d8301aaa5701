"""Finding the contacts that were marked as not working with no evidence against them, and clearing them."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils.encoding import punycode
from django.utils.translation import gettext as _

from collection.models import Collection, Contact
from collection.timeline import Actor, note
from core.mail import ascii_address
from notification.contacts.recipients import contacts_behind
from notification.models import Incoming, Notice, Progress
from notification.outgoing import delivery_status
from notification.outgoing.refusal_causes import is_about_recipient
from notification.responses import permission_sync


def wrongly_bounced(collections: QuerySet[Collection]) -> list[Notice]:
    """Return the messages that count against their address, though no mail server and no person found fault with it."""
    bounced = Notice.objects.filter(collection__in=collections, state=Notice.State.BOUNCED, is_logged=False)
    bounced = bounced.exclude(detail=_("Staff marked it as undeliverable.")).select_related("collection")
    return [notice for notice in bounced.defer("text").order_by("pk") if _is_blameless(notice)]


@transaction.atomic
def clear(notice: Notice, actor: Actor) -> None:
    """Count the message as refused, which is no failed attempt, and take its mark off the contact."""
    Notice.objects.filter(pk=notice.pk, state=Notice.State.BOUNCED).update(state=Notice.State.REFUSED)
    marked: QuerySet[Contact] = contacts_behind(notice).filter(works=False, trouble=notice.detail)
    marked.update(works=None, trouble="")
    site_ids = delivery_status.site_ids_of([notice])
    note(site_ids, actor, "contact", _("A failed message no longer counts against the contact"))
    Progress.objects.filter(site__in=site_ids).update(unguessable_url="")
    permission_sync.take_back_counted_notice(site_ids, actor)


def _is_blameless(notice: Notice) -> bool:
    if is_about_recipient(notice.detail):
        return _went_to_other_domain(notice)
    reports = notice.incoming.filter(kind=Incoming.Kind.BOUNCE).values_list("text", flat=True)
    return not is_about_recipient(notice.detail, *reports)


def _went_to_other_domain(notice: Notice) -> bool:
    """Return whether the refusal names the domain that IDNA 2003 makes of the address, as “strasse” of “straße”."""
    try:
        other = punycode(notice.address.rpartition("@")[2])
        return not ascii_address(notice.address).endswith(f"@{other}") and other in notice.detail.lower()
    except ValueError:
        return False
