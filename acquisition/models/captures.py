from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models import Site
from collection.timeline import Actor
from core.db.tracked import Tracked
from crawler.settings import Settings
from crawler.urls import host_of

# Any number from 0 to 100 is a priority. The lower goes first, both for a worker's thread and at a host.
FIRST_PRIORITY = 0
USUAL_PRIORITY = 50


def attempt_folder(capture_id: int, attempt: int) -> Path:
    """Return an attempt's own folder, so that a stalled worker that wakes cannot touch a later attempt's files."""
    return settings.CAPTURES_DIR / f"{capture_id // 1000:04d}" / str(capture_id) / str(attempt)


class Capture(Tracked):
    """One site at one time. It goes from waiting to running to indexing, and may be paused on the way.

    It ends as finished if it got a seed, even where someone stopped it early: only a finished capture can be replayed.
    With no seed, it ends as stopped if someone stopped it, and otherwise as failed.
    """

    QUIET = ("worker", "lease_until", "attempt", "index_attempt", "deaths", "has_renderings")

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        RUNNING = "running", _("Running")
        PAUSED = "paused", _("Paused")
        INDEXING = "indexing", _("Indexing")
        FINISHED = "finished", _("Finished")
        FAILED = "failed", _("Failed")
        STOPPED = "stopped", _("Stopped")
        DELETED = "deleted", _("Deleted")  # see acquisition.captures.deletion

    class Halt(models.TextChoices):
        """Why it is not to go on. The worker that is running it notices within a second or two."""

        PAUSE = "pause"
        DISK = "disk"  # a pause that ends by itself once there is room
        STOP = "stop"  # stays when the capture has ended
        PROXY = "proxy"  # it has ended with nothing, since the institution's proxy failed its seeds

    UNDER_WAY = (State.WAITING, State.RUNNING, State.PAUSED, State.INDEXING)

    site = models.ForeignKey(Site, models.PROTECT, related_name="captures", db_index=False)
    state = models.CharField(max_length=20, choices=State, default=State.WAITING, db_index=True)
    crawl_settings = models.JSONField()  # a crawler.settings.Settings, frozen when the capture was asked for
    added_rules = models.JSONField(default=list)  # exclusions added while it was under way
    host = models.CharField(max_length=300, blank=True)  # of its first seed
    priority = models.PositiveSmallIntegerField(default=USUAL_PRIORITY)
    not_before = models.DateTimeField(null=True)
    halt = models.CharField(max_length=10, choices=Halt, blank=True)
    is_test = models.BooleanField(default=False)
    # A page that was asked for by itself. It does not stand for its site, and is compared with no other capture.
    is_single_page = models.BooleanField(default=False, db_default=False)
    is_kept = models.BooleanField(default=False)  # a test that is not to be discarded
    withheld = models.BooleanField(default=False)
    signed_in = models.BooleanField(default=False)  # it holds what the site shows to a member
    staff_only = models.BooleanField(default=False)  # for that reason, or see `is_unlisted`, until a curator opens it
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    requested_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    # The claim of whoever is running or indexing it.
    worker = models.CharField(max_length=200, blank=True)
    lease_until = models.DateTimeField(null=True)
    attempt = models.PositiveIntegerField(default=0)
    index_attempt = models.PositiveIntegerField(default=0)
    deaths = models.PositiveSmallIntegerField(default=0)  # of workers that were running it, since it last got anywhere
    proxy_failed_at = models.DateTimeField(null=True)  # when it began to wait for the institution's proxy

    url_count = models.PositiveIntegerField(default=0)
    byte_count = models.PositiveBigIntegerField(default=0)
    error_count = models.PositiveIntegerField(default=0)
    queued_count = models.PositiveIntegerField(default=0)

    # Known once it is indexed.
    entry_url = models.TextField(blank=True)  # where the first captured seed led
    captured_at = models.DateTimeField(null=True)  # when that page was fetched
    message = models.TextField(blank=True)  # what went wrong, and what to do
    has_renderings = models.BooleanField(null=True)  # None if it is not known: see acquisition.content.may_be_rendered

    class Meta:
        indexes = [
            # All that the progress report reads. A capture enters it once, when it ends.
            models.Index(
                fields=["state", "finished_at", "requested_at", "is_test", "site", "url_count"],
                condition=models.Q(finished_at__isnull=False),
                name="ended_captures",
            ),
            models.Index(fields=["site", "state", "is_test", "id", "url_count"]),  # for counts across a collection
            models.Index(fields=["site"], condition=models.Q(withheld=True), name="withheld_captures"),
            models.Index(fields=["site"], condition=models.Q(staff_only=True), name="staff_only_captures"),
            models.Index(fields=["id"], condition=models.Q(halt="pause"), name="paused_captures"),
            models.Index(fields=["site"], condition=models.Q(halt="proxy"), name="proxy_stopped_captures"),
            models.Index(fields=["id"], condition=models.Q(is_test=True), name="test_captures"),
            models.Index(fields=["changed_at"], name="changed_captures"),  # for acquisition.sweeps
        ]

    def __str__(self) -> str:
        return f"Capture {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("acquisition:capture", args=[self.pk])

    @property
    def seed_url(self) -> str:
        """Return the first seed, with its #/route if it has one."""
        seeds = self.crawl_settings.get("routed_seeds") or self.crawl_settings.get("seeds", ())
        return next(iter(seeds), self.entry_url)

    @property
    def at(self) -> datetime:
        """Return the time that identifies this capture to people."""
        return self.captured_at or self.started_at or self.requested_at

    @property
    def is_imported(self) -> bool:
        """Return whether another tool made it. If so it has no settings, log or folder; its files are in `imports`."""
        return not self.crawl_settings

    @property
    def is_unlisted(self) -> bool:
        """Return whether it is a single page that, for readers, only an unlisted link opens."""
        return self.staff_only and self.is_single_page and not self.signed_in

    @property
    def is_under_way(self) -> bool:
        return self.state in self.UNDER_WAY

    @property
    def takes_orders(self) -> bool:
        """Return whether it can still be paused, resumed or stopped."""
        return self.is_under_way and self.state != self.State.INDEXING and not self.stopped_early

    @property
    def stopped_early(self) -> bool:
        return self.halt == self.Halt.STOP

    @property
    def folder(self) -> Path:
        return attempt_folder(self.pk, self.attempt)


def build_capture(
    site: Site,
    frozen: Settings,
    actor: Actor,
    *,
    priority: int = USUAL_PRIORITY,
    not_before: datetime | None = None,
    is_test: bool = False,
) -> Capture:
    """Return an unsaved capture. `frozen` must have a seed. After saving it, enqueue `tasks.wake_dispatcher`."""
    return Capture(
        site_id=site.pk,
        crawl_settings=frozen.to_json(),
        host=host_of(frozen.seeds[0])[:300],
        requested_by=actor,
        priority=priority,
        not_before=not_before,
        is_test=is_test,
    )


class Worker(models.Model):
    """A worker process, for as long as it keeps saying that it is there."""

    name = models.CharField(max_length=200, unique=True)
    queue = models.CharField(max_length=20)
    seen_at = models.DateTimeField()
    urls_per_second = models.FloatField(default=0)
    bytes_per_second = models.FloatField(default=0)
    browser_problem = models.TextField(blank=True)  # why a crawl worker can render no pages, and what to do

    def __str__(self) -> str:
        return self.name
