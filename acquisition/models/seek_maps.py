from django.db import models

from acquisition.models.resources import Resource


class SeekMap(models.Model):
    """What is needed to read a long record from its middle (crawler/warc/seeking.py). It can be made again."""

    resource = models.OneToOneField(Resource, models.CASCADE, primary_key=True, related_name="+")
    checksums = models.BinaryField()  # of each span of the stored record; none if it can be read only from its start


class SeekPoint(models.Model):
    """The fields of a `Point`. Its window holds bytes of the content, so it must go with the resource."""

    map = models.ForeignKey(SeekMap, models.CASCADE, related_name="points", db_index=False)
    position = models.PositiveBigIntegerField()
    bit = models.PositiveBigIntegerField()
    window = models.BinaryField(null=True)
    skip = models.PositiveBigIntegerField()
    run = models.PositiveBigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["map", "position"])]
