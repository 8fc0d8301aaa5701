from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from acquisition.models import Capture
from collection.models import Collection, Site
from core.db.tracked import Tracked
from core.web.listing import Badge

MAX_NOTE = 4000


class Case(Tracked):
    """An item of the queue: a site with the captures of it that wait for review. A verdict on them ends it."""

    site = models.OneToOneField(Site, models.CASCADE, related_name="qa_case")
    capture = models.ForeignKey(Capture, models.CASCADE, related_name="+")  # the worst, and of those the latest
    capture_count = models.PositiveIntegerField(default=1)
    reason = models.CharField(max_length=10)  # that capture's
    score = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField()  # of the one that has waited longest
    holder = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    held_until = models.DateTimeField(null=True)  # none where it was assigned, which lasts

    def __str__(self) -> str:
        return f"Case {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("qa:review", args=[self.capture_id])

    @property
    def held_by(self) -> User | None:
        return None if self.held_until and self.held_until <= timezone.now() else self.holder

    @property
    def is_overdue(self) -> bool:
        return self.due_at < timezone.now()


class Review(Tracked):
    """What a person concluded. Its notes are for reviewers and curators alone."""

    class Verdict(models.TextChoices):
        ACCEPT = "accept", _("Accept")
        ISSUES = "accept-with-issues", _("Accept with issues")
        RECAPTURE = "recapture", _("Recapture")
        WITHHOLD = "withhold", _("Withhold")

    OUTCOMES = {
        Verdict.ACCEPT: (_("Accepted"), "good"),
        Verdict.ISSUES: (_("Accepted with issues"), "good"),
        Verdict.RECAPTURE: (_("To be recaptured"), "busy"),
        Verdict.WITHHOLD: (_("Withheld"), "bad"),
    }

    capture = models.ForeignKey(Capture, models.CASCADE, related_name="reviews")
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    verdict = models.CharField(_("verdict"), max_length=20, choices=Verdict)
    settings_verified = models.BooleanField(_("Settings and metadata are right"), default=False)
    stylesheet_verified = models.BooleanField(_("The stylesheet is there"), default=False)
    content_verified = models.BooleanField(_("Highly significant content is there"), default=False)
    pages_seen = models.PositiveIntegerField(default=0)
    issues = models.TextField(_("outstanding issues"), max_length=MAX_NOTE, blank=True)
    actions = models.TextField(_("actions taken"), max_length=MAX_NOTE, blank=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.get_verdict_display()

    @property
    def badge(self) -> Badge:
        text, tone = self.OUTCOMES[self.Verdict(self.verdict)]
        return Badge(str(text), tone)

    @property
    def verified(self) -> list[str]:
        """Return a word for each item of the checklist that was ticked."""
        words = (_("settings"), _("stylesheet"), _("significant content"))
        ticks = (self.settings_verified, self.stylesheet_verified, self.content_verified)
        return [str(word) for word, is_ticked in zip(words, ticks, strict=True) if is_ticked]


class ReviewRound(Tracked):
    """A saved list of what was captured since the last round."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="qa_rounds", db_index=False)
    number = models.PositiveIntegerField()
    since = models.DateTimeField(null=True)
    started_at = models.DateTimeField(default=timezone.now)
    started_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")

    class Meta:
        db_table = "qa_round"
        verbose_name = "round"
        constraints = [models.UniqueConstraint(fields=["collection", "number"], name="one_round_per_number")]

    def __str__(self) -> str:
        return _("Round %d") % self.number

    def get_absolute_url(self) -> str:
        return f"{reverse('qa:checks', args=[self.collection.slug])}?round={self.number}"


class Referral(Tracked):
    """A case on the acquisition specialists' worklist."""

    capture = models.ForeignKey(Capture, models.CASCADE, related_name="referrals")
    request = models.TextField(max_length=MAX_NOTE)
    sent_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    sent_at = models.DateTimeField(default=timezone.now)
    answer = models.TextField(max_length=MAX_NOTE, blank=True)
    closed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    closed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Referral {self.pk}"
