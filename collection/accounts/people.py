"""People's roles, and whether their accounts work."""

from collections.abc import Iterable

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from collection.models import Collection, Invitation, Role
from core.batches import batches


def known_as(name: str) -> QuerySet[User]:
    """Return the people whose user name or e-mail address this is, in any letter case."""
    return User.objects.filter(Q(username__iexact=name) | Q(email__iexact=name)) if name else User.objects.none()


def find_person(name: str) -> User | None:
    """Return the one person with this name or address. `createsuperuser` can give two accounts one address."""
    found = list(known_as(name))
    exact = [user for user in found if user.username == name] or found
    return exact[0] if len(exact) == 1 else None


@transaction.atomic
def set_roles(user: User, collection: Collection, names: Iterable[str]) -> None:
    wanted = set(names)
    user.roles.filter(collection=collection).exclude(name__in=wanted).delete()
    add_roles(user, collection, wanted)


def add_roles(user: User, collection: Collection, names: Iterable[str]) -> None:
    roles = [Role(user=user, collection=collection, name=Role.Name(name)) for name in sorted(names)]
    Role.objects.bulk_create(roles, ignore_conflicts=True)


@transaction.atomic
def set_active(user: User, active: bool) -> None:
    """Deactivate or reactivate a person. They keep their roles, and their name stays on all that they did."""
    if not active:
        _step_down(user)
        user.api_tokens.all().delete()
    if active != user.is_active:  # on reactivating too, for whatever has outlasted the deactivation
        _sign_out_everywhere(user)
    user.is_active = active
    user.save(update_fields=["is_active"])


@transaction.atomic
def set_administrator(user: User, administrator: bool) -> None:
    if not administrator:
        _step_down(user)
    user.is_superuser = user.is_staff = administrator
    user.save(update_fields=["is_superuser", "is_staff"])


def administrators() -> QuerySet[User]:
    return User.objects.filter(is_superuser=True, is_active=True).order_by("pk")


def _sign_out_everywhere(user: User) -> None:
    sessions = Session.objects.iterator()
    theirs = [session.pk for session in sessions if session.get_decoded().get(SESSION_KEY) == str(user.pk)]
    for batch in batches(theirs):
        Session.objects.filter(pk__in=batch).delete()


def _step_down(user: User) -> None:
    if list(administrators().select_for_update()) == [user]:
        raise ValidationError(_("The archive needs an administrator. Make someone else an administrator first."))
    Invitation.objects.filter(invited_by=user).delete()  # or they could come back through a link of their own
