from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from collection.models.collections import Collection
from collection.models.producers import Producer
from core.db.tracked import Tracked


class Sample(Tracked):
    """A draw of producers. It keeps its frame, so it can be drawn again however the universe has changed since."""

    class Method(models.TextChoices):
        RANDOM = "random", _("Random")
        SYSTEMATIC = "systematic", _("Systematic")
        STRATIFIED = "stratified", _("Stratified")

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="samples")
    name = models.CharField(_("name"), max_length=200)
    method = models.CharField(_("method"), max_length=20, choices=Method)
    seed = models.PositiveBigIntegerField(_("random seed"))
    size = models.PositiveIntegerField(_("size"))
    frame_size = models.PositiveIntegerField()
    # In words, as types and fields may be renamed or removed later.
    frame = models.TextField()
    stratified_by = models.CharField(max_length=200, blank=True)
    drawn_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    drawn_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("collection:sample", args=[self.pk])


class SampleEntry(Tracked):
    """A line of a sample's frame, as it stood at the draw."""

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="entries", db_index=False)
    number = models.PositiveIntegerField()  # from 1, in order of name
    producer = models.ForeignKey(Producer, models.SET_NULL, null=True, related_name="sample_entries")
    name = models.TextField()
    stratum = models.TextField(blank=True)
    drawn = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sample", "number"], name="one_entry_per_number")]

    def __str__(self) -> str:
        return self.name
