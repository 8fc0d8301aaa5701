from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models import Collection, Site
from core.db.tracked import Tracked


class Alert(Tracked):
    """One occurrence of a problem. It is open until the problem has passed, and is mailed once."""

    QUIET = ("mail_at", "mailer", "told")

    class Kind(models.TextChoices):
        WORKERS = "workers", _("Workers have stopped")
        SCHEDULER = "scheduler", _("The scheduler has stopped")
        DISK = "disk", _("The disk is nearly full")
        PROXY = "proxy", _("The proxy is not working")
        LATE = "late", _("A bucket is late")
        AGENT = "agent", _("An agent has not delivered")
        SITE = "site", _("A high-priority site failed")
        END_DATE = "end-date", _("The collection's end date")
        BUDGET = "budget", _("The collection's storage budget")

    kind = models.CharField(max_length=20, choices=Kind)
    key = models.CharField(max_length=100)  # tells one problem of a kind from another
    collection = models.ForeignKey(Collection, models.CASCADE, null=True, related_name="+")  # none: the whole archive
    site = models.ForeignKey(Site, models.CASCADE, null=True, related_name="+")
    text = models.TextField()
    raised_at = models.DateTimeField(default=timezone.now)
    cleared_at = models.DateTimeField(null=True)

    mail_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)  # none once everyone has been told
    mailer = models.CharField(max_length=32, blank=True)  # the claim of whoever is sending it
    told = models.JSONField(default=list)  # addresses

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind", "key"], condition=Q(cleared_at=None), name="one_open_alert")
        ]

    def __str__(self) -> str:
        return self.text


class AlertRecipient(models.Model):
    """A member of staff who is named for a collection's alerts."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="alert_recipients")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "user"], name="named_once")]


class Pulse(models.Model):
    """One row: when the scheduler's message last came through the broker to a worker."""

    at = models.DateTimeField()
