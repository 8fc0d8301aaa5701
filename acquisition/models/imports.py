from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from acquisition.models.captures import Capture
from acquisition.models.crawls import Crawl
from collection.models import Collection
from core.db.tracked import Tracked


class WarcImport(Tracked):
    """A WARC, ARC or WACZ file from another tool, stored as it came."""

    QUIET = ("lease_until", "attempt", "put_off_count")
    SHOWS = ("captures",)

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        RUNNING = "running", _("Running")
        FINISHED = "finished", _("Finished")
        FAILED = "failed", _("Refused")  # nothing in it could be used, and it is not kept

    collection = models.ForeignKey(Collection, models.PROTECT, related_name="warc_imports")
    crawl = models.ForeignKey(Crawl, models.PROTECT, null=True, related_name="deliveries")  # if its agent sent it
    crawl_number = models.CharField(max_length=100, blank=True)  # its job, according to the server that it came from
    name = models.CharField(max_length=150)
    stored_as = models.CharField(max_length=500)  # in the default storage; empty once an erasure has removed it
    size = models.PositiveBigIntegerField()
    md5 = models.CharField(max_length=32)
    sha1 = models.CharField(max_length=40)
    sha256 = models.CharField(max_length=64)
    uploaded_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    uploaded_at = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=20, choices=State, default=State.WAITING)
    attempt = models.PositiveIntegerField(default=0)
    put_off_count = models.PositiveIntegerField(default=0)  # attempts that met a full disk, and so do not count
    lease_until = models.DateTimeField(null=True)

    captures = models.ManyToManyField(Capture, related_name="imports")
    holds_captures = models.BooleanField(default=False)  # whether those of open sites wait for someone's yes
    # Those that readers could see when it finished, until someone withholds or releases them.
    open_captures = models.ManyToManyField(Capture, related_name="opening_imports")
    record_count = models.PositiveIntegerField(default=0)
    unmatched_count = models.PositiveIntegerField(default=0)  # a delivery's records that are left out of the index
    new_site_count = models.PositiveIntegerField(default=0)
    problems = models.JSONField(default=list)  # sentences for a curator
    known_files = models.JSONField(default=list)  # the SHA-256 of its WARC files that the collection had already
    remarks = models.JSONField(default=list)  # more of them, on what it joined into captures or split

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "sha256"], name="import_a_file_once")]
        indexes = [models.Index(fields=["uploaded_at"], condition=models.Q(state="waiting"), name="waiting_imports")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("acquisition:warc_import", args=[self.pk])

    @property
    def is_under_way(self) -> bool:
        return self.state in (self.State.WAITING, self.State.RUNNING)
