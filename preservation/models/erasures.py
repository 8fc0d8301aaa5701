from uuid import uuid4

from django.conf import settings
from django.db import models, transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from acquisition.models import Capture, WarcFile
from core.db.tracked import Tracked


class Erasure(Tracked):
    """An order to erase, and the record of it. Until it is lifted, it applies to later captures and imports too."""

    SHOWS = ("records__id",)

    uuid = models.UUIDField(default=uuid4, unique=True)  # names it in the stores, which outlive a restored database
    addresses = models.JSONField()  # each may end in * or begin with *.
    captured_from = models.DateField(_("captured from"), null=True, blank=True)
    captured_until = models.DateField(_("captured until"), null=True, blank=True)  # inclusive
    same_content = models.BooleanField(_("also erase identical copies at other addresses"), default=False)
    reason = models.CharField(_("order or reason"), max_length=500)
    ordered_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    ordered_at = models.DateTimeField(default=timezone.now)
    lifted_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    lifted_at = models.DateTimeField(null=True)
    is_searched = models.BooleanField(default=False)  # all that it covers has left the index
    unsearched_files = models.ManyToManyField(WarcFile, related_name="awaited_searches")  # imported since
    finished_at = models.DateTimeField(null=True)  # and every store
    problem = models.TextField(blank=True)  # why the last try did not finish
    remarks = models.JSONField(default=list)  # sentences for the record

    def __str__(self) -> str:
        return str(_("Erasure %d") % self.pk)

    def get_absolute_url(self) -> str:
        return reverse("preservation:erasure", args=[self.pk])

    @transaction.atomic
    def add_remark(self, text: str) -> None:
        """Add a sentence to the record, once."""
        self.refresh_from_db(fields=["remarks"], from_queryset=Erasure.objects.select_for_update())
        if text not in self.remarks:
            self.remarks.append(text)
            self.save(update_fields=["remarks"])


class ErasedRecord(Tracked):
    """What stays of an erased resource: where and when it was captured, and its digest."""

    QUIET = ("file",)

    erasure = models.ForeignKey(Erasure, models.PROTECT, related_name="records")
    capture = models.ForeignKey(Capture, models.SET_NULL, null=True, related_name="erased_records")
    url = models.TextField()
    at = models.DateTimeField()
    status = models.PositiveSmallIntegerField()
    mime = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=100)
    size = models.PositiveBigIntegerField()
    erased_at = models.DateTimeField(default=timezone.now)

    # Where it lies, until that file has been replaced.
    file = models.ForeignKey(WarcFile, models.SET_NULL, null=True, related_name="uncut_records")
    offset = models.PositiveBigIntegerField()
    length = models.PositiveBigIntegerField()

    def __str__(self) -> str:
        return self.url
