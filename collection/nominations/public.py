"""Nominations from the public, who have no account. Nothing here contacts the site."""

from contextlib import suppress
from datetime import timedelta
from ipaddress import IPv6Address, IPv6Network

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from collection.models import Collection, GuestNominator, PublicForm, PublicSubmission, Site
from collection.nominations.decisions import nominate
from collection.nominations.proposals import Proposal
from collection.sites.seed_keys import seed_key
from collection.timeline import note
from core.languages.choice import in_english


class TooMany(ValidationError):
    """A limit of the form has been reached."""


def public_form_of(collection: Collection) -> PublicForm:
    """Return the collection's public form, unsaved if it has never been set up."""
    return PublicForm.objects.filter(collection=collection).first() or PublicForm(collection=collection)


@in_english()
@transaction.atomic
def nominate_publicly(form: PublicForm, proposal: Proposal, guest: GuestNominator, address: str) -> bool:
    """Nominate the site and save `guest`. If the collection has it unrejected, only note that, and return False."""
    collection = Collection.objects.select_for_update().get(pk=form.collection_id)  # so that the counts hold
    if not form.is_on or collection.closed_at:
        raise ValidationError(_("This collection is not taking nominations."))
    _count(form, address)
    who = guest.name or _("a member of the public")
    seed = collection.seeds.filter(key=seed_key(proposal.url)).exclude(site__state=Site.State.REJECTED).first()
    if seed:
        text = _("Nominated again through the public form, by %s") % who
        note([seed.site_id], None, "seconded", f"{text}: {proposal.reason}" if proposal.reason else text)
        return False
    guest.nomination = nominate(collection, proposal, None)
    guest.save()
    event = guest.nomination.site.events.filter(kind="nominated").latest("pk")
    event.text = _("Nominated through the public form, by %s") % who
    event.save(update_fields=["text"])
    return True


def _count(form: PublicForm, address: str) -> None:
    now = timezone.now()
    visitor = salted_hmac("public-form", _network_of(address), algorithm="sha256").hexdigest()
    PublicSubmission.objects.filter(at__lt=now - timedelta(days=1)).delete()
    if form.submissions.filter(visitor=visitor, at__gt=now - timedelta(hours=1)).count() >= form.most_an_hour:
        raise TooMany(_("You have reached the limit of nominations for one hour. Please send this one later."))
    if form.submissions.count() >= form.most_a_day:
        raise TooMany(_("We have reached our limit of nominations for one day. Please send this one tomorrow."))
    form.submissions.create(visitor=visitor, at=now)


def _network_of(address: str) -> str:
    """Return the address or, for IPv6, its /64 network, because one customer has all of that to choose from."""
    with suppress(ValueError):
        return str(IPv6Address(address).ipv4_mapped or IPv6Network((address, 64), strict=False))
    return address
