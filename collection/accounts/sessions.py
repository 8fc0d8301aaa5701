"""How each session began, and ending sessions."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.utils import timezone

from core.batches import batches

WAY = "signed-in-by"  # its key in the session


class Way(StrEnum):
    """Every way in. WASAPI's password, API tokens and replay's tickets begin no session."""

    PASSWORD = "password"
    INVITATION = "invitation"
    PASSWORD_LINK = "password-link"
    FIRST_ADMINISTRATOR = "first-administrator"
    PROVIDER = "provider"
    # Through the provider for the first time, into an account that is older. The name says what showed whose it is.
    JOINING_BY_PASSWORD = "joining-by-password"
    JOINING_BY_LINK = "joining-by-link"
    COMMAND_LINE = "command-line"


JOINING = (Way.JOINING_BY_PASSWORD, Way.JOINING_BY_LINK)


def rests_on_password(way: Any) -> bool:
    """Return whether a password is all that vouches for someone. So it is in sessions that name no way."""
    return way not in (Way.PROVIDER, *JOINING, Way.COMMAND_LINE)


def end_sessions(user_ids: Iterable[int], *, only_by_password: bool = False, keep: str | None = None) -> None:
    """Sign these people out, except in the session whose key is `keep`."""
    wanted = {str(pk) for pk in user_ids}
    ending = []
    for session in Session.objects.iterator():
        data = session.get_decoded()
        is_spared = session.pk == keep or (only_by_password and not rests_on_password(data.get(WAY)))
        if data.get(SESSION_KEY) in wanted and not is_spared:
            ending.append(session.pk)
    for batch in batches(ending):
        Session.objects.filter(pk__in=batch).delete()


def discard_expired() -> None:
    """Delete old sessions. Anyone who begins to sign in through the provider leaves one."""
    expired = Session.objects.filter(expire_date__lt=timezone.now())
    if expired.exists():
        expired.delete()
