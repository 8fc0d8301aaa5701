"""Roles that people hold because of their groups at the provider. Those given by hand are never touched."""

import logging
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.accounts import people
from collection.accounts.claims import group_key
from collection.models import Collection, GroupRole, Identity

# The provider tells us of groups only at a sign-in. Without a limit, someone who has left would keep their roles,
# for their tokens and their old password.
TRUSTED_FOR = timedelta(days=30)

log = logging.getLogger(__name__)


def add_group_role(group: str, role: str, collection: Collection | None = None) -> GroupRole:
    """Give the role to each member, from their next sign-in."""
    if role == GroupRole.ADMINISTRATOR and collection:
        raise ValidationError({"collection": _("Administrators work in every collection, so choose none.")})
    if role != GroupRole.ADMINISTRATOR and not collection:
        raise ValidationError({"collection": _("Choose the collection in which they have this role.")})
    key = group_key(group)
    if not key:
        raise ValidationError({"group": _("Give the group's name.")})
    same = GroupRole.objects.filter(group=key, role=role, collection=collection).first()
    return same or GroupRole.objects.create(group=key, role=role, collection=collection)


@transaction.atomic
def remove_group_role(group_role: GroupRole) -> None:
    """Take the role away at once from those who held it only through this group."""
    group_role.delete()
    for identity in Identity.objects.select_related("user"):
        if group_role.group in identity.groups:
            withdraw_unearned(identity)


def offered_to(groups: list[str]) -> list[GroupRole]:
    theirs = set(groups)
    return [each for each in GroupRole.objects.select_related("collection") if each.group in theirs]


def follow_groups(identity: Identity) -> None:
    """Make a person's roles agree with their groups."""
    for offered in offered_to(identity.groups):
        if offered.collection:
            people.add_roles(identity.user, offered.collection, [offered.role], from_group=True)
        elif not identity.user.is_superuser:
            people.set_administrator(identity.user, True, from_group=True)
    withdraw_unearned(identity)


def withdraw_unearned(identity: Identity) -> None:
    user = identity.user
    earned = {(each.collection_id, each.role) for each in offered_to(identity.groups)}
    held = user.roles.filter(from_group=True)
    people.remove_roles([role for role in held if (role.collection_id, role.name) not in earned])
    if identity.is_administrator_by_group and (None, GroupRole.ADMINISTRATOR) not in earned:
        try:
            people.set_administrator(user, False)
        except ValidationError:
            log.warning("%s is in no administrators' group, but stays until there is another administrator.", user)


def lapse_unconfirmed() -> None:
    """Forget the groups of those who have long not signed in, and demote whoever was kept as last administrator."""
    old = Identity.objects.filter(confirmed_at__lt=timezone.now() - TRUSTED_FOR).exclude(groups=[])
    for pk in list((old | Identity.objects.filter(is_administrator_by_group=True)).values_list("pk", flat=True)):
        with transaction.atomic():
            old.filter(pk=pk).update(groups=[])
            for identity in Identity.objects.select_for_update().filter(pk=pk):
                withdraw_unearned(identity)
