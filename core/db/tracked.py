from typing import ClassVar

from django.db import models


class Tracked(models.Model):
    """A row that knows when it last changed, however it was changed: see core.db.triggers.

    SHOWS must not lead from rows that several workers write at once to one that they share. They would queue for its
    lock on PostgreSQL, or deadlock. Such a list takes the later of the two times as it is read.
    """

    QUIET: ClassVar[tuple[str, ...]] = ()  # its own fields that do not count, such as a lease
    SHOWS: ClassVar[tuple[str, ...]] = ()  # look-ups of what its API item shows of other rows: seeds, producer__name

    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        abstract = True
