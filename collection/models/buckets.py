from django.db import models
from django.utils.translation import gettext_lazy as _

from collection.models.collections import Collection
from core.db.tracked import Tracked


class Bucket(Tracked):
    """A frequency of capture."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="buckets")
    slug = models.SlugField(max_length=60)
    name = models.CharField(_("name"), max_length=100)
    rule = models.CharField(_("rule"), max_length=200, blank=True)  # cron, in the collection's zone; "once" has none
    rule_since = models.DateTimeField(null=True, editable=False)  # a changed rule has no turns before the change

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["collection", "slug"], name="one_bucket_per_slug")]

    def __str__(self) -> str:
        return self.name
