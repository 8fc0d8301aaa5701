from typing import ClassVar

from django.conf import settings
from django.db import models


class Tracked(models.Model):
    """A row that knows when it last changed, however it was changed: see collection.triggers.

    SHOWS must not lead from rows that several workers write at once to one that they share. They would queue for its
    lock on PostgreSQL, or deadlock. Such a list takes the later of the two times as it is read.
    """

    QUIET: ClassVar[tuple[str, ...]] = ()  # its own fields that do not count, such as a lease
    SHOWS: ClassVar[tuple[str, ...]] = ()  # look-ups of what its API item shows of other rows: seeds, producer__name

    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        abstract = True


class PersonStamp(Tracked):
    """Keeps the time for Django's own model of a user, which has no place for it."""

    SHOWS = (
        *("user__username", "user__first_name", "user__last_name", "user__email"),
        *("user__is_active", "user__is_superuser", "user__last_login"),
    )

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="stamp")

    def __str__(self) -> str:
        return str(self.user)
