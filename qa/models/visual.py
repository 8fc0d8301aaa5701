from django.db import models

from access.models import BrowserJob
from acquisition.models import Capture
from core.db.tracked import Tracked

POOR_PICTURE, POOR_TEXT = 0.75, 0.8  # a match below either is poor


class VisualCheck(BrowserJob, Tracked):
    """A capture's entry page and sampled pages, replayed in a browser."""

    QUIET = ("tries", "is_wanted")
    SHOWS = ("pages",)

    capture = models.OneToOneField(Capture, models.CASCADE, primary_key=True, related_name="visual_check")

    class Meta:
        indexes = [models.Index(fields=["capture"], condition=models.Q(due_at__isnull=False), name="visual_checks_due")]


class ReplayedPage(models.Model):
    visual_check = models.ForeignKey(VisualCheck, models.CASCADE, related_name="pages")
    url = models.TextField()
    was_shown = models.BooleanField(default=True)  # if not, the browser crashed or ran out of time
    failed_requests = models.JSONField(default=list)  # each with url, method, and the site's own status or else 0

    # From 0 to 1, against what the browser showed at capture; None where that was not kept.
    picture_match = models.FloatField(null=True)
    text_match = models.FloatField(null=True)

    # WebP. They are dropped once a later capture is checked, unless the match is poor.
    picture = models.BinaryField(null=True)
    difference = models.BinaryField(null=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.url

    @property
    def is_poor(self) -> bool:
        matches = (self.picture_match, POOR_PICTURE), (self.text_match, POOR_TEXT)
        return any(match is not None and match < least for match, least in matches)
