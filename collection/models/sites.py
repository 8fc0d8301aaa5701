from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models.collections import Collection
from collection.models.fields import ProducerType
from crawler.urls import MAX_SEED_LENGTH


class Producer(models.Model):
    """Who makes a site. Every site has one, whose name may not be known yet."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="producers")
    type = models.ForeignKey(ProducerType, models.RESTRICT, null=True, blank=True, related_name="producers")
    name = models.CharField(_("name"), max_length=300, blank=True)

    def __str__(self) -> str:
        return self.name


class Site(models.Model):
    """The object that is collected and catalogued."""

    class State(models.TextChoices):
        NOMINATED = "nominated", _("Nominated")
        APPROVED = "approved", _("Approved")
        REJECTED = "rejected", _("Rejected")

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="sites")
    producer = models.ForeignKey(Producer, models.RESTRICT, related_name="sites")
    url = models.CharField(max_length=MAX_SEED_LENGTH)  # of its main seed, repeated here for lists
    state = models.CharField(max_length=20, choices=State, default=State.NOMINATED)
    published_at = models.DateTimeField(null=True, editable=False)  # kept by the catalogue, for access to read
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    updated_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        indexes = [models.Index(fields=["collection", "state"])]

    def __str__(self) -> str:
        return self.producer.name or self.short_url

    def get_absolute_url(self) -> str:
        return reverse("site", args=[self.pk])

    @property
    def short_url(self) -> str:
        return self.url.partition("://")[2].removeprefix("www.").removesuffix("/")


class Seed(models.Model):
    """An address at which a site's captures begin."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="seeds")
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="seeds", db_index=False)
    url = models.CharField(max_length=MAX_SEED_LENGTH)
    key = models.CharField(max_length=MAX_SEED_LENGTH)  # see collection.seeds.seed_key

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["collection", "key"], name="one_site_per_seed")]

    def __str__(self) -> str:
        return self.url


class Nomination(models.Model):
    """A proposal to collect a site, and the decision on it."""

    class State(models.TextChoices):
        PENDING = "pending", _("Awaiting a decision")
        APPROVED = "approved", _("Approved")
        REJECTED = "rejected", _("Rejected")

    site = models.ForeignKey(Site, models.CASCADE, related_name="nominations")
    nominator = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="nominations")
    reason = models.TextField(_("reason"), blank=True)
    state = models.CharField(max_length=20, choices=State, default=State.PENDING, db_index=True)
    answer = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    decided_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return f"Nomination of {self.site}"


class Event(models.Model):
    """A line of a site's timeline: who, when, what."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="events")
    at = models.DateTimeField(default=timezone.now)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False)
    kind = models.CharField(max_length=40)
    text = models.TextField()

    class Meta:
        ordering = ["-at", "-pk"]

    def __str__(self) -> str:
        return self.text
