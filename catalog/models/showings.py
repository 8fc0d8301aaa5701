from django.db import models

from catalog.models.records import Record
from collection.models import Collection


class Showing(models.Model):
    """A collection in which a public record has been shown. A record that never left its one collection has none.

    It tells harvesters of changes and deletions, and says nothing of what may be shown now.
    """

    record = models.ForeignKey(Record, models.CASCADE, related_name="showings", db_index=False)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    is_current = models.BooleanField(default=True)  # as last seen

    class Meta:
        constraints = [models.UniqueConstraint(fields=["record", "collection"], name="show_a_record_once")]
