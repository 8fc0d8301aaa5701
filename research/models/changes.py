"""What changed on archived pages. None of it says who may see what: research.changes.visible asks each time."""

import json
import zlib

from django.db import models
from django.utils.translation import gettext_lazy as _

from acquisition.models import Capture, Resource
from acquisition.models.resources import BytewiseText
from collection.models import Collection, Site


class Wording(models.Model):
    """What a page said, without its menus. It is kept once, however often it was captured."""

    class Basis(models.TextChoices):
        PLAIN = "plain"  # it has no scripts
        PARTIAL = "partial"  # what its scripts add is not known, or only in part
        RENDERED = "rendered"  # its own text, and what a browser saw its scripts add
        SHELL = "shell"  # the same, of a page that has next to no text of its own

    checksum = models.CharField(max_length=32, unique=True)
    source = models.CharField(max_length=32, db_index=True)  # a hash of the site, address and payload that last gave it
    title = models.TextField()
    is_cut = models.BooleanField()  # the page is longer
    packed = models.BinaryField()  # its sentences, the title first
    basis = models.CharField(max_length=8, choices=Basis, default=Basis.PLAIN)
    scripted = models.JSONField(default=list)  # the indexes of the sentences that scripts added
    menus = models.JSONField(default=list)  # the labels that were taken out of what a browser showed
    words = models.TextField()  # as catalog.fulltext.words.spaced gives them
    scripted_words = models.TextField(default="")  # those that a capture without a browser would miss
    edition = models.PositiveSmallIntegerField(db_index=True)  # of that module

    @property
    def sentences(self) -> list[str]:
        return json.loads(zlib.decompress(self.packed))


class Version(models.Model):
    """A page in one capture: its wording or, with none, the site's answer that it is not there."""

    resource = models.OneToOneField(Resource, models.CASCADE, primary_key=True, related_name="+")
    capture = models.ForeignKey(Capture, models.CASCADE, related_name="+")
    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    page = models.BigIntegerField()  # a hash of the key
    key = BytewiseText()
    url = models.TextField()
    at = models.DateTimeField()
    wording = models.ForeignKey(Wording, models.CASCADE, null=True, related_name="versions")
    is_own = models.BooleanField()  # it is on the site's own domain, unlike an advertisement's frame
    is_rendered = models.BooleanField()  # its wording rests on what a browser showed, or waits for that

    class Meta:
        indexes = [models.Index(fields=["page", "site", "at"]), models.Index(fields=["site", "at"])]


class CaptureSummary(models.Model):
    """How far a capture got, and whether its pages are yet to be read. See research.changes.coverage."""

    capture = models.OneToOneField(Capture, models.CASCADE, primary_key=True, related_name="+")
    due_at = models.DateTimeField(null=True)
    standing = models.CharField(max_length=32, blank=True)  # a hash of what was true of it when it last became due
    with_renderings = models.BooleanField(default=False)

    reach = models.CharField(max_length=32, blank=True)  # a hash of the settings that decide which pages it takes
    is_whole = models.BooleanField(default=False)  # it followed every link of the site
    reached = models.BinaryField(default=b"")  # the hashes of the pages for which it got an answer
    missed = models.BinaryField(default=b"")  # and of those that it knew of, and got none for

    class Meta:
        indexes = [
            models.Index(fields=["-due_at", "capture"], condition=models.Q(due_at__isnull=False), name="due_summaries")
        ]


class StaleSite(models.Model):
    """A site's changes are to be worked out again, from this time on."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    since = models.DateTimeField()


class Change(models.Model):
    """A step from one sight of a page to the next.

    Which sights are neighbours depends on who may see those between them, so a row says for whom it holds.
    """

    class Kind(models.TextChoices):
        REWRITTEN = "rewritten", _("Rewritten")
        ADDED = "added", _("Added")
        REMOVED = "removed", _("Removed")
        FIRST = "first", _("First captured")  # and nothing shows that it was missing before

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", db_index=False)
    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    page = models.BigIntegerField()
    key = BytewiseText()
    url = models.TextField()
    kind = models.CharField(max_length=10, choices=Kind)

    # A side has no version if a whole capture lacked the page. For a first sight, both name the same capture.
    old = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    old_capture = models.ForeignKey(Capture, models.CASCADE, related_name="+")
    old_at = models.DateTimeField()
    new = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    capture = models.ForeignKey(Capture, models.CASCADE, related_name="+")
    at = models.DateTimeField()

    for_public = models.BooleanField(default=False)
    for_reading_room = models.BooleanField(default=False)
    for_staff = models.BooleanField(default=False)
    is_own = models.BooleanField()
    is_rendered = models.BooleanField()
    is_of_scripts = models.BooleanField(default=False)  # it is of what scripts add alone, which the last capture lacks

    words_added = models.PositiveIntegerField()
    words_removed = models.PositiveIntegerField()
    title = models.TextField()
    excerpt = models.JSONField()  # a few changed passages, each a list of [side, text]

    class Meta:
        indexes = [
            models.Index(fields=["collection", "at"]),
            models.Index(fields=["site", "at"]),
            models.Index(fields=["page", "site", "at"]),
            models.Index(
                fields=["site"],
                condition=models.Q(for_public=False) | models.Q(for_staff=False),
                name="changes_for_some",
            ),
        ]

    @property
    def tone(self) -> str:
        return {"rewritten": "busy", "added": "good", "removed": "bad"}.get(self.kind, "")
