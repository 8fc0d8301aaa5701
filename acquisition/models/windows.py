from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from collection.models import Bucket, Collection, Site
from collection.profiles import ProfileField
from core.db.tracked import Tracked


class EventWindow(Tracked):
    """Chosen sites in a faster bucket, from one time until just before another."""

    SHOWS = ("sites",)

    class State(models.TextChoices):
        PLANNED = "planned", _("Planned")
        OPEN = "open", _("Open")
        OVER = "over", _("Over")

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="event_windows")
    name = models.CharField(_("name"), max_length=200)
    bucket = models.ForeignKey(Bucket, models.RESTRICT, related_name="+")
    profile = ProfileField()  # None leaves each site its own
    starts_at = models.DateTimeField(_("from"))
    ends_at = models.DateTimeField(_("until"))
    sites = models.ManyToManyField(Site, related_name="event_windows", blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.PLANNED, editable=False)
    planned_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("acquisition:window", args=[self.pk])
