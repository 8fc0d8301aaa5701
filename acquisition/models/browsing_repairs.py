from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from acquisition.models.repairs import Patch
from collection.models import Site
from core.db.tracked import Tracked
from crawler.asks import Ask, Kind
from crawler.explain import explain

MAX_DURATION = timedelta(hours=2)


class RepairQuerySet(models.QuerySet["Repair"]):
    def on(self) -> "RepairQuerySet":
        return self.filter(on_until__gt=timezone.now(), patch__state__in=[Patch.State.WAITING, Patch.State.RUNNING])


class Repair(Tracked):
    """A patch that fetches what a reviewer's pages ask for, until it is switched off."""

    QUIET = ("on_until", "ticket", "browser")
    SHOWS = ("patch__state", "patch__message")

    patch = models.OneToOneField(Patch, models.CASCADE, primary_key=True, related_name="repair")
    key = models.CharField(max_length=16, unique=True)  # secret; it stands for the capture in replay addresses
    ticket = models.CharField(max_length=64, blank=True)  # lets one browser in, once
    browser = models.CharField(max_length=64, blank=True)  # what that browser's preview cookie holds
    on_until = models.DateTimeField(null=True)  # the Repair page moves it on, and switching off empties it
    why_off = models.TextField(blank=True)  # unless the reviewer chose it
    is_discarded = models.BooleanField(default=False)
    added_count = models.PositiveIntegerField(default=0)
    refused_count = models.PositiveIntegerField(default=0)  # or failed

    objects = RepairQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Repair {self.pk}"

    @property
    def is_on(self) -> bool:
        is_running = self.patch.state in (Patch.State.WAITING, Patch.State.RUNNING)
        return is_running and self.on_until is not None and self.on_until > timezone.now()

    @property
    def ends_at(self) -> datetime:
        return self.patch.requested_at + MAX_DURATION


class PageRequest(models.Model):
    """What a crawler needs in order to make a page's request."""

    url = models.TextField()
    page = models.TextField(blank=True)
    kind = models.CharField(max_length=10, default=Kind.FILE.value)
    method = models.CharField(max_length=10, default="GET")
    headers = models.JSONField(default=dict)
    body = models.BinaryField(default=b"")
    likeness = models.CharField(max_length=40)  # shared by requests that differ in counters and tokens alone

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.url if self.method == "GET" else f"{self.method} {self.url}"

    def as_ask(self) -> Ask:
        return Ask(self.pk, self.url, self.page, self.kind, self.method, self.headers, bytes(self.body))


class RepairItem(Tracked, PageRequest):
    """One request of a repair, and what came of it."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        FETCHING = "fetching", _("Fetching")
        ADDED = "added", _("Added")
        FAILED = "failed", _("Failed")
        REFUSED = "refused", _("Refused")

    UNDER_WAY = (State.WAITING, State.FETCHING)

    repair = models.ForeignKey(Repair, models.CASCADE, related_name="items", db_index=False)
    digest = models.CharField(max_length=40)  # of the very request
    is_asked = models.BooleanField(default=True)  # by the reviewer's page; the crawler found the others
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    rule = models.TextField(blank=True)  # see crawler.explain
    entry = models.JSONField(null=True)  # crawler.index.Entry, as a dictionary
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repair", "digest"], name="one_item_for_each_request")]
        indexes = [models.Index(fields=["repair", "likeness"]), models.Index(fields=["repair", "state"])]

    @property
    def reason(self) -> str:
        """Return why it was not added, or nothing."""
        if self.state == self.State.FAILED and self.entry:
            return _("The site answered with the error %d.") % self.entry["status"]
        return explain(self.rule)


class RememberedRequest(Tracked, PageRequest):
    """A request that repaired a capture, and that the site's later captures make unasked."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="remembered_requests", db_index=False)
    anchors = models.JSONField(default=list)  # see crawler.capture.recall
    is_for_members = models.BooleanField(default=False)
    obtained_at = models.DateTimeField(default=timezone.now)
    failures = models.PositiveIntegerField(default=0)  # captures in a row that did not get it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "likeness"], name="remembered_once")]

    def as_ask(self) -> Ask:
        return super().as_ask()._replace(anchors=self.anchors, is_for_members=self.is_for_members)
