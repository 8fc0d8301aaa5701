from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models.collections import Collection


class Task(models.Model):
    """An import or a change of many rows, which a worker can carry on with. See collection.background."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        RUNNING = "running", _("Running")
        FINISHED = "finished", _("Finished")
        FAILED = "failed", _("Failed")  # it can be tried again
        REFUSED = "refused", _("Stopped")  # what was asked for cannot be done

    UNDER_WAY = (State.WAITING, State.RUNNING)

    function = models.CharField(max_length=200)  # its dotted name
    title = models.TextField()
    key = models.CharField(max_length=64)  # a digest of what it was given
    collection = models.ForeignKey(Collection, models.CASCADE, null=True, related_name="+")
    ability = models.CharField(max_length=20, blank=True)  # that its starter must still have in the collection
    starter = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    origin = models.JSONField(default=dict)  # who started it, for the audit log
    language = models.CharField(max_length=20)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    total = models.PositiveIntegerField()
    done = models.PositiveIntegerField(default=0)
    memo = models.JSONField(default=dict)
    message = models.TextField(blank=True)  # its outcome, or what went wrong
    page = models.TextField(blank=True)  # the address that shows its result
    is_seen = models.BooleanField(default=False)  # its starter needs no more news of it
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    attempt = models.PositiveIntegerField(default=0)
    tries = models.PositiveIntegerField(default=0)  # since it last got any further
    lease_until = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("collection:task", args=[self.pk])

    @property
    def is_under_way(self) -> bool:
        return self.state in self.UNDER_WAY

    @property
    def has_stopped(self) -> bool:
        return self.state in (self.State.FAILED, self.State.REFUSED)


class TaskData(models.Model):
    """What is large about a task. SQLite would write it all again with each note of progress."""

    task = models.OneToOneField(Task, models.CASCADE, primary_key=True, related_name="data")
    arguments = models.JSONField(default=dict)
    file_sizes = models.JSONField(default=list)  # each file's name and size
    content = models.BinaryField()  # the files, end to end; emptied once it is finished
    result = models.JSONField(null=True)

    def __str__(self) -> str:
        return str(self.task)
