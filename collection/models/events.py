from django.conf import settings
from django.db import models
from django.utils import timezone

from collection.models.sites import Site
from core.db.tracked import Tracked

_PUBLISHING = models.Q(kind="published") | models.Q(kind="withdrawn")  # for the progress report


class Event(Tracked):
    """A line of a site's timeline: who, when, what."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="events")
    at = models.DateTimeField(default=timezone.now)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False)
    kind = models.CharField(max_length=40)
    text = models.TextField()
    private_text = models.TextField(blank=True)  # read in place of `text` by those who may curate, if it says more

    class Meta:
        ordering = ["-at", "-pk"]
        indexes = [models.Index(fields=["kind", "at", "site"], condition=_PUBLISHING, name="publishing")]

    def __str__(self) -> str:
        return self.text

    @property
    def full_text(self) -> str:
        return self.private_text or self.text
