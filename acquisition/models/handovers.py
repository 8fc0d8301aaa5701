from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models import Bucket, Role
from core.db.tracked import Tracked

DEFAULT_HOURS = 48
MAX_HOURS = 90 * 24


class HandoverQuerySet(models.QuerySet["Handover"]):
    def in_force(self) -> "HandoverQuerySet":
        """Leave out agents that have lost their role or account. They can deliver nothing, so the bucket is ours."""
        return self.filter(
            agent__is_active=True,
            agent__roles__name=Role.Name.AGENT,
            agent__roles__collection=models.F("bucket__collection"),
        )


class Handover(Tracked):
    """An outside agent's assignment to capture a bucket's crawls, in place of our own workers."""

    SHOWS = ("bucket__name", "bucket__rule")

    bucket = models.OneToOneField(Bucket, models.CASCADE, primary_key=True, related_name="handover")
    agent = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    hours_allowed = models.PositiveSmallIntegerField(
        _("hours allowed"),
        default=DEFAULT_HOURS,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_HOURS)],
        help_text=_("From the start of a crawl until its files must be here. After that, staff get an alert."),
    )
    handed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    handed_at = models.DateTimeField(default=timezone.now)

    objects = HandoverQuerySet.as_manager()
