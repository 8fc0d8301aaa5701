from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from acquisition.models import WarcFile
from core.db.tracked import Tracked

INCIDENT = models.Q(succeeded=False) | models.Q(kind="recovery")


class FileEvent(Tracked):
    """What befell a stored file. Of the checks that a copy passed, only the latest is kept."""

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
