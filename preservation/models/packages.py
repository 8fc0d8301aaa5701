"""Packages that are built in the background, and the structure of captures that someone has asked to see."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from acquisition.models import Capture, Resource
from acquisition.models.builds import Build, packages_folder
from collection.models import Collection, Site


def format_choices() -> Any:
    """Return the formats. As a function, so that adding one needs no migration."""
    return Package.Format.choices


class Package(Build):
    """Of a collection, one of its sites, or one capture."""

    class Format(models.TextChoices):
        WACZ = "wacz", _("WACZ")
        BAGIT = "bagit", _("BagIt")
        METS = "mets", _("METS")

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="packages")
    site = models.ForeignKey(Site, models.CASCADE, null=True, related_name="+")
    capture = models.ForeignKey(Capture, models.CASCADE, null=True, related_name="+")
    format = models.CharField(max_length=10, choices=format_choices)
    for_partners = models.BooleanField(default=False)  # it holds only what the public may see
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    capture_count = models.PositiveIntegerField(null=True)

    def __str__(self) -> str:
        part = f"-capture-{self.capture_id}" if self.capture_id else f"-site-{self.site_id}" if self.site_id else ""
        return self.collection.slug + part + (".wacz" if self.format == self.Format.WACZ else f"-{self.format}.zip")

    def get_absolute_url(self) -> str:
        return reverse("preservation:package", args=[self.collection.slug, self.pk])

    @property
    def folder(self) -> Path:
        return packages_folder() / f"{self.pk}-{self.attempt}"

    @property
    def path(self) -> Path:
        return self.folder / "package"


class Clearance(models.Model):
    """What a package holds only because it was public, by which it is known when access has narrowed since."""

    package = models.OneToOneField(Package, models.CASCADE, primary_key=True, related_name="clearance")
    captures = models.JSONField()  # ids, as are the others
    earlier_captures = models.JSONField()  # that hold the originals of its revisits
    left_out = models.JSONField()  # the resources of both that were closed already


class PageMap(models.Model):
    """A capture's structure, worked out when it is first looked at, and again if its resources have changed."""

    capture = models.OneToOneField(Capture, models.CASCADE, primary_key=True, related_name="+")
    stamp = models.CharField(max_length=50)  # of the resources that it is for
    attempt = models.PositiveIntegerField(default=0)
    tries = models.PositiveSmallIntegerField(default=0)  # attempts since its resources last changed
    held_until = models.DateTimeField(null=True)
    made_at = models.DateTimeField(null=True)


class MappedPage(models.Model):
    """A page in a map. Its lists hold resource ids or uncaptured URLs. They are cut short; the counts are not."""

    map = models.ForeignKey(PageMap, models.CASCADE, related_name="pages")
    resource = models.OneToOneField(Resource, models.CASCADE, primary_key=True, related_name="+")
    position = models.PositiveIntegerField()
    title = models.CharField(max_length=300)
    depth = models.PositiveIntegerField(null=True)  # links from the entry page
    requisite_count = models.PositiveIntegerField()
    missing_count = models.PositiveIntegerField()
    link_count = models.PositiveIntegerField()
    inbound_count = models.PositiveIntegerField()
    lists = models.JSONField()  # requisites, missing, links, outside and inbound

    def __str__(self) -> str:
        return self.title or self.resource.url

    def get_absolute_url(self) -> str:
        return reverse("preservation:structure_page", args=[self.map_id, self.pk])
