"""People's roles, and whether their accounts work."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from collection.accounts.sessions import end_sessions
from collection.accounts.tokens import revoke_tokens
from collection.audit.watching import changing
from collection.models import Collection, Identity, Invitation, Role


def known_as(name: str) -> QuerySet[User]:
    """Return the people whose user name or e-mail address this is, in any letter case."""
    return User.objects.filter(Q(username__iexact=name) | Q(email__iexact=name)) if name else User.objects.none()


def find_person(name: str) -> User | None:
    """Return the one person with this name or address. `createsuperuser` can give two accounts one address."""
    found = list(known_as(name))
    exact = [user for user in found if user.username == name] or found
    return exact[0] if len(exact) == 1 else None


def save_details(user: User) -> None:
    user.save(update_fields=["first_name", "email", "username"])


@transaction.atomic
def set_roles(user: User, collection: Collection, names: Iterable[str]) -> None:
    wanted = set(names)
    held = list(user.roles.filter(collection=collection))
    remove_roles([role for role in held if role.name not in wanted])
    add_roles(user, collection, wanted - {role.name for role in held})


def add_roles(user: User, collection: Collection, names: Iterable[str], *, from_group: bool = False) -> None:
    """Give roles. One that is given by hand stays, whatever becomes of the person's groups."""
    wanted = [Role.Name(name) for name in sorted(names)]
    roles = [Role(user=user, collection=collection, name=name, from_group=from_group) for name in wanted]
    held = Role.objects.filter(user=user, collection=collection, name__in=wanted)
    with changing(held):
        Role.objects.bulk_create(roles, ignore_conflicts=True)
        if not from_group:
            held.filter(from_group=True).update(from_group=False)


def remove_roles(roles: Iterable[Role]) -> None:
    for role in roles:
        role.delete()


@transaction.atomic
def set_active(user: User, active: bool) -> None:
    """Deactivate or reactivate a person. They keep their roles, and their name stays on all that they did."""
    if not active:
        _step_down(user)
        revoke_tokens(user.api_tokens.all())
    if active != user.is_active:  # on reactivating too, for whatever has outlasted the deactivation
        end_sessions([user.pk])
    user.is_active = active
    user.save(update_fields=["is_active"])


@transaction.atomic
def set_administrator(user: User, administrator: bool, *, from_group: bool = False) -> None:
    if not administrator:
        _step_down(user)
    user.is_superuser = user.is_staff = administrator
    user.save(update_fields=["is_superuser", "is_staff"])
    Identity.objects.filter(user=user).update(is_administrator_by_group=from_group)


def administrators() -> QuerySet[User]:
    return User.objects.filter(is_superuser=True, is_active=True).order_by("pk")


def _step_down(user: User) -> None:
    if list(administrators().select_for_update()) == [user]:
        raise ValidationError(_("The archive needs an administrator. Make someone else an administrator first."))
    Invitation.objects.filter(invited_by=user).delete()  # or they could come back through a link of their own
