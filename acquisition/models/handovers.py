from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models import Bucket, Role
from core.db.tracked import Tracked

USUAL_HOURS, MOST_HOURS = 48, 90 * 24


class HandoverQuerySet(models.QuerySet["Handover"]):
    def in_force(self) -> "HandoverQuerySet":
        """An agent that has lost its role or its account can deliver nothing, so the bucket is ours meanwhile."""
        return self.filter(
            agent__is_active=True,
            agent__roles__name=Role.Name.AGENT,
            agent__roles__collection=models.F("bucket__collection"),
        )


class Handover(Tracked):
    """That an outside agent captures a bucket's crawls, in place of our own workers."""

    SHOWS = ("bucket__name", "bucket__rule")

    bucket = models.OneToOneField(Bucket, models.CASCADE, primary_key=True, related_name="handover")
    agent = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    hours_allowed = models.PositiveSmallIntegerField(
        _("hours allowed"),
        default=USUAL_HOURS,
        validators=[MinValueValidator(1), MaxValueValidator(MOST_HOURS)],
        help_text=_("From the start of a crawl until its files must be here. After that, staff get an alert."),
    )
    handed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    handed_at = models.DateTimeField(default=timezone.now)

    objects = HandoverQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.bucket}: {self.agent}"
