"""Ways to reach a producer. They are private, so the timeline names only their kind."""

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from collection.models import Contact, Producer
from collection.sites.producers import site_ids_of
from collection.sites.seed_keys import clean_seed
from collection.timeline import Actor, note
from core.mail import spellings


def at_address(address: str) -> Q:
    """Return a filter for the contacts that have this address, in any case and either spelling of its domain."""
    return Q(*(Q(address__iexact=each) for each in sorted(spellings(address))), _connector=Q.OR)


@transaction.atomic
def save_contact(contact: Contact, actor: Actor) -> None:
    """Check and save a new or changed contact."""
    Producer.objects.select_for_update().get(pk=contact.producer_id)
    try:
        if contact.kind == Contact.Kind.EMAIL:
            contact.address = contact.address.removeprefix("mailto:")
            validate_email(contact.address)
        elif contact.kind == Contact.Kind.FORM:
            contact.address = clean_seed(contact.address)
        Contact._meta.get_field("address").run_validators(contact.address)
    except ValidationError as error:
        raise ValidationError({"address": error.messages}) from None
    if contact.producer.contacts.exclude(pk=contact.pk).filter(at_address(contact.address), kind=contact.kind):
        raise ValidationError({"address": _("The producer already has this contact.")})
    before = Contact.objects.filter(pk=contact.pk).first() if contact.pk else None
    if before and before.address.lower() != contact.address.lower():  # what we learnt was about the old address
        contact.rank = min(contact.rank, Contact.Rank.KNOWN)
        contact.works = None if contact.works == before.works else contact.works
    if contact.works is not False:
        contact.trouble = ""
    text = _("Contact changed (%s)") if contact.pk else _("Contact added (%s)")
    contact.save()
    note(site_ids_of(contact.producer), actor, "contact", text % contact.get_kind_display().lower())


@transaction.atomic
def remove_contact(contact: Contact, actor: Actor) -> None:
    contact.delete()
    text = _("Contact removed (%s)") % contact.get_kind_display().lower()
    note(site_ids_of(contact.producer), actor, "contact", text)
