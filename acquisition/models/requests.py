from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from acquisition.models.windows import EventWindow
from collection.models import Bucket, Site
from collection.profiles import ProfileField
from core.db.tracked import Tracked


class CrawlRequest(Tracked):
    """A period in which a site is in a bucket. It is kept as history: a change stops it, and starts another."""

    QUIET = ("standing",)
    SHOWS = ("site__url",)

    class Origin(models.TextChoices):
        APPROVAL = "approval", _("First capture")
        FREQUENCY = "frequency", _("The site's frequency")
        STAFF = "staff", _("Added by staff")
        WINDOW = "window", _("Event window")

    class Standing(models.TextChoices):
        """What the scheduler has still to do about it."""

        ACTIVE = "active"
        HELD = "held"  # in "once", until whatever forbids its capture is lifted
        LEAVING = "leaving"  # stopped by deactivation, which the bucket's next crawl will record
        SUSPENDED = "suspended"  # likewise, and recorded; reactivation starts both kinds anew
        DONE = "done"

    site = models.ForeignKey(Site, models.CASCADE, related_name="crawl_requests")
    bucket = models.ForeignKey(Bucket, models.RESTRICT, related_name="requests", db_index=False)
    profile = ProfileField()  # None is the site's own, as it stands at each crawl
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.STAFF)
    window = models.ForeignKey(EventWindow, models.RESTRICT, null=True, related_name="requests", db_index=False)
    standing = models.CharField(max_length=10, choices=Standing, default=Standing.ACTIVE)
    started_at = models.DateTimeField()
    started_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    stopped_at = models.DateTimeField(null=True)
    stopped_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    stop_reason = models.CharField(max_length=500, blank=True)

    class Meta:
        indexes = [models.Index(fields=["bucket", "standing", "started_at"])]
        constraints = [
            models.UniqueConstraint(
                fields=["site", "bucket"], condition=Q(stopped_at=None, window=None), name="one_stay_per_bucket"
            ),
            models.UniqueConstraint(
                fields=["window", "site"],
                condition=Q(stopped_at=None, window__isnull=False),
                name="one_stay_per_window",
            ),
        ]
