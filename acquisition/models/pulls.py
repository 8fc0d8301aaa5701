from urllib.parse import parse_qsl

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from acquisition.models.imports import WarcImport
from collection.models import Collection
from core.db.tracked import Tracked


class Pull(Tracked):
    """The copying of one list of files from a WASAPI server. Each run takes what earlier ones have not."""

    QUIET = ("sealed", "tries")
    SHOWS = ("files__state",)

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        RUNNING = "running", _("Running")
        FINISHED = "finished", _("Finished")
        FAILED = "failed", _("Incomplete")
        STOPPED = "stopped", _("Stopped")

    UNDER_WAY = (State.WAITING, State.RUNNING)

    collection = models.ForeignKey(Collection, models.PROTECT, related_name="pulls")
    url = models.CharField(max_length=1000)  # of the list, with the query that chooses its files
    state = models.CharField(max_length=20, choices=State, default=State.STOPPED)
    sealed = models.TextField(blank=True)  # the encrypted login, for as long as a worker needs it
    tries = models.PositiveSmallIntegerField(default=0)  # runs in a row that brought nothing
    retry_at = models.DateTimeField(null=True)
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    requested_at = models.DateTimeField(default=timezone.now)
    problems = models.JSONField(default=list)  # sentences about the latest run as a whole

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "url"], name="one_pull_of_a_list")]

    def __str__(self) -> str:
        server = self.url.split("/")[2]
        filters = parse_qsl(self.url.partition("?")[2])
        return ", ".join([server, *(f"{name} {value}" for name, value in filters)])

    def get_absolute_url(self) -> str:
        return reverse("acquisition:pull", args=[self.pk])

    @property
    def is_under_way(self) -> bool:
        return self.state in self.UNDER_WAY


class PulledFile(Tracked):
    """A file that the server listed. The row outlasts erasures and deletions, so that no later run undoes them."""

    QUIET = ("import_attempt",)

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        IMPORTING = "indexing", _("Importing")
        IMPORTED = "finished", _("Imported")
        FAILED = "failed", _("Not copied")
        REFUSED = "rejected", _("Refused")  # it came whole, but holds nothing to import
        SKIPPED = "skipped", _("Left out")  # it has taken the place of one that was imported

    TO_DO = (State.WAITING, State.IMPORTING, State.FAILED)

    pull = models.ForeignKey(Pull, models.CASCADE, related_name="files", db_index=False)
    name = models.CharField(max_length=500)  # the server's, which is never used as a path
    remote_collection = models.CharField(max_length=100, blank=True)
    checksum = models.CharField(max_length=80, blank=True)  # the strongest that the server gave, as in sha1:HEX
    size = models.PositiveBigIntegerField(null=True)
    state = models.CharField(max_length=20, choices=State, default=State.WAITING)
    problem = models.TextField(blank=True)
    source = models.ForeignKey(WarcImport, models.SET_NULL, null=True, related_name="+")
    import_attempt = models.PositiveIntegerField(default=0)  # the one at its import that a run of the pull began

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pull", "name", "checksum"], name="pull_a_file_once")]

    def __str__(self) -> str:
        return self.name
