"""API tokens."""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from collection.audit.watching import changing
from collection.models import ApiToken, Collection, LimitedUser

USE_NOTED_EVERY = timedelta(minutes=10)  # so that reading seldom waits for the database's one writer


@transaction.atomic
def create_token(
    user: User, name: str, *, collections: Iterable[Collection] | None = None, can_write: bool = True
) -> str:
    """Create a token and return its secret, which is not stored. Without `collections`, it works in all its owner's."""
    secret = new_secret()
    limits = {"can_write": can_write, "is_limited": collections is not None}
    with changing(ApiToken.objects.filter(digest=digest_of(secret))):  # so that the log sees its collections
        token = ApiToken.objects.create(user=user, name=name, digest=digest_of(secret), **limits)
        token.collections.set(collections or [])
    return secret


def revoke_tokens(tokens: Iterable[ApiToken]) -> None:
    for token in tokens:
        token.delete()


def collections_to_offer(user: User) -> QuerySet[Collection]:
    """Return the collections to which the user can limit a token."""
    own = Collection.objects.filter(pk__in=user.roles.values("collection"))
    return Collection.objects.all() if user.is_superuser else own


def find_token(secret: str) -> ApiToken | None:
    return ApiToken.objects.select_related("user").filter(digest=digest_of(secret), user__is_active=True).first()


def use_token(token: ApiToken) -> User:
    """Return the user that the token acts as. Roles are read at each use, so it never outranks its owner."""
    now = timezone.now()
    if not token.last_used_at or token.last_used_at <= now - USE_NOTED_EVERY:
        ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    return LimitedUser.holding(token) if token.is_limited else token.user


def new_secret() -> str:
    return secrets.token_hex(24)


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()  # 192 random bits need no slow hash
