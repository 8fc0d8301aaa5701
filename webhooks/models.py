import secrets
from datetime import timedelta
from typing import Any

from cryptography.fernet import InvalidToken
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models import Collection
from core.db.tracked import Tracked
from core.sealing import seal, unseal
from core.web.listing import Badge

MAX_URL = 2000
FAILURES_IN_A_ROW = 3  # after so many, the fault is taken for the receiver's and not one message's
FAILING_AFTER = timedelta(minutes=15)  # longer than a receiver's restart


class EventType(models.TextChoices):
    CAPTURE_FINISHED = "capture.finished", _("A capture finished")
    CAPTURE_FAILED = "capture.failed", _("A capture failed")
    FINDINGS_RAISED = "findings.raised", _("The checks found something")
    ANSWER_RECORDED = "answer.recorded", _("An owner's answer was recorded")
    RECORD_PUBLISHED = "record.published", _("A record became public")
    RECORD_WITHDRAWN = "record.withdrawn", _("A record was withdrawn")
    TEST = "webhook.test", _("Test")


SUBSCRIBABLE = [(event.value, event.label) for event in EventType if event != EventType.TEST]


def new_message_id() -> str:
    """Return a random id. A row's number would be used again after a restore, and receivers would drop the message."""
    return f"msg_{secrets.token_hex(10)}"


class SealedAddressField(models.TextField):
    """An address that is stored encrypted, since many hold a token. It reads as empty under another secret key."""

    PURPOSE = "webhook address"

    def get_prep_value(self, value: Any) -> str:
        return seal(self.PURPOSE, value)

    def from_db_value(self, value: str, *context: Any) -> str:
        try:
            return unseal(self.PURPOSE, value)
        except InvalidToken:
            return ""


class WebhookQuerySet(models.QuerySet["Webhook"]):
    def active(self) -> "WebhookQuerySet":
        return self.filter(is_paused=False)


class Webhook(Tracked):
    """An address that is told of events. A worker leases it for one message at a time."""

    QUIET = ("lease_until", "attempt", "rests_until")

    name = models.CharField(_("name"), max_length=100, unique=True)
    url = SealedAddressField(_("address"))
    events = models.JSONField(default=list)
    collection = models.ForeignKey(Collection, models.CASCADE, null=True, blank=True, related_name="+")  # none: all
    sealed_secret = models.TextField()
    is_paused = models.BooleanField(default=False)

    failures = models.PositiveIntegerField(default=0)  # since the last success
    failing_since = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)
    rests_until = models.DateTimeField(null=True)
    lease_until = models.DateTimeField(null=True)
    attempt = models.PositiveBigIntegerField(default=0)

    objects = WebhookQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("webhooks:webhook", args=[self.pk])

    @property
    def event_labels(self) -> list[str]:
        return [str(EventType(event).label) for event in self.events]

    @property
    def keeps_failing(self) -> bool:
        is_old = self.failing_since is not None and self.failing_since < timezone.now() - FAILING_AFTER
        return is_old and self.failures >= FAILURES_IN_A_ROW

    @property
    def badge(self) -> Badge:
        if self.is_paused:
            return Badge(str(_("Paused")), "busy")
        return Badge(str(_("Failing")), "bad") if self.failures else Badge(str(_("Active")), "good")


class Delivery(Tracked):
    """One event for one webhook. It holds only ids and codes, so no erasure or takedown has to look here."""

    QUIET = ("goes_first",)

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        DELIVERED = "delivered", _("Delivered")
        FAILED = "failed", _("Given up")
        HELD = "held", _("Held back")  # by a restore

    # No constraint: deleting a webhook must not undo an action that is just queueing for it. Pruning takes such rows.
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_constraint=False)
    message_id = models.CharField(max_length=40, default=new_message_id)
    event = models.CharField(max_length=30, choices=EventType)
    data = models.JSONField(default=dict)
    happened_at = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    queued_at = models.DateTimeField(default=timezone.now, db_index=True)
    due_at = models.DateTimeField(default=timezone.now)
    goes_first = models.BooleanField(default=False)  # a person is waiting to see its result
    tries = models.PositiveSmallIntegerField(default=0)
    tried_at = models.DateTimeField(null=True)
    status = models.PositiveSmallIntegerField(null=True)  # HTTP's, of the last try
    problem = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [models.Index(fields=["webhook", "state", "-goes_first", "due_at", "id"], name="next_deliveries")]

    def __str__(self) -> str:
        return self.message_id

    @property
    def badge(self) -> Badge:
        tones: dict[str, str] = {self.State.WAITING: "busy", self.State.DELIVERED: "good", self.State.FAILED: "bad"}
        return Badge(self.get_state_display(), tones.get(self.state, ""))
