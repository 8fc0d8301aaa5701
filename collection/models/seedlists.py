from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from collection.models.background import Task
from collection.models.collections import Collection


class SeedList(models.Model):
    """An uploaded list, held between its preview and its import, and then its report. Only its sender sees it."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="seed_lists")
    sender = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=255)
    content = models.BinaryField()  # emptied once it is imported
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    task = models.ForeignKey(Task, models.SET_NULL, null=True, related_name="+")  # its import
    preview = models.ForeignKey(Task, models.SET_NULL, null=True, related_name="+")  # of a long list, the latest
    report = models.JSONField(null=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("collection:seed_list", args=[self.collection.slug, self.pk])
