from django.db import models

from collection.models import Collection, Site


class Use(models.Model):
    """How often readers did one thing on one day. It holds nothing about any of them.

    A row with no site counts for its whole collection, and one with no collection for the archive's own search.
    Rows are always added up, so it does no harm if two processes each begin one.
    """

    class Kind(models.TextChoices):
        RECORD_VIEW = "record_views"
        SEARCH = "searches"
        REPLAYED_PAGE = "replayed_pages"
        DOWNLOAD = "downloads"

    day = models.DateField()  # in the archive's time zone
    collection = models.ForeignKey(Collection, models.CASCADE, null=True, related_name="+", db_index=False)
    site = models.ForeignKey(Site, models.CASCADE, null=True, related_name="+", db_index=False)
    kind = models.CharField(max_length=20, choices=Kind)
    count = models.PositiveIntegerField()

    class Meta:
        indexes = [models.Index(fields=["site", "day", "collection", "count"])]
