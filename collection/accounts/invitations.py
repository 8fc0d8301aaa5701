"""Inviting people by link."""

from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.accounts.people import add_roles, known_as, set_administrator
from collection.accounts.tokens import digest_of, new_secret
from collection.audit.origins import as_person
from collection.models import Collection, Invitation
from core.mail import send_to_each

LIFETIME = timedelta(days=14)


class Invited(NamedTuple):
    invitation: Invitation
    link: str  # cannot be shown again
    mailed: bool


def invite(
    email: str,
    actor: User,
    *,
    collection: Collection | None = None,
    roles: Iterable[str] = (),
    is_administrator: bool = False,
) -> Invited:
    """Invite someone. Earlier invitations to this address stay valid, and any of the links gives all they offer."""
    names = sorted(set(roles))
    if known_as(email).exists():
        text = _(
            "Someone with this address has an account. Give them a role under Settings › People in the collection."
        )
        raise ValidationError({"email": text})
    if names and not collection:
        raise ValidationError({"collection": _("Choose the collection in which they have these roles.")})
    if not names and (collection or not is_administrator):
        raise ValidationError({"roles": _("Choose at least one role.")})
    invitation = Invitation(email=email, collection=collection, roles=names, is_administrator=is_administrator)
    return renew(invitation, actor)


def renew(invitation: Invitation, actor: User) -> Invited:
    """Make a new link in place of the old, and mail it if mail is set up."""
    secret = new_secret()
    invitation.digest = digest_of(secret)
    invitation.invited_by = actor
    invitation.expires_at = timezone.now() + LIFETIME
    invitation.save()
    link = settings.APP_URL + reverse("collection:accept_invitation", args=[secret])
    text = _(
        "%(name)s invites you to work on the web archive of %(institution)s.\n\n"
        "Open this link to make your account. It works once, for %(days)d days.\n\n%(link)s\n"
    ) % {
        "name": actor.get_full_name() or actor.username,
        "institution": settings.INSTITUTION,
        "days": LIFETIME.days,
        "link": link,
    }
    mailed = settings.MAIL_IS_SENT and send_to_each([invitation.email], _("Your invitation"), text)
    return Invited(invitation, link, mailed)


def withdraw(invitation: Invitation) -> None:
    invitation.delete()


def find_invitation(secret: str) -> Invitation | None:
    return Invitation.objects.filter(digest=digest_of(secret), expires_at__gt=timezone.now()).first()


def in_force_with(invitation: Invitation) -> list[Invitation]:
    """Return this invitation and all others to its address that have not expired."""
    theirs = Invitation.objects.filter(email__iexact=invitation.email, expires_at__gt=timezone.now())
    return list(theirs.select_related("collection").order_by("pk"))


def whole_offer(invitation: Invitation) -> str:
    """Return, in words, all that the invitation's link gives."""
    return "; ".join(dict.fromkeys(each.offer for each in in_force_with(invitation)))


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """Give `user`, who may be new, the roles that all the invitations to this address offer."""
    offers = in_force_with(invitation)
    with as_person(user):
        used, _kinds = Invitation.objects.filter(pk=invitation.pk, digest=invitation.digest).delete()
        if not used:
            raise ValidationError(_("This invitation has been used or withdrawn."))
        if not user.pk:
            user.save()
        if any(offer.is_administrator for offer in offers):
            set_administrator(user, True)
        for offer in offers:
            if offer.collection:
                add_roles(user, offer.collection, offer.roles)
        Invitation.objects.filter(email__iexact=invitation.email).delete()
