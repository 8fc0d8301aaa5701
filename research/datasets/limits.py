"""What datasets may cost. Each account has its own allowance, and all readers without one share another."""

from datetime import timedelta
from typing import NamedTuple

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from research.models import Dataset

GIGABYTE = 1024**3
# After a longer build for a reader without an account, the next such waits for this many times as long.
QUICK_BUILD = timedelta(seconds=10)
REST_FACTOR = 3


class Allowance(NamedTuple):
    under_way: int  # datasets
    an_hour: int
    build_time: timedelta  # for one dataset
    size: int
    kept: int  # datasets; past this, or past `kept_size`, the oldest are removed early
    kept_size: int


WITH_ACCOUNT = Allowance(10, 120, timedelta(hours=12), 20 * GIGABYTE, 200, 40 * GIGABYTE)
WITHOUT_ACCOUNT = Allowance(10, 30, timedelta(minutes=10), 2 * GIGABYTE, 200, 5 * GIGABYTE)


class BusyError(ValidationError):
    """The request is sound, and can be made again later."""


def allowance_of(user_id: int | None) -> Allowance:
    return WITH_ACCOUNT if user_id else WITHOUT_ACCOUNT


def require_turn(user: User | None) -> None:
    """Raise BusyError if one more dataset would be too many."""
    allowance = allowance_of(user.pk if user else None)
    own = Dataset.objects.filter(requested_by=user)
    if own.filter(state__in=Dataset.UNDER_WAY).count() >= allowance.under_way:
        raise BusyError(_("Too many datasets are waiting to be built. Try again in a few minutes."))
    if own.filter(requested_at__gt=timezone.now() - timedelta(hours=1)).count() >= allowance.an_hour:
        raise BusyError(_("Too many datasets have been asked for in the last hour. Try again later."))


def beyond_allowance(user_id: int | None) -> list[int]:
    """Return the ids of the oldest datasets that the allowance has no room for."""
    allowance = allowance_of(user_id)
    ended = Dataset.objects.filter(requested_by=user_id).exclude(state__in=Dataset.UNDER_WAY)
    beyond = []
    total = 0
    for number, (pk, size) in enumerate(ended.order_by("-ended_at", "-pk").values_list("pk", "size"), 1):
        total += size or 0
        if number > allowance.kept or (size and total > allowance.kept_size):
            beyond.append(pk)
    return beyond
