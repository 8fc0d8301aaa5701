from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from collection.models.collections import Collection
from core.db.tracked import Tracked


class ListedRule(Tracked):
    """A line of a collection's list of inclusions and exclusions or, without a collection, of the archive's."""

    class Action(models.TextChoices):
        EXCLUDE = "exclude", _("Exclude")
        INCLUDE = "include", _("Include")

    class Kind(models.TextChoices):
        HOST = "host", _("Host")
        PREFIX = "prefix", _("Prefix")
        PATTERN = "pattern", _("Pattern")

    collection = models.ForeignKey(Collection, models.CASCADE, null=True, related_name="listed_rules")
    action = models.CharField(max_length=10, choices=Action)
    kind = models.CharField(max_length=10, choices=Kind)
    value = models.TextField()
    reason = models.CharField(_("reason"), max_length=500, blank=True)
    added_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    added_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.value
