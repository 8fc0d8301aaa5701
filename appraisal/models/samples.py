from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models import Collection
from core.db.tracked import Tracked


class ResourceSample(Tracked):
    """A draw from a collection's resources."""

    class Strata(models.TextChoices):
        TYPE = "type", _("File type")
        SITE = "site", _("Site")
        PRODUCER_TYPE = "producer-type", _("Producer type")
        STATUS = "status", _("Status")
        YEAR = "year", _("Year of capture")

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="resource_samples")
    stratified_by = models.CharField(max_length=20, choices=Strata, blank=True)
    pages_only = models.BooleanField(default=False)
    seed = models.PositiveBigIntegerField()
    size = models.PositiveIntegerField()
    frame_size = models.PositiveIntegerField()
    strata = models.JSONField(default=list)  # of the largest: name, resources, and how many were drawn
    resource_ids = models.JSONField(default=list)
    drawn_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    drawn_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(_("Sample %d") % self.pk)

    def get_absolute_url(self) -> str:
        return reverse("appraisal:sample", args=[self.collection.slug, self.pk])
