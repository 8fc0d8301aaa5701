from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core.db.tracked import Tracked

KEPT = timedelta(days=7)


def packages_folder() -> Path:
    return settings.CAPTURES_DIR / "packages"


def datasets_folder() -> Path:
    return settings.CAPTURES_DIR / "datasets"


class Build(Tracked):
    """A download that acquisition.building makes from archived content. Its file is kept for a week."""

    QUIET = ("attempt", "failures", "held_until")

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        RUNNING = "running", _("Building")
        FINISHED = "finished", _("Ready")
        FAILED = "failed", _("Failed")
        WITHDRAWN = "withdrawn", _("Withdrawn")

    UNDER_WAY = (State.WAITING, State.RUNNING)

    requested_at = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    attempt = models.PositiveIntegerField(default=0)
    failures = models.PositiveSmallIntegerField(default=0)  # attempts since it was last asked for
    held_until = models.DateTimeField(null=True)  # a worker's lease, or the pause before the next attempt
    percent = models.PositiveSmallIntegerField(default=0)
    message = models.TextField(blank=True)  # what went wrong, and what to do

    ended_at = models.DateTimeField(null=True)
    size = models.PositiveBigIntegerField(null=True)
    sha256 = models.CharField(max_length=64, blank=True)

    class Meta:
        abstract = True

    @property
    def folder(self) -> Path:
        """Return this attempt's own folder, so that a stalled worker that wakes cannot touch a later one's file."""
        raise NotImplementedError

    @property
    def is_under_way(self) -> bool:
        return self.state in self.UNDER_WAY

    @property
    def kept_until(self) -> datetime | None:
        return self.ended_at and self.ended_at + KEPT
