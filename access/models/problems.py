from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from acquisition.models import Capture
from core.db.tracked import Tracked


class ProblemReport(Tracked):
    """What a reader found wrong with an archived page."""

    class Kind(models.TextChoices):
        LOOKS = "looks", _("The page looks wrong")
        MISSING = "missing", _("A page, picture or file is missing")
        BROKEN = "broken", _("Something does not play or work")
        OBJECTION = "objection", _("It should not be shown")
        OTHER = "other", _("Something else")

    class State(models.TextChoices):
        PENDING = "pending", _("Open")
        CLOSED = "closed", _("Closed")

    capture = models.ForeignKey(Capture, models.CASCADE, related_name="problem_reports")
    url = models.TextField()
    kind = models.CharField(_("what is wrong?"), max_length=10, choices=Kind)
    text = models.TextField(_("details"), max_length=4000, blank=True)
    email = models.EmailField(
        _("your e-mail address"), blank=True, help_text=_("Only if you would like an answer. It is never shown.")
    )
    sender = models.CharField(max_length=64, editable=False)  # a keyed hash of a network address, for the rate limit
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    closed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    closed_at = models.DateTimeField(null=True)
    outcome = models.CharField(_("what was done"), max_length=500, blank=True)

    def __str__(self) -> str:
        return self.get_kind_display()

    def get_absolute_url(self) -> str:
        return reverse("access:problem", args=[self.pk])


class Miss(Tracked):
    """A URL that was asked for, and not found, while staff replayed one capture alone."""

    capture = models.ForeignKey(Capture, models.CASCADE, related_name="misses", db_index=False)
    url = models.TextField()
    url_hash = models.CharField(max_length=40)  # a URL can be too long for an index
    referrer = models.TextField(blank=True)  # the page that first asked for it
    is_page = models.BooleanField(default=False)  # a link that was followed, or a frame; not an embedded file
    count = models.PositiveIntegerField(default=1)
    seen_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["capture", "url_hash"], name="one_miss_per_url")]

    def __str__(self) -> str:
        return self.url
