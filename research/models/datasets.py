"""Datasets, and what is kept of the links between sites."""

import secrets
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from acquisition.models import Capture
from acquisition.models.builds import Build, datasets_folder
from collection.models import Collection


def new_key() -> str:
    return secrets.token_hex(16)


class Dataset(Build):
    """Always made for the public, whoever asked: a file can leave the reading room, and can be passed on."""

    class Kind(models.TextChoices):
        TEXT = "text", _("Text")
        LINKS = "links", _("Links")
        CHANGES = "changes", _("Changes")
        FILES = "files", _("Files")

    class Format(models.TextChoices):
        CSV = "csv", "CSV"
        PARQUET = "parquet", "Parquet"
        GRAPHML = "graphml", "GraphML"

    key = models.CharField(max_length=32, unique=True, default=new_key)  # so that nobody can browse others' searches
    name = models.CharField(max_length=100)  # of its file
    kind = models.CharField(max_length=10, choices=Kind)
    format = models.CharField(max_length=10, choices=Format)
    collections = models.ManyToManyField(Collection, related_name="datasets")
    lenders = models.ManyToManyField(Collection, related_name="+")  # the homes of the listed sites that it may hold
    search = models.TextField(blank=True)  # the query string of a search of pages
    sites = models.TextField(blank=True)  # that of a drill search
    request_digest = models.CharField(max_length=64, db_index=True)
    content_digest = models.CharField(max_length=64)  # of the state of the collections, when it was asked for
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    listed_for = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="datasets")  # all who have asked

    columns = models.JSONField(default=list)  # the name, type and description of each
    row_count = models.PositiveBigIntegerField(null=True)
    unread_count = models.PositiveIntegerField(null=True)  # pages that were left out as damaged or out of reach

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("research:dataset", args=[self.key])

    @property
    def folder(self) -> Path:
        return datasets_folder() / f"{self.key}-{self.attempt}"

    @property
    def path(self) -> Path:
        return self.folder / "dataset"


class Basis(models.Model):
    """What a ready dataset was made from, by which it is known when access has narrowed since."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, primary_key=True, related_name="basis")
    captures = models.JSONField()  # ids, as are the others
    left_out = models.JSONField()  # their resources that were closed already
    sites = models.JSONField()  # that it names


class CaptureLinks(models.Model):
    """The links from a capture's pages to other sites, read once. It says nothing of who may see them."""

    capture = models.OneToOneField(Capture, models.CASCADE, primary_key=True, related_name="+")
    own_key = models.TextField()  # of its site, which decides what counts as another
    packed = models.BinaryField()  # see research.datasets.page_links


class LinkPicture(models.Model):
    """The links that a collection's page draws. Each is put to the access decision again when it is shown."""

    collection = models.OneToOneField(Collection, models.CASCADE, primary_key=True, related_name="+")
    links = models.JSONField(default=list)  # see research.datasets.picture.Drawn
    content_digest = models.CharField(max_length=64, blank=True)
    due_at = models.DateTimeField()  # when to look for changes
