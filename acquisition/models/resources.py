from typing import Any

from django.db import models

from acquisition.models.captures import Capture
from acquisition.models.imports import WarcImport
from collection.models import Collection

LONG_PAYLOAD = 8 * 1024 * 1024
WORTH_MAPPING = models.Q(size__gt=LONG_PAYLOAD, original__isnull=True, is_orphan=False)  # see SeekMap


class BytewiseText(models.TextField):
    """Sorts by byte on every database, so that its index serves prefix scans."""

    def db_parameters(self, connection: Any) -> Any:
        return super().db_parameters(connection) | {"collation": "C" if connection.vendor == "postgresql" else None}


class WarcFileQuerySet(models.QuerySet["WarcFile"]):
    def of(self, collection: Collection) -> "WarcFileQuerySet":
        return self.filter(models.Q(capture__site__collection=collection) | models.Q(source__collection=collection))

    def totals_of(self, collection: Collection) -> tuple[int, int]:
        """Return the number and size of a collection's files. Two joins are faster than one query with OR."""
        kinds = (self.filter(capture__site__collection=collection), self.filter(source__collection=collection))
        sums = [files.aggregate(count=models.Count("*"), size=models.Sum("size", default=0)) for files in kinds]
        return sum(each["count"] for each in sums), sum(each["size"] for each in sums)


class WarcFile(models.Model):
    """A closed file, which never changes. It belongs to one capture, or came from an import and may span many.

    After an erasure the row stands for the replacement file, which has another name.
    """

    capture = models.ForeignKey(Capture, models.PROTECT, null=True, related_name="files", db_index=False)
    source = models.ForeignKey(WarcImport, models.PROTECT, null=True, related_name="files")
    name = models.CharField(max_length=500, unique=True)  # in the default storage
    size = models.PositiveBigIntegerField()
    md5 = models.CharField(max_length=32)
    sha1 = models.CharField(max_length=40)
    sha256 = models.CharField(max_length=64)
    awaits_erasure = models.BooleanField(default=False)  # it holds erased records, so is not handed out

    objects = WarcFileQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["capture", "size"]),  # all that a collection's size needs
            models.Index(fields=["id"], condition=models.Q(awaits_erasure=True), name="files_awaiting_erasure"),
        ]

    def __str__(self) -> str:
        return self.name.rpartition("/")[2]


class RecordSpan(models.Model):
    """From this offset on, an imported file's records belong to this capture. It lets the index be rebuilt."""

    file = models.ForeignKey(WarcFile, models.CASCADE, related_name="spans")
    offset = models.PositiveBigIntegerField()
    capture = models.ForeignKey(Capture, models.SET_NULL, null=True, related_name="+")  # a deleted one stays deleted

    class Meta:
        db_table = "acquisition_span"


class Resource(models.Model):
    """One URL in one capture: a row of the index, pointing into a WARC file."""

    capture = models.ForeignKey(Capture, models.CASCADE, related_name="resources")
    url = models.TextField()
    key = BytewiseText()  # crawler.surt.url_key
    method = models.CharField(max_length=10, default="GET")
    request_digest = models.CharField(max_length=40, blank=True)  # crawler.surt.request_digest, unless it is a GET
    at = models.DateTimeField()
    status = models.PositiveSmallIntegerField()
    mime = models.CharField(max_length=100, blank=True)
    redirect = models.TextField(blank=True)  # the URL to which it leads, if it is a redirect
    digest = models.CharField(max_length=100)
    size = models.PositiveBigIntegerField()  # of the payload, as stored
    file = models.ForeignKey(WarcFile, models.PROTECT, related_name="resources", db_index=False)
    offset = models.PositiveBigIntegerField()
    length = models.PositiveBigIntegerField()
    original = models.ForeignKey("self", models.PROTECT, null=True, related_name="revisits")  # holds its payload
    is_orphan = models.BooleanField(default=False)  # an imported revisit whose original is not in the collection
    record_id = models.BigIntegerField(null=True)  # crawler.warc.digests.id_hash, if an imported revisit may name it

    class Meta:
        indexes = [
            models.Index(fields=["key", "at"]),
            models.Index(fields=["file", "at"]),
            models.Index(fields=["digest"]),
            models.Index(fields=["id"], condition=models.Q(is_orphan=True), name="orphans"),
            models.Index(fields=["record_id"], condition=models.Q(record_id__isnull=False), name="record_ids"),
        ]

    def __str__(self) -> str:
        return self.url


class BorrowedPayload(models.Model):
    """Where a revisit's payload lies after its original was erased, until the revisit has a copy of its own."""

    resource = models.OneToOneField(Resource, models.CASCADE, primary_key=True, related_name="borrowed")
    file = models.ForeignKey(WarcFile, models.PROTECT, related_name="lent")
    offset = models.PositiveBigIntegerField()
    length = models.PositiveBigIntegerField()
