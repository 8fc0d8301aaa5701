"""What the full-text search reads. None of it says who may see what: the access decision is asked each time."""

import secrets

from django.db import models
from django.utils.translation import gettext_lazy as _

from acquisition.models import Capture, Resource
from collection.models import Collection, Site


class Text(models.Model):
    """What a page or file of one site says, kept once however often it is captured. Thin, so as to be quick to scan."""

    class Kind(models.TextChoices):
        HTML = "html", _("Web pages")
        PDF = "pdf", _("PDF files")
        FEED = "feed", _("Feeds")

    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=4, choices=Kind)  # empty for a file that turned out to be no feed
    first_at = models.DateTimeField()  # no copy lies outside these two
    last_at = models.DateTimeField()
    fingerprint = models.CharField(max_length=32)  # of the text
    digest = models.CharField(max_length=100, blank=True)  # of the last payload that gave it
    language = models.CharField(max_length=3, blank=True)  # ISO 639-2/B, if it can be told
    segment = models.BigIntegerField(null=True, db_index=True)  # that indexes it; none until an upgrade has reached it

    class Meta:
        indexes = [models.Index(fields=["site", "fingerprint"]), models.Index(fields=["site", "digest"])]


class Words(models.Model):
    """A text's content, from which catalog.fulltext.index is built. What is written never changes."""

    text = models.OneToOneField(Text, models.CASCADE, primary_key=True, related_name="words")
    title = models.TextField()  # as catalog.fulltext.words.spaced gives them
    body = models.TextField()
    written_title = models.TextField()
    written_body = models.BinaryField()  # compressed


class TextCopy(models.Model):
    """A resource that holds a text."""

    resource = models.OneToOneField(Resource, models.CASCADE, primary_key=True, related_name="text_copy")
    text = models.ForeignKey(Text, models.CASCADE, null=True, db_index=False, related_name="copies")  # none: unreadable
    at = models.DateTimeField()
    page = models.BigIntegerField()  # a hash of its look-up key, which the versions of one URL share
    depth = models.PositiveSmallIntegerField()  # of its path
    is_outdated = models.BooleanField(default=False)  # it is to be read again, and is searched as it is until then

    class Meta:
        db_table = "catalog_copy"
        indexes = [
            models.Index(fields=["text", "at"]),
            models.Index(fields=["resource"], condition=models.Q(is_outdated=True), name="outdated_copies"),
        ]


class Unrendered(models.Model):
    """A browser's capture whose pages are indexed as they were sent. See catalog.fulltext.quotations."""

    capture = models.OneToOneField(Capture, models.CASCADE, primary_key=True, related_name="+")


class Leftover(models.Model):
    """A text has been deleted, whose words the index holds until its segment is rebuilt. A trigger adds these."""

    segment = models.BigIntegerField(null=True)


def new_stamp() -> int:
    """Return a number by which a process knows what it has already read. An id may come again after a restore."""
    return secrets.randbits(63)


class Segment(models.Model):
    """The index of a few thousand texts. See catalog.fulltext.index.postings."""

    stamp = models.BigIntegerField(default=new_stamp)
    edition = models.PositiveSmallIntegerField()  # of catalog.fulltext.words
    text_count = models.PositiveIntegerField()
    word_count = models.PositiveIntegerField()
    bits = models.PositiveSmallIntegerField()
    texts = models.BinaryField()


class Postings(models.Model):
    """One block of a segment. Its id is made of the segment's and its own number."""

    data = models.BinaryField()


class CopyBlock(models.Model):
    """The copies of a range of resources, packed. See catalog.fulltext.index.copies."""

    number = models.BigIntegerField(primary_key=True)
    stamp = models.BigIntegerField()
    data = models.BinaryField()


class Change(models.Model):
    """A trigger's note that a `CopyBlock` is out of date."""

    block = models.BigIntegerField(db_index=True)
    stamp = models.BigIntegerField()
