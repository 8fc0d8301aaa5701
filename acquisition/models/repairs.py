from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from acquisition.models.captures import Capture, attempt_folder
from core.db.tracked import Tracked

UNDO_DAYS = 30


class Patch(models.Model):
    """URLs that are fetched after a capture has finished, and added to it in a WARC file of their own."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        RUNNING = "running", _("Running")
        INDEXING = "indexing", _("Indexing")
        FINISHED = "finished", _("Finished")
        FAILED = "failed", _("Failed")

    UNDER_WAY = (State.WAITING, State.RUNNING, State.INDEXING)

    capture = models.ForeignKey(Capture, models.CASCADE, related_name="patches")
    wanted = models.JSONField()  # crawler.patching.Wanted, as lists
    crawl_settings = models.JSONField()
    state = models.CharField(max_length=20, choices=State, default=State.WAITING, db_index=True)
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    requested_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    lease_until = models.DateTimeField(null=True)
    attempt = models.PositiveIntegerField(default=0)
    message = models.TextField(blank=True)  # how it ended

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Patch {self.pk}"

    @property
    def is_under_way(self) -> bool:
        return self.state in self.UNDER_WAY

    @property
    def folder(self) -> Path:
        return attempt_folder(self.capture_id, 0).with_name(f"patch-{self.pk}-{self.attempt}")


class Deletion(Tracked):
    """Who deleted a capture, and why. The capture's row stays, so that its crawl and its files still name it."""

    capture = models.OneToOneField(Capture, models.CASCADE, primary_key=True, related_name="deletion")
    former_state = models.CharField(max_length=20)
    reason = models.CharField(max_length=500)
    deleted_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    deleted_at = models.DateTimeField(default=timezone.now)
    purged_at = models.DateTimeField(null=True)

    @property
    def undo_until(self) -> datetime:
        return self.deleted_at + timedelta(days=UNDO_DAYS)

    @property
    def can_be_undone(self) -> bool:
        return not self.purged_at and timezone.now() < self.undo_until
