from django.db import models
from django.utils import timezone

from acquisition.models import Capture, Resource


class BrowserJob(models.Model):
    """Work on a capture that needs a browser, and that nothing waits for. access.thumbnails.browser_jobs does it."""

    due_at = models.DateTimeField(null=True, default=timezone.now)  # None once it is done; while claimed, the lease
    tries = models.PositiveSmallIntegerField(default=0)
    is_wanted = models.BooleanField(default=False)  # someone is waiting for it
    done_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True


class Thumbnail(BrowserJob):
    """Of a capture's entry page. It is kept here, so that every machine has it and it goes with its capture."""

    capture = models.OneToOneField(Capture, models.CASCADE, primary_key=True, related_name="thumbnail")
    image = models.BinaryField(null=True)  # WebP; None if there is nothing to show

    class Meta:
        indexes = [models.Index(fields=["capture"], condition=models.Q(due_at__isnull=False), name="thumbnails_due")]


class ThumbnailPart(models.Model):
    """Something that a thumbnail may show. While that is closed to a viewer, so is the thumbnail."""

    thumbnail = models.ForeignKey(Thumbnail, models.CASCADE, related_name="parts")
    resource = models.ForeignKey(Resource, models.CASCADE, related_name="+")
