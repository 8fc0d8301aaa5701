from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from acquisition.models.captures import Capture
from acquisition.models.requests import CrawlRequest
from collection.models import Bucket
from core.db.tracked import Tracked


class Reason(models.TextChoices):
    """Why a site was not captured."""

    CLOSED = "closed", _("The collection is closed.")
    NOT_STARTED = "not-started", _("Crawls wait for the collection's start date.")
    ENDED = "ended", _("The collection's end date has passed.")
    BUDGET = "budget", _("The collection's storage budget is used up.")
    INACTIVE = "inactive", _("The site is inactive.")
    NO_SEEDS = "no-seeds", _("The site has no current seed.")
    FORBIDDEN = "forbidden", _("Capturing the site is not allowed.")
    PROFILE = "profile", _("The profile cannot be used.")
    STILL_RUNNING = "still-running", _("Its last capture in this bucket was still under way.")
    FAILED = "failed", _("The capture failed.")
    STOPPED = "stopped", _("The capture was stopped.")
    NOT_FETCHED = "not-fetched", _("The agent had not yet fetched an earlier crawl of it.")
    NOT_DELIVERED = "not-delivered", _("The agent did not deliver it.")


class Crawl(Tracked):
    """One numbered run of a bucket."""

    bucket = models.ForeignKey(Bucket, models.RESTRICT, related_name="crawls", db_index=False)
    number = models.PositiveIntegerField()
    due_at = models.DateTimeField(null=True)  # its scheduled time; none in "once", or if a person started it
    missed_turns = models.PositiveIntegerField(default=0)  # earlier ones that it stands for, after downtime
    started_at = models.DateTimeField(db_index=True)
    started_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    hold = models.CharField(max_length=20, choices=Reason, blank=True)  # what stopped the whole collection
    is_listed = models.BooleanField(default=False, db_index=True)  # every site has its entry

    # Where its bucket was with an outside agent when it began.
    agent = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    deliver_by = models.DateTimeField(null=True)
    fetched_at = models.DateTimeField(null=True)  # when the agent first read its requests
    agent_finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["bucket", "number"], name="one_crawl_per_number"),
            models.UniqueConstraint(fields=["bucket", "due_at"], name="one_crawl_per_turn"),
        ]

    def __str__(self) -> str:
        return _("%(bucket)s, crawl %(number)d") % {"bucket": self.bucket, "number": self.number}

    def get_absolute_url(self) -> str:
        return reverse("acquisition:crawl", args=[self.pk])


class CrawlEntry(Tracked):
    """What one crawl did about one request: captured or not, and why."""

    SHOWS = ("request__site",)

    class State(models.TextChoices):
        PENDING = "pending", _("Under way")
        CAPTURED = "captured", _("Captured")
        FAILED = "failed", _("Failed")
        SKIPPED = "skipped", _("Skipped")

    crawl = models.ForeignKey(Crawl, models.CASCADE, related_name="entries", db_index=False)
    request = models.ForeignKey(CrawlRequest, models.CASCADE, related_name="entries")
    url = models.TextField()  # the site's, at the time
    capture = models.ForeignKey(Capture, models.SET_NULL, null=True, related_name="crawl_entries")  # the last try
    state = models.CharField(max_length=10, choices=State, default=State.PENDING, db_index=True)
    reason = models.CharField(max_length=20, choices=Reason, blank=True)
    detail = models.TextField(blank=True)
    tries = models.PositiveSmallIntegerField(default=0)
    retry_at = models.DateTimeField(null=True, db_index=True)
    asked_of_agent = models.BooleanField(default=False)  # so the crawl's agent may deliver it
    awaits_agent = models.BooleanField(default=False)  # and has neither done so nor said why not, nor been relieved

    class Meta:
        indexes = [
            models.Index(fields=["crawl", "state"]),
            models.Index(fields=["crawl", "changed_at"]),
            models.Index(fields=["crawl"], condition=models.Q(awaits_agent=True), name="awaited_entries"),
        ]
        constraints = [models.UniqueConstraint(fields=["crawl", "request"], name="one_entry_per_request")]

    def __str__(self) -> str:
        return self.url

    @property
    def why(self) -> str:
        return self.detail or self.get_reason_display()
