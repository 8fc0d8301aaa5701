"""What searches read. None of it says who may see what: that is asked of access.decision on every request."""

from django.db import models

from catalog.models.records import Record
from collection.models import Collection, ProducerType

PER_PAGE = 10


class Layout(models.Model):
    """The facets and columns of one drill page, in order. See catalog.drill.layouts."""

    collection = models.ForeignKey(Collection, models.CASCADE, null=True, related_name="+")  # none: across them all
    producer_type = models.OneToOneField(ProducerType, models.CASCADE, null=True, related_name="+")
    facets = models.JSONField()
    columns = models.JSONField()
    per_page = models.PositiveSmallIntegerField(default=PER_PAGE)

    def __str__(self) -> str:
        return f"Layout {self.pk}"


class Heading(models.Model):
    """The language, or one subject or year, of a published record, as a row that can be counted."""

    class Kind(models.TextChoices):
        LANGUAGE = "language"
        SUBJECT = "subject"
        YEAR = "year"

    record = models.ForeignKey(Record, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    text = models.CharField(max_length=500)

    class Meta:
        indexes = [models.Index(fields=["kind", "text", "record"])]

    def __str__(self) -> str:
        return self.text
