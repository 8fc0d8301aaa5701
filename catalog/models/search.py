"""How the drill search is set up."""

from django.db import models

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
