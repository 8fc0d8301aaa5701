import secrets

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models import Collection, Contact, Site
from core.db.tracked import Tracked
from core.languages.catalogues import ENGLISH, MAX_CODE
from notification.models.setup import LetterKind


def new_token() -> str:
    return secrets.token_hex(20)


class Round(Tracked):
    """One letter to the owners of chosen sites. Nothing is sent until a person releases it."""

    class State(models.TextChoices):
        DRAFT = "draft", _("Draft")
        RELEASED = "released", _("Released")
        PAUSED = "paused", _("Paused")
        STOPPED = "stopped", _("Stopped")

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="rounds")
    name = models.CharField(_("name"), max_length=200)
    kind = models.CharField(_("letter"), max_length=20, choices=LetterKind)
    state = models.CharField(max_length=20, choices=State, default=State.DRAFT)
    subject = models.CharField(max_length=200, blank=True)  # with `text`, the letter as it stood at the release
    text = models.TextField(blank=True)
    # The same for each language that an owner may want, each with its language, subject and text.
    versions = models.JSONField(default=dict)
    left_out = models.JSONField(default=dict)  # how many of the chosen sites, by the reason
    left_out_sites = models.JSONField(default=dict)  # their ids, by the reason
    pause_reason = models.CharField(max_length=500, blank=True)  # what the mail server said
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    released_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    released_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("notification:round", args=[self.pk])


class Notice(Tracked):
    """One message to one contact, about all of their sites; or a letter or call that staff have logged."""

    QUIET = ("claimed_at", "not_before", "deferrals", "refused_at", "refusal", "is_to_be_settled")
    SHOWS = ("attempts",)

    class State(models.TextChoices):
        DRAFT = "draft", _("Draft")
        QUEUED = "queued", _("Waiting to be sent")
        SENDING = "sending", _("Being sent")
        SENT = "sent", _("Sent")
        FILED = "filed", _("In the outbox folder, not sent")
        UNKNOWN = "unknown", _("Delivery unknown")
        BOUNCED = "bounced", _("Undeliverable")
        REFUSED = "refused", _("Refused")  # with no fault found in the address, so it is no failed attempt
        CANCELLED = "cancelled", _("Cancelled")

    ON_ITS_WAY = (State.QUEUED, State.SENDING, State.UNKNOWN)  # so its sites are not to be written to again

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="notices")
    round = models.ForeignKey(Round, models.CASCADE, null=True, related_name="notices")
    kind = models.CharField(_("letter"), max_length=20, choices=LetterKind)
    channel = models.CharField(max_length=10, choices=Contact.Kind, default=Contact.Kind.EMAIL)
    address = models.CharField(max_length=500, db_index=True)  # an e-mail address is in lower case
    name = models.CharField(max_length=200, blank=True)
    state = models.CharField(max_length=20, choices=State, default=State.QUEUED)
    token = models.CharField(max_length=40, unique=True, default=new_token)  # opens the owner's page
    link_is_closed = models.BooleanField(default=False)
    reference = models.CharField(max_length=40, unique=True, default=new_token)  # in the Message-ID, which is no secret
    subject = models.TextField(blank=True)  # with `text`, what went out
    text = models.TextField(blank=True)
    language = models.CharField(max_length=MAX_CODE, default=ENGLISH)  # of those two
    owners_language = models.CharField(max_length=MAX_CODE, blank=True)  # asked for on the owner's page
    detail = models.TextField(blank=True)  # what a mail server said, or the note on a call
    is_logged = models.BooleanField(default=False)  # staff made this contact themselves
    logged_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    not_before = models.DateTimeField(null=True)
    deferrals = models.PositiveSmallIntegerField(default=0)
    claimed_at = models.DateTimeField(null=True, db_index=True)
    sent_at = models.DateTimeField(null=True)
    delayed_at = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)
    refused_at = models.DateTimeField(null=True, blank=True)  # for the first time, with no fault found in the address
    refusal = models.CharField(max_length=16, blank=True)  # its fingerprint, for as long as it counts towards a pause
    is_to_be_settled = models.BooleanField(default=False)  # its sites have still to learn that it went out

    class Meta:
        indexes = [
            models.Index(fields=["state", "id"]),
            models.Index(fields=["id"], condition=models.Q(is_to_be_settled=True), name="unsettled_notices"),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} to {self.address}"

    def get_absolute_url(self) -> str:
        return reverse("notification:notice", args=[self.pk])

    @property
    def link(self) -> str:
        return settings.APP_URL + reverse("notification:answer", args=[self.token])


class Attempt(models.Model):
    """One site's entry in a notice."""

    MAX_TRIES = 3

    notice = models.ForeignKey(Notice, models.CASCADE, related_name="attempts")
    site = models.ForeignKey(Site, models.CASCADE, related_name="notice_attempts")
    number = models.PositiveSmallIntegerField(default=1)  # 0 for what staff have logged
    paths = models.JSONField(default=list)  # for a letter about robots.txt

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["notice", "site"], name="a_site_once_in_a_notice")]

    @property
    def is_last(self) -> bool:
        """Return whether no attempt follows automatically if this one bounces. A new address begins a new series."""
        return self.number % self.MAX_TRIES == 0
