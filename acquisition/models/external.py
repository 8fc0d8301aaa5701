from django.db import models

from acquisition.models.imports import WarcImport


class ExternalFile(models.Model):
    """Where an import lies that was indexed in place. It has stored names like any other, but no copy of ours."""

    source = models.OneToOneField(WarcImport, models.CASCADE, primary_key=True, related_name="external")
    name = models.CharField(max_length=500)  # its stored name, which an erasure does not change here
    folder = models.CharField(max_length=100, unique=True)  # with which the names of all its stored files begin
    place = models.CharField(max_length=50)  # a name in GLEANERY_EXTERNAL
    path = models.CharField(max_length=1024)  # within that place
    members = models.JSONField(default=dict)  # by SHA-256: the offset and size of each file that a WACZ holds unpacked
    is_used = models.BooleanField(default=True)  # not once something in it has been erased

    class Meta:
        indexes = [models.Index(fields=["path"])]

    def __str__(self) -> str:
        return f"{self.place}/{self.path}"
