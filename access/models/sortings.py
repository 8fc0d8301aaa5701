from django.conf import settings
from django.db import models

from acquisition.models import Capture


class Sorting(models.Model):
    """An imported capture whose records are given to sites again, because a list came after its files."""

    capture = models.OneToOneField(Capture, models.CASCADE, primary_key=True, related_name="sorting")
    asked_at = models.DateTimeField()
    asked_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    due_at = models.DateTimeField(null=True)  # None until the whole list is stored, and once it is sorted
    is_done = models.BooleanField(default=False)
    releases = models.BooleanField(default=False)  # it is withheld only until it is sorted
    divided_at = models.DateTimeField(null=True)  # when records last left it

    class Meta:
        indexes = [models.Index(fields=["due_at"], condition=models.Q(is_done=False), name="waiting_sortings")]
