"""What the staff home page tells an administrator."""

from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext_lazy

from collection.models import Collection
from collection.todo import TodoItem, Urgency, counted
from preservation.models import Backup, Copy, Erasure
from preservation.stores.registry import StoreRegistry

_BAD = ngettext_lazy("%d stored copy is damaged or missing", "%d stored copies are damaged or missing")
_ERASURES = ngettext_lazy("%d erasure is not finished", "%d erasures are not finished")
_BACKUP = ngettext_lazy("The last backup was made %d day ago", "The last backup was made %d days ago")


def storage_todo_items() -> Iterator[TodoItem]:
    stores, page = StoreRegistry(), reverse("preservation:storage")
    if bad := Copy.objects.filter(store__in=stores.readable, state__in=Copy.BAD).count():
        yield TodoItem(Urgency.URGENT, counted(_BAD, bad), page)
    for store in stores.readable:
        if store.problem:
            yield TodoItem(Urgency.URGENT, f"{store}: {store.problem}", page)
    if erasures := Erasure.objects.filter(finished_at=None).count():
        yield TodoItem(Urgency.TODAY, counted(_ERASURES, erasures), reverse("preservation:erasures"))
    if settings.BACKUP_DAYS > 0 and (text := _overdue_backup()):
        yield TodoItem(Urgency.TODAY, text, page)


def _overdue_backup() -> str:
    now = timezone.now()
    due = now - timedelta(days=min(settings.BACKUP_DAYS, 36_600))
    if last := Backup.objects.order_by("made_at").last():
        return counted(_BACKUP, (now - last.made_at).days) if last.made_at < due else ""
    return _("The archive has never been backed up") if Collection.objects.filter(created_at__lt=due).exists() else ""
