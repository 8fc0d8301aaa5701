"""Which account belongs to someone who comes from the provider.

No account is found by its e-mail address. People can type any address into their own account, so ours are unverified
even where the provider's are not. An older account is joined only with its password, or a link that was made for it.
"""

import re
from itertools import count

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.accounts import groups, invitations
from collection.accounts.claims import Claims
from collection.accounts.people import known_as
from collection.accounts.refusals import RefusedError
from collection.accounts.sessions import end_sessions
from collection.audit.origins import By, acting_as, as_person
from collection.models import Identity, Invitation


def identity_of(user: User) -> Identity | None:
    """Return who the person is at the present provider."""
    return Identity.objects.filter(user=user, issuer=settings.OIDC.issuer).first() if settings.OIDC else None


def account_for(claims: Claims) -> User | None:
    return User.objects.filter(identity__issuer=claims.issuer, identity__subject=claims.subject).first()


def may_have_account(claims: Claims) -> bool:
    """Return whether an account has this address. Its owner should join it, and not get a second one."""
    return known_as(claims.email).exists()


def is_expected(claims: Claims, user: User) -> bool:
    """Return whether the provider ties someone to this archive: by a group, or by this account's address."""
    has_address = claims.is_email_verified and claims.email.lower() == user.email.lower()
    return has_address or bool(groups.offered_to(claims.groups))


def may_create_account(claims: Claims) -> bool:
    return not may_have_account(claims) and bool(groups.offered_to(claims.groups) or _invitation_for(claims))


def create_account(claims: Claims) -> User:
    """Make an account for someone who is in a group that has a role, or was invited at an address that is verified."""
    if not may_create_account(claims):
        raise RefusedError(_("You have not been given a role here. Ask an administrator to invite you."), str(claims))
    user = new_user(claims)
    if invitation := _invitation_for(claims):
        invitations.accept(invitation, user)
    else:
        with as_person(user):
            user.save()
    return user


def new_user(claims: Claims, email: str = "") -> User:
    """Return an unsaved account, which has no password."""
    email = email or claims.email
    if known_as(email).exists():
        raise ValidationError(_("Another account has the address %s.") % email)
    wanted = re.sub(r"[^\w.+-]", "", (claims.username or email).partition("@")[0]).lower()[:100] or "user"
    names = (f"{wanted}{number if number > 1 else ''}" for number in count(1))
    username = next(name for name in names if not known_as(name).exists())
    user = User(username=username, first_name=claims.name[:150], email=email)
    user.set_unusable_password()
    return user


@transaction.atomic
def connect(user: User, claims: Claims) -> None:
    """Record who the person is at the provider, and give them the roles of their groups and no others."""
    known = identity_of(user)
    if known and known.subject != claims.subject:
        text = _("This account is connected to someone else's sign-on. An administrator can disconnect it.")
        raise RefusedError(text, user.username)
    said = {"issuer": claims.issuer, "subject": claims.subject, "groups": claims.groups, "confirmed_at": timezone.now()}
    try:
        identity, _is_new = Identity.objects.update_or_create(user=user, defaults=said)
    except IntegrityError:
        raise RefusedError(_("You already have an account. Please sign in again."), user.username) from None
    identity.user = user  # the caller's own, which must show a change of rank
    with acting_as(By.GLEANERY, _("following the provider's groups")):
        groups.follow_groups(identity)


@transaction.atomic
def disconnect(user: User) -> None:
    """Forget who the person is at the provider, take away what their groups gave, and sign them out."""
    for identity in Identity.objects.filter(user=user):
        identity.groups = []
        groups.withdraw_unearned(identity)
        identity.delete()
        end_sessions([user.pk])


def _invitation_for(claims: Claims) -> Invitation | None:
    waiting = Invitation.objects.filter(email__iexact=claims.email, expires_at__gt=timezone.now())
    # PostgreSQL would take a dotless i in another domain for a plain one.
    theirs = (each for each in waiting if each.email.lower() == claims.email.lower())
    return next(theirs, None) if claims.is_email_verified else None
