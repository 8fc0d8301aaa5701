"""What the progress report keeps."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models import Collection
from core.db.tracked import Tracked


class Tally(models.Model):
    """What a collection held at the end of a day, and went on holding until `counted_at`. See reports.tallies."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    counted_at = models.DateTimeField()
    stored_bytes = models.PositiveBigIntegerField()  # repeated from `holdings`, for the chart of growth
    holdings = models.JSONField()  # a reports.tallies.Holdings
    last_file = models.BigIntegerField(default=0)  # the highest id of a WARC file when it was counted

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "day"], name="one_tally_a_day")]


class ReportMail(Tracked):
    """A standing order to mail the report after each period."""

    class Frequency(models.TextChoices):
        WEEKLY = "week", _("Weekly")
        MONTHLY = "month", _("Monthly")
        QUARTERLY = "quarter", _("Quarterly")
        YEARLY = "year", _("Yearly")

    collection = models.ForeignKey(Collection, models.CASCADE, null=True, related_name="+")  # none: the whole archive
    frequency = models.CharField(_("how often"), max_length=10, choices=Frequency, default=Frequency.MONTHLY)
    recipients = models.JSONField()  # e-mail addresses
    next_since = models.DateField()  # the first day of the period that is to be mailed next
    set_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.get_frequency_display()


class ReportMessage(models.Model):
    """One period's report to one address."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        SENDING = "sending", _("Delivery status unknown")  # for a moment, unless the worker dies while sending
        SENT = "sent", _("Sent")
        FILED = "filed", _("In the outbox folder, not sent")
        FAILED = "failed", _("Not delivered")

    mail = models.ForeignKey(ReportMail, models.CASCADE, related_name="messages")
    address = models.CharField(max_length=254)
    since = models.DateField()
    until = models.DateField()  # inclusive
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    trouble = models.CharField(max_length=500, blank=True)
    queued_at = models.DateTimeField(default=timezone.now)
    tried_at = models.DateTimeField(null=True)
