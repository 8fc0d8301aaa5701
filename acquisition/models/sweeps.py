from django.db import models


class SweepMark(models.Model):
    """How far a periodic job has looked through a large table. See acquisition.sweeps."""

    name = models.CharField(max_length=50, primary_key=True)
    position = models.BigIntegerField(default=0)  # the next stretch begins after this id
    newest = models.BigIntegerField(default=0)  # the table's highest id at the last run
    began_at = models.DateTimeField(null=True)  # of that run
    key = models.CharField(max_length=64, blank=True)  # of the circumstances in which it ran
