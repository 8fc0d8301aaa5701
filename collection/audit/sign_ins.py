"""Sign-outs and failed sign-ins. The gate logs those that succeed."""

from typing import Any

from axes.signals import user_locked_out
from django.contrib.auth.models import User
from django.contrib.auth.signals import user_logged_out, user_login_failed
from django.dispatch import receiver
from django.utils.translation import gettext as _

from collection.accounts.people import find_person
from collection.audit.floods import record_within_limits
from collection.audit.log import Deed, Kind, record
from collection.audit.origins import By, acting_as
from collection.signals import sign_in_refused
from core.text import printable

MAX_REASON = 300


def record_failure(action: str, text: str, typed_name: str | None = "") -> None:
    """Name the account only if there is one. Any other name may be a password, typed in the wrong box."""
    user = find_person(printable(typed_name or ""))
    subject = user.username if user else (typed_name and _("A name that has no account"))
    with acting_as(By.VISITOR):
        record_within_limits(Deed(Kind.FAILURE, action, text), subject or "", is_account=bool(user))


@receiver(user_login_failed)
def wrong_password(credentials: dict[str, Any], **signal: Any) -> None:
    record_failure("sign-in-failed", _("Sign-in by password failed"), credentials.get("username"))


@receiver(user_locked_out)
def locked_out(username: str | None, **signal: Any) -> None:
    record_failure("locked-out", _("Locked out after several wrong passwords"), username)


@receiver(sign_in_refused)
def refused(username: str, reason: str, **signal: Any) -> None:
    record_failure("sign-in-refused", _("Sign-in refused: %s") % reason[:MAX_REASON], username)


@receiver(user_logged_out)
def signed_out(user: User | None, **signal: Any) -> None:
    if user:
        record(Kind.SIGN_IN, "signed-out", _("Signed out"), user.username)
