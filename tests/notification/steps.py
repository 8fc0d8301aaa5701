"""Short ways through notification, by the product's own functions."""

import re

from access.policy.permissions import permission_of
from collection.models import Contact
from notification.incoming.intake import receive
from notification.incoming.parser import Mail
from notification.outgoing import rounds
from notification.outgoing.sender import send_due
from notification.responses import outcomes
from tests.notification.servers import delivery_report
from tests.support import make


def owned_site(collection, host, *addresses, kind="candidate", name=""):
    site = make.approved_site(collection, f"http://{host}/" if "/" not in host else f"https://{host}", name, kind)
    for address in addresses:
        Contact.objects.create(producer=site.producer, address=address)
    return site


def release(collection, kind="notice"):
    made = rounds.draft_round(collection, collection.sites.all(), kind, None)
    rounds.release(made, None)
    return made


def notify(collection, kind="notice"):
    made = release(collection, kind)
    send_due()
    return made


def bounce(message, **details):
    return receive(Mail(delivery_report(message, message.envelope_to, **details)))


def reply(message, text, headers="", sender=None):
    head = f"From: {sender or message.envelope_to}\nSubject: Re: yours\nIn-Reply-To: {message['Message-ID']}\n{headers}"
    return receive(Mail(f"{head}\n{text}\n".encode()))


def link_in(message):
    return re.search(r"/answer/\w+/", message.get_content())[0]


def outcome_of(site):
    return outcomes.with_outcomes(site.collection).get(pk=site.pk).outcome


def noticed_on(site):
    return permission_of(site).noticed_on


def timeline_of(site):
    return "\n".join(site.events.order_by("pk").values_list("text", flat=True))
