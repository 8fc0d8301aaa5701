from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from collection.models import Collection, Site
from core.db.tracked import Tracked
from crawler.urls import MAX_SEED_LENGTH

MAX_LINKERS = 200  # that a suggestion remembers


class SuggestionDecision(Tracked):
    """What became of an address that was put before a curator."""

    class State(models.TextChoices):
        OPEN = "open", _("Undecided")
        NOMINATED = "nominated", _("Nominated")
        DISMISSED = "dismissed", _("Dismissed")

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="%(class)ss", db_index=False)
    key = models.CharField(max_length=MAX_SEED_LENGTH)
    url = models.CharField(max_length=MAX_SEED_LENGTH)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    site = models.ForeignKey(Site, models.SET_NULL, null=True, related_name="+")  # that its nomination made
    decided_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    decided_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["collection", "key"], name="one_%(class)s_per_key")]

    def __str__(self) -> str:
        return self.url.partition("://")[2].removeprefix("www.").removesuffix("/")


class Suggestion(SuggestionDecision):
    """A site that the collection lacks. Each ranking replaces the undecided ones."""

    score = models.FloatField(default=0)
    linker_count = models.PositiveIntegerField(default=0)
    fit = models.PositiveSmallIntegerField(default=0)  # from 0 to 100
    reasons = models.JSONField(default=list)
    evidence = models.JSONField(default=list)  # of some links: site (None if explored), name, page, url, text, context
    words = models.TextField(blank=True)  # in which it is linked to
    linkers = models.JSONField(default=list)  # ids of the collection's sites
    first_linked_on = models.DateField(null=True)


class Ranking(models.Model):
    """When a collection's suggestions were last worked out, and whether anything has happened since."""

    collection = models.OneToOneField(Collection, models.CASCADE, primary_key=True, related_name="+")
    version = models.PositiveBigIntegerField(default=1)  # counts what has happened
    ranked_version = models.PositiveBigIntegerField(default=0)
    erasures = models.PositiveIntegerField(default=0)
    ranked_at = models.DateTimeField(null=True)
    site_count = models.PositiveIntegerField(default=0)  # whose links were read
    target_count = models.PositiveIntegerField(default=0)
    topic = models.TextField(blank=True)  # the weightiest words
