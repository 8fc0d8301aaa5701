"""What imported files say beyond their responses: of their crawl jobs, their revisits, and what a browser showed."""

from django.db import models

from acquisition.models.captures import Capture
from acquisition.models.imports import WarcImport
from acquisition.models.resources import BytewiseText, Resource, WarcFile


class JobPart(models.Model):
    """An import added to this capture from a file of this crawl job. See acquisition.imports.jobs."""

    capture = models.ForeignKey(Capture, models.CASCADE, related_name="job_parts")
    source = models.ForeignKey(WarcImport, models.CASCADE, related_name="job_parts")
    job = models.CharField(max_length=300)
    writer = models.CharField(max_length=300, blank=True)  # the machine, which numbers its own files
    serial = models.PositiveBigIntegerField(null=True)  # the file's number in its job
    opened_at = models.DateTimeField()  # when the file was begun


class Reference(models.Model):
    """What an imported revisit says of its original. It is kept until a digest has proved which that is."""

    resource = models.OneToOneField(Resource, models.CASCADE, primary_key=True, related_name="reference")
    record_id = models.BigIntegerField(null=True, db_index=True)  # crawler.warc.digests.id_hash of WARC-Refers-To
    url = models.TextField()  # WARC-Refers-To-Target-URI, or else its own
    key = BytewiseText(db_index=True)
    at = models.DateTimeField(null=True)  # WARC-Refers-To-Date
    digest = models.CharField(max_length=100, db_index=True)  # its own, in the canonical spelling
    status = models.PositiveSmallIntegerField()  # its own, which may be 0 or 304
    # The record that it means. The resource is linked to that only for as long as this opens nothing closed.
    named = models.ForeignKey(Resource, models.SET_NULL, null=True, related_name="references")


class ImportedRendering(models.Model):
    """A record with a page's text or screenshot, by another tool. It may lie in another file than the page."""

    file = models.ForeignKey(WarcFile, models.CASCADE, related_name="renderings")
    offset = models.PositiveBigIntegerField()
    length = models.PositiveBigIntegerField()
    kind = models.CharField(max_length=30)  # how its target begins: see crawler.content.renderings
    key = BytewiseText()  # of the page's URL
    at = models.DateTimeField()
    page = models.ForeignKey(Resource, models.SET_NULL, null=True, related_name="renderings")  # once that has come

    class Meta:
        indexes = [models.Index(fields=["key"], name="renderings_by_key")]
