from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models import Site


def attempt_folder(capture_id: int, attempt: int) -> Path:
    """Each attempt writes to a folder of its own, so a stalled worker that wakes cannot touch a later one's files."""
    return settings.CAPTURES_DIR / f"{capture_id // 1000:04d}" / str(capture_id) / str(attempt)


class Capture(models.Model):
    """One site at one time. It goes from waiting to running to indexing, and ends as finished or failed."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        RUNNING = "running", _("Running")
        INDEXING = "indexing", _("Indexing")
        FINISHED = "finished", _("Finished")
        FAILED = "failed", _("Failed")

    UNDER_WAY = (State.WAITING, State.RUNNING, State.INDEXING)

    site = models.ForeignKey(Site, models.PROTECT, related_name="captures")
    state = models.CharField(max_length=20, choices=State, default=State.WAITING, db_index=True)
    crawl_settings = models.JSONField()  # a crawler.settings.Settings, frozen when the capture was asked for
    is_test = models.BooleanField(default=False)
    withheld = models.BooleanField(default=False)
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    requested_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    # The claim of whoever is running or indexing it.
    worker = models.CharField(max_length=200, blank=True)
    lease_until = models.DateTimeField(null=True)
    attempt = models.PositiveIntegerField(default=0)
    index_attempt = models.PositiveIntegerField(default=0)

    url_count = models.PositiveIntegerField(default=0)
    byte_count = models.PositiveBigIntegerField(default=0)
    error_count = models.PositiveIntegerField(default=0)
    queued_count = models.PositiveIntegerField(default=0)

    # Known once it is indexed.
    entry_url = models.TextField(blank=True)  # where the first captured seed led
    captured_at = models.DateTimeField(null=True)  # when that page was fetched
    message = models.TextField(blank=True)  # what went wrong, and what to do

    def __str__(self) -> str:
        return f"Capture {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("acquisition:capture", args=[self.pk])

    @property
    def seed_url(self) -> str:
        return self.crawl_settings["seeds"][0]

    @property
    def is_under_way(self) -> bool:
        return self.state in self.UNDER_WAY

    @property
    def folder(self) -> Path:
        return attempt_folder(self.pk, self.attempt)


class Worker(models.Model):
    """A worker process, for as long as it keeps saying that it is there."""

    name = models.CharField(max_length=200, unique=True)
    queue = models.CharField(max_length=20)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
