from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from access.models.permissions import Level
from acquisition.models import Capture
from acquisition.models.resources import BytewiseText
from collection.models import Collection, Site
from core.db.tracked import Tracked


class Takedown(Tracked):
    """Closes a URL, or all below it, in every collection."""

    class Extent(models.TextChoices):
        URL = "url", _("This address only")
        PREFIX = "prefix", _("This address and everything below it")
        SITE = "site", _("The whole site that has this address")
        DOMAIN = "domain", _("The whole host, and its subdomains")

    collection = models.ForeignKey(Collection, models.PROTECT, related_name="takedowns")  # whose curators answer for it
    url = models.TextField(_("address"))
    extent = models.CharField(_("covers"), max_length=10, choices=Extent, default=Extent.URL)
    captured_from = models.DateField(_("captured from"), null=True, blank=True)
    captured_until = models.DateField(_("captured until"), null=True, blank=True)  # inclusive
    spares_reading_room = models.BooleanField(_("leave it open in the reading room"), default=False)
    reason = models.CharField(_("reason"), max_length=500, help_text=_("Never shown to the public."))
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    lifted_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    lifted_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.url


class Span(models.Model):
    """A range of look-up keys that a takedown, an answer, an embargo or an override speaks for."""

    class Kind(models.TextChoices):
        TAKEDOWN = "takedown"
        ANSWER = "answer"
        OVERRIDE = "override"
        EMBARGO = "embargo"

    kind = models.CharField(max_length=10, choices=Kind)
    takedown = models.ForeignKey(Takedown, models.CASCADE, null=True, related_name="spans")
    site = models.ForeignKey(Site, models.CASCADE, null=True, related_name="spans")
    level = models.PositiveSmallIntegerField(choices=Level)  # who may still see what lies in it
    host = BytewiseText(db_index=True)  # the keys' first part, with its ")"; empty where they have several
    low = BytewiseText()
    high = BytewiseText()  # the first key beyond it
    parameter = BytewiseText(blank=True)  # that the keys must also have, as "&id=7&"
    since = models.DateTimeField(null=True)
    before = models.DateTimeField(null=True)
    embargo_until = models.DateField(null=True)
    embargo_days = models.PositiveIntegerField(null=True)


class EntryPage(models.Model):
    """The key of a capture's front page, and any page that stands in for it. See access.policy.entry_pages."""

    capture = models.OneToOneField(Capture, models.CASCADE, primary_key=True, related_name="entry_page")
    key = BytewiseText(db_index=True)
    is_erased = models.BooleanField(default=False)
    stand_in_url = models.TextField(blank=True)
    opening_key = BytewiseText(default="")  # the stand-in's key if there is one, and otherwise `key`
