"""What is read out of captures. All of it can be read again, except the curators' marks."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from acquisition.models import Capture
from collection.models import Bucket, Site
from core.db.tracked import Tracked


class Reading(Tracked):
    """A capture in brief. A failed one has no pages."""

    QUIET = ("words", "prints")

    capture = models.OneToOneField(Capture, models.CASCADE, primary_key=True, related_name="reading")
    url_count = models.IntegerField()  # the capture's when it was read: if they differ, it is read again
    at = models.DateTimeField()
    shape = models.CharField(max_length=16, blank=True)  # the same for captures that set out to take the same
    pages = models.PositiveIntegerField(default=0)
    error_share = models.FloatField(default=0)
    stored_bytes = models.PositiveBigIntegerField(default=0)
    words = models.TextField(blank=True)  # the commonest first
    prints = models.JSONField(default=dict)  # each main page's fingerprint, by a hash of its address
    rest_print = models.CharField(max_length=16, blank=True)  # of its other files; empty until prints are taken
    certificate_expires = models.DateField(null=True)
    certificate_has_expired = models.BooleanField(default=False)

    is_redundant = models.BooleanField(default=False)
    is_off_topic = models.BooleanField(null=True)  # None until it has been held against the collection's words
    is_kept = models.BooleanField(default=False)  # a curator has taken it off the reappraisal list

    class Meta:
        # All that is counted of every reading. The rows themselves are long.
        indexes = [
            models.Index(fields=["capture", "url_count", "is_redundant", "is_off_topic", "is_kept", "stored_bytes"])
        ]


class SiteLinks(models.Model):
    """A site's words and its links to other sites, from all of its captures. Without one, the site is surveyed anew."""

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="+")
    words = models.TextField(blank=True)
    most_pages = models.PositiveIntegerField(default=0)  # in the capture that gave the words
    read_to = models.DateTimeField(null=True)  # the time of the latest capture in it
    links = models.JSONField(default=dict)  # by the other site's key, an appraisal.analysis.capture_reader.Outlink


class Survey(Tracked):
    """How often a site changes, and whether it seems to be failing."""

    class Pace(models.TextChoices):
        UNKNOWN = "unknown", _("Not known yet")
        NEVER = "never", _("No change seen")
        MEASURED = "measured", _("Changes now and then")
        ALWAYS = "always", _("Changed at every capture")

    class Sign(models.TextChoices):
        ERRORS = "errors", _("Rising errors")
        SHRINKING = "shrinking", _("Shrinking")
        INBOUND = "inbound", _("Fewer inbound links")
        CERTIFICATE = "certificate", _("Expiring certificate")
        REDIRECT = "redirect", _("Redirects elsewhere")

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="survey")
    pace = models.CharField(max_length=10, choices=Pace, default=Pace.UNKNOWN)
    compared = models.PositiveIntegerField(default=0)  # pairs of captures
    changes = models.PositiveIntegerField(default=0)
    watched = models.DurationField(null=True)
    interval = models.DurationField(null=True)  # between changes, as estimated
    advised = models.ForeignKey(Bucket, models.SET_NULL, null=True, related_name="+", db_index=False)
    changed_bytes = models.PositiveBigIntegerField(default=0)  # what a capture stores when the site has changed
    unchanged_bytes = models.PositiveBigIntegerField(default=0)

    signs = models.JSONField(default=dict)  # by Sign, a sentence
    noted = models.JSONField(default=list)  # the signs that a curator has seen
    sign_count = models.PositiveSmallIntegerField(default=0)
    has_new_signs = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["site"], condition=models.Q(has_new_signs=True), name="survey_at_risk")]
