"""Mail to nominators: one message to each for all that has happened since the last."""

from collections import defaultdict
from datetime import timedelta

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from collection.models import Nomination, NominationMessage
from collection.sites.states import described
from core.batches import batches
from core.jobs import periodic
from core.leases import Lease
from core.mail import send_to_each

LEASE = Lease(timedelta(minutes=15), "mail_after")  # mail that fails is tried again when it expires
GIVE_UP_AFTER = timedelta(days=7)
MAX_LISTED = 50


@periodic(seconds=300)
def mail_nominators() -> None:
    now = timezone.now()
    due = LEASE.expired(NominationMessage.objects.all())
    if not due.exists():
        return
    LEASE.release(due.filter(at__lt=now - GIVE_UP_AFTER))
    expiry = now + LEASE.duration  # which also tells this claim from any other
    LEASE.claim(due, mail_after=expiry)
    claimed = NominationMessage.objects.filter(mail_after=expiry)
    by_address = defaultdict(list)
    columns = ("pk", "nomination__nominator__email", "nomination__nominator__is_active", "nomination__guest__email")
    for pk, user, active, guest in claimed.values_list(*columns):
        by_address[(user if active else guest) or ""].append(pk)
    for address, ids in by_address.items():
        if not address or send_to_each([address], *_letter(ids)):
            for batch in batches(ids):
                LEASE.release(NominationMessage.objects.filter(pk__in=batch))


def _letter(ids: list[int]) -> tuple[str, str]:
    listed = NominationMessage.objects.filter(pk__in=ids[:MAX_LISTED])
    texts: dict[Nomination, list[str]] = defaultdict(list)
    related = ("nomination__guest", "nomination__site__producer", "nomination__site__collection")
    for message in listed.select_related(*related):
        texts[message.nomination].append(message.text)
    parts = ["\n".join([described(each.site), *said, _link(each)]) for each, said in texts.items()]
    collections = dict.fromkeys(nomination.site.collection for nomination in texts)
    if more := len(ids[MAX_LISTED:]):
        parts.append(ngettext("There is %d more update.", "There are %d more updates.", more) % more)
        if any(nomination.nominator_id for nomination in texts):
            parts += [settings.APP_URL + reverse("collection:own_nominations", args=[c.slug]) for c in collections]
    subject = ngettext("News of your nomination to %s", "News of your nominations to %s", len(texts))
    return subject % ", ".join(map(str, collections)), "\n\n".join(parts) + "\n"


def _link(nomination: Nomination) -> str:
    page = nomination.guest if hasattr(nomination, "guest") else nomination
    words = _("Answer here: %s") if nomination.state == Nomination.State.RETURNED else "%s"
    return words % (settings.APP_URL + page.get_absolute_url())
