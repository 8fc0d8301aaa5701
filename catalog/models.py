from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from acquisition.models import Capture
from collection.models import Site


class Record(models.Model):
    """A site's public description, the Web Archive Record. Names, dates and access are read from the site itself."""

    class State(models.TextChoices):
        DRAFT = "draft", _("Draft")
        PUBLISHED = "published", _("Published")

    site = models.OneToOneField(Site, models.PROTECT, related_name="record")
    state = models.CharField(max_length=20, choices=State, default=State.DRAFT)
    title = models.CharField(_("title"), max_length=500)
    alternative_title = models.CharField(_("alternative title"), max_length=500, blank=True)
    abstract = models.TextField(_("abstract"), blank=True)
    language = models.CharField(_("language"), max_length=3, blank=True)  # ISO 639-2/B
    # The capture whose front page gave the title and abstract. They go when it closes.
    source = models.ForeignKey(Capture, models.SET_NULL, null=True, editable=False, related_name="+")
    edited = models.JSONField(default=list, editable=False)  # the fields that a cataloguer set, which stay as they are
    stale = models.BooleanField(default=True, editable=False, db_index=True)  # until it has taken in its site's news
    sort_name = models.CharField(max_length=300, editable=False, db_index=True)
    keywords = models.TextField(editable=False)  # all of its words, folded
    updated_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("catalog:record", args=[self.pk])

    @property
    def name(self) -> str:
        """What it is listed under."""
        return self.site.producer.name or self.title
