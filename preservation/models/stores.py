from uuid import uuid4

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from acquisition.external.files import ALIAS
from acquisition.models import Capture, WarcFile, WarcImport
from core.db.tracked import Tracked
from preservation.models.erasures import Erasure

DATA_FOLDER = "data"  # in place of an address, as the data folder may move
EXTERNAL_COPY = models.Q(store__address__startswith=ALIAS)
OWNERLESS = models.Q(warc=None, source=None, capture=None, erasure=None)


class StoreQuerySet(models.QuerySet["Store"]):
    def ours(self) -> "StoreQuerySet":
        """Leave out the external places, in which nothing is ever written or deleted."""
        return self.exclude(address__startswith=ALIAS)


class Store(models.Model):
    """A folder or bucket that the settings name, or once named."""

    address = models.CharField(max_length=500, unique=True)
    token = models.UUIDField(default=uuid4)  # the data folder's stands for the archive, in every store's marker
    is_marked = models.BooleanField(default=False)
    problem = models.TextField(blank=True)
    failing_since = models.DateTimeField(null=True)
    is_reported = models.BooleanField(default=False)
    closures_at = models.DateTimeField(null=True)  # see preservation.closures.ledger
    restore_id = models.CharField(max_length=8, blank=True)  # likewise

    objects = StoreQuerySet.as_manager()

    def __str__(self) -> str:
        return str(_("Data folder")) if self.address == DATA_FOLDER else self.address

    @property
    def is_external(self) -> bool:
        return self.address.startswith(ALIAS)


class StoredFile(models.Model):
    """What every store is to hold. It has one owner; once that is deleted, the file is removed everywhere."""

    class Kind(models.TextChoices):
        WARC = "warc", _("WARC file")
        ORIGINAL = "original", _("Original import")
        LOGS = "logs", _("Crawl log and reports")
        ORDER = "order", _("Erasure order")

    name = models.CharField(max_length=500, unique=True)
    kind = models.CharField(max_length=10, choices=Kind)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    warc = models.OneToOneField(WarcFile, models.SET_NULL, null=True, related_name="stored")
    source = models.OneToOneField(WarcImport, models.SET_NULL, null=True, related_name="stored")
    capture = models.ForeignKey(Capture, models.SET_NULL, null=True, related_name="stored_logs")
    erasure = models.OneToOneField(Erasure, models.SET_NULL, null=True, related_name="stored")
    awaits_papers = models.BooleanField(default=False)  # the log and reports beside this WARC file are yet to be zipped

    class Meta:
        indexes = [
            # With fewer fields, SQLite would prefer the index of one owner, which most files lack.
            models.Index(fields=["warc", "source", "capture", "erasure"], condition=OWNERLESS, name="ownerless_files"),
            models.Index(fields=["id"], condition=models.Q(awaits_papers=True), name="files_awaiting_papers"),
        ]

    def __str__(self) -> str:
        return self.name


class Copy(Tracked):
    """One file in one store."""

    QUIET = ("tried_at", "is_asked")
    SHOWS = ("file__name", "file__size", "file__sha256")

    class State(models.TextChoices):
        WAITING = "waiting", _("Not yet copied")
        GOOD = "good", _("Whole")
        DAMAGED = "damaged", _("Damaged")
        MISSING = "missing", _("Missing")

    BAD = (State.DAMAGED, State.MISSING)

    file = models.ForeignKey(StoredFile, models.CASCADE, related_name="copies", db_index=False)
    store = models.ForeignKey(Store, models.CASCADE, related_name="copies", db_index=False)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    checked_at = models.DateTimeField(null=True, db_index=True)
    tried_at = models.DateTimeField(null=True)  # to write it; one that keeps failing must not hold up the others
    is_asked = models.BooleanField(default=False)  # to be checked out of turn

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "store"], name="one_copy_in_a_store")]
        indexes = [
            models.Index(fields=["store", "state"]),
            models.Index(fields=["id"], condition=models.Q(is_asked=True), name="asked_copies"),
        ]

    def __str__(self) -> str:
        return f"{self.file} in {self.store}"


class Removal(models.Model):
    """A name to delete from a store, however long that is out of reach. An erasure's are kept, as its proof."""

    STRAYS = "*"  # in place of a name: whatever the erasure covers in files that the database does not know

    store = models.ForeignKey(Store, models.CASCADE, related_name="removals")
    name = models.CharField(max_length=500)
    erasure = models.ForeignKey(Erasure, models.PROTECT, null=True, related_name="removals")
    done_at = models.DateTimeField(null=True, db_index=True)

    def __str__(self) -> str:
        return self.name


class Backup(Tracked):
    """A backup that `gleanery backup` made."""

    path = models.TextField()
    file_count = models.PositiveIntegerField()
    size = models.PositiveBigIntegerField()
    made_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.path


class ClosureChange(models.Model):
    """Something was closed or opened since the last snapshot. Each change adds a row, so that none waits for a lock."""


INCIDENT = models.Q(succeeded=False) | models.Q(kind="recovery")


class FileEvent(Tracked):
    """An event in a stored file's history. Of the checks that a copy passed, only the latest is kept."""

    QUIET = ("is_news",)

    class Kind(models.TextChoices):
        """Named as in the PREMIS vocabulary of event types."""

        CHECK = "fixity check", _("Check")
        REPLICATION = "replication", _("Copy")
        RECOVERY = "recovery", _("Repair")
        REDACTION = "redaction", _("Erasure")

    warc = models.ForeignKey(WarcFile, models.SET_NULL, null=True, related_name="events")
    name = models.CharField(max_length=500, db_index=True)  # of the file, then
    store = models.CharField(max_length=500, blank=True)  # its address, which only administrators may see
    kind = models.CharField(max_length=20, choices=Kind)
    succeeded = models.BooleanField(default=True)
    detail = models.TextField(blank=True)  # a sentence that names no store and nothing that was erased
    is_news = models.BooleanField(default=False)  # damage of which the administrators have yet to be told
    at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        indexes = [
            models.Index(fields=["id"], condition=models.Q(is_news=True), name="unreported_damage"),
            models.Index(fields=["id"], condition=INCIDENT, name="incidents"),
        ]

    def __str__(self) -> str:
        return f"{self.kind}: {self.name}"
