"""Who may sign in, and with what. A restore must not give back what was taken from someone since the backup."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from cryptography.fernet import InvalidToken
from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.accounts import invitations, people, second_factor
from collection.accounts.sessions import end_sessions
from collection.accounts.tokens import digest_of, revoke_tokens
from collection.models import ApiToken, GroupRole, Identity, Invitation, SecondFactor
from core.sealing import seal, unseal

SEALED_FOR = "closures"  # a store has no secret key, so it learns nothing of a password
_FACTOR_TERMS = ("sealed_secret", "last_step", "recovery_digests")


def describe_people() -> dict[str, Any]:
    users = User.objects.select_related("second_factor", "identity").prefetch_related("roles__collection")
    return {
        "at": timezone.now(),
        "accounts": [_describe(user) for user in users],
        "tokens": list(ApiToken.objects.values_list("digest", flat=True)),
        "invitations": list(Invitation.objects.values_list("digest", flat=True)),
        "group_roles": [_group_key(each) for each in GroupRole.objects.select_related("collection")],
        "requires_second_factor": second_factor.is_required(),
    }


def _describe(user: User) -> dict[str, Any]:
    return {
        "pk": user.pk,
        "joined_at": user.date_joined,  # since ids are used again after a restore
        "last_login": user.last_login,
        "is_active": user.is_active,
        "is_administrator": user.is_superuser,
        "roles": [[role.collection.slug, role.name] for role in user.roles.all()],
        "identity": _identity_key(user),
        "secrets": seal(SEALED_FOR, _secrets_of(user)),
    }


def _secrets_of(user: User) -> dict[str, Any]:
    factor = getattr(user, "second_factor", None)
    return {"password": user.password, "factor": factor and {name: getattr(factor, name) for name in _FACTOR_TERMS}}


def _identity_key(user: User) -> str:
    identity = getattr(user, "identity", None)
    return digest_of(f"{identity.issuer} {identity.subject}") if identity else ""


def _group_key(group_role: GroupRole) -> list[str]:
    return [group_role.group, group_role.role, group_role.collection.slug if group_role.collection else ""]


def shut_out_again(later: dict[str, Any]) -> Iterator[str]:
    """Take away whatever a later description lacks, and yield a line about each thing."""
    for account in later["accounts"]:
        if user := User.objects.filter(pk=account["pk"], date_joined=account["joined_at"]).first():
            yield from _take_rights(user, account)
            yield from _take_up_secrets(user, account)
    for token in ApiToken.objects.filter(created_at__lt=later["at"]).select_related("user"):
        if token.digest not in later["tokens"]:
            revoke_tokens([token])
            yield _("%(person)s: the API token “%(name)s” is revoked") % {"person": token.user, "name": token}
    for invitation in Invitation.objects.all():
        if invitation.digest not in later["invitations"]:
            invitations.withdraw(invitation)
            yield _("%s: the invitation was used, renewed or withdrawn") % invitation
    for group_role in GroupRole.objects.select_related("collection"):
        if _group_key(group_role) not in later["group_roles"]:
            group_role.delete()
            yield _("The group “%s” no longer gives one of its roles") % group_role
    if later["requires_second_factor"] and not second_factor.is_required():
        second_factor.set_required(True)
        yield _("Passwords need a second factor")


def _take_rights(user: User, account: dict[str, Any]) -> Iterator[str]:
    """Spare not even the last administrator. Their successor may be newer than the backup."""
    was_administrator = user.is_active and user.is_superuser
    if user.is_active and not account["is_active"]:
        user.is_active = False
        user.save(update_fields=["is_active"])
        end_sessions([user.pk])
        yield _("%s is deactivated") % user
    if user.is_superuser and not account["is_administrator"]:
        user.is_superuser = user.is_staff = False
        user.save(update_fields=["is_superuser", "is_staff"])
        yield _("%s is no longer an administrator") % user
    if was_administrator and not people.administrators().exists():
        yield _("No administrator is left. `gleanery serve` or `gleanery web` prints a link to make one")
    for role in user.roles.select_related("collection"):
        if [role.collection.slug, role.name] not in account["roles"]:
            people.remove_roles([role])
            words = {"person": user, "role": role, "collection": role.collection}
            yield _("%(person)s is no longer %(role)s in %(collection)s") % words
    if _identity_key(user) not in ("", account["identity"]):
        Identity.objects.filter(user=user).delete()
        end_sessions([user.pk])
        yield _("%s is disconnected from the sign-on provider") % user


def _take_up_secrets(user: User, account: dict[str, Any]) -> Iterator[str]:
    """Give the person their later password and second factor, since the earlier ones may be known or spent."""
    last_login = account["last_login"] and datetime.fromisoformat(account["last_login"])
    if user.last_login and (not last_login or last_login < user.last_login):  # then ours are the later ones
        return
    try:
        secrets = unseal(SEALED_FOR, account["secrets"])
    except InvalidToken:
        yield _("%s: the secret key has changed, so the password and second factor are those of the backup") % user
        return
    before = _secrets_of(user)
    user.password = secrets["password"]
    user.last_login = last_login  # which ends the links that they have used
    user.save(update_fields=["password", "last_login"])
    if secrets["factor"]:
        SecondFactor.objects.update_or_create(user=user, defaults=secrets["factor"])
    else:
        SecondFactor.objects.filter(user=user).delete()
    if before["factor"] and secrets["factor"]:  # every sign-in moves this on, which is no news
        before["factor"]["last_step"] = secrets["factor"]["last_step"]
    if secrets != before:
        end_sessions([user.pk])
        yield _("%s: the earlier password or codes no longer work") % user
