"""Entries that anyone can cause. Past a limit they are only counted, so that a flood cannot fill the disk."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.audit.log import Deed, Kind, record, record_all
from collection.audit.origins import By, who
from collection.models import AuditEntry, AuditOverflow
from core.web.pieces import moment

PERIOD = timedelta(hours=1)
MAX_FOR_EACH = 20  # address or account, in a period
MAX_IN_ALL = 60


def record_within_limits(deed: Deed, subject: str, *, is_account: bool = False) -> None:
    """Log what a visitor did. Each account has a limit of its own, so that no flood hides the first tries at it."""
    recent = AuditEntry.objects.filter(kind=deed.kind, at__gt=timezone.now() - PERIOD, by=By.VISITOR)
    if is_account:
        has_room = recent.filter(subjects=subject).count() < MAX_FOR_EACH
    else:
        addresses = list(recent.values_list("address", flat=True)[:MAX_IN_ALL])
        has_room = len(addresses) < MAX_IN_ALL and addresses.count(who()["address"]) < MAX_FOR_EACH
    if has_room:
        record_all([(deed, subject)])
        return
    while not AuditOverflow.objects.filter(kind=deed.kind).update(count=F("count") + 1):
        AuditOverflow.objects.bulk_create([AuditOverflow(kind=deed.kind)], ignore_conflicts=True)


def record_overflows() -> None:
    """Tell the log how many entries were left out."""
    if not AuditOverflow.objects.exists():
        return
    with transaction.atomic():
        for overflow in AuditOverflow.objects.select_for_update():
            text = _("There were too many to list. Left out since %(time)s: %(count)s")
            words = {"time": moment(overflow.since), "count": f"{overflow.count:,}"}
            record(Kind(overflow.kind), "left-out", text % words)
            overflow.delete()
