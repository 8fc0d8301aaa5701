from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models.sites import Site


class Nomination(models.Model):
    """A proposal to collect a site, and the decision on it."""

    class State(models.TextChoices):
        PENDING = "pending", _("Awaiting a decision")
        APPROVED = "approved", _("Approved")
        REJECTED = "rejected", _("Rejected")

    site = models.ForeignKey(Site, models.CASCADE, related_name="nominations")
    nominator = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="nominations")
    reason = models.TextField(_("reason"), blank=True)
    state = models.CharField(max_length=20, choices=State, default=State.PENDING, db_index=True)
    answer = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    decided_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return f"Nomination of {self.site}"
