from collections.abc import Iterable

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models.collections import Bucket, Collection
from collection.models.derived import DerivedText
from collection.models.producers import MAX_NAME, Producer
from collection.profiles import ProfileField
from core.db.tracked import Tracked
from core.text import folded
from crawler.urls import MAX_SEED_LENGTH


def keywords_from(names_and_addresses: Iterable[str]) -> str:
    return folded(" ".join(names_and_addresses))


class Site(Tracked):
    """The object that is collected and catalogued.

    A row with `listing_of` is a listing: it puts another collection's site in this one, with this collection's
    producer, values and schedule. The captures, the record and the owner's answer are those of the site at its home.
    """

    QUIET = ("sort_name", "keywords")
    SHOWS = (
        *(
            "seeds",
            "password__id",
            "password__failure",
            "field_values",
            "field_values__term__label",
            "producer__name",
            "producer__type",
        ),
        *("producer__former_names", "producer__field_values", "producer__field_values__term__label"),
    )

    class State(models.TextChoices):
        NOMINATED = "nominated", _("Nominated")
        APPROVED = "approved", _("Approved")
        REJECTED = "rejected", _("Rejected")
        INACTIVE = "inactive", _("Inactive")  # no longer captured, but still in the archive
        MERGED = "merged", _("Merged")

    COLLECTED = (State.APPROVED, State.INACTIVE)  # the states in which it is part of the archive

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="sites")
    producer = models.ForeignKey(Producer, models.RESTRICT, related_name="sites")
    url = models.CharField(max_length=MAX_SEED_LENGTH)  # of its main seed, repeated here for lists
    state = models.CharField(max_length=20, choices=State, default=State.NOMINATED)
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, editable=False, related_name="merged_sites")
    listing_of = models.ForeignKey("self", models.RESTRICT, null=True, editable=False, related_name="listings")
    successor = models.ForeignKey("self", models.SET_NULL, null=True, editable=False, related_name="predecessors")
    profile = ProfileField()
    bucket = models.ForeignKey(Bucket, models.RESTRICT, null=True, blank=True, related_name="+", db_index=False)
    high_priority = models.BooleanField(_("high priority"), default=False)
    active_site_unlinked = models.BooleanField(default=False)  # its address is parked or in other hands
    tags = models.JSONField(_("tags"), default=list, blank=True)
    notes = models.TextField(_("curatorial notes"), blank=True)  # private
    published_at = models.DateTimeField(null=True, editable=False)  # kept by the catalogue, for access to read
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    moved_at = models.DateTimeField(null=True, editable=False)  # when its captures last went to another collection
    # For lists. After changing names or seeds in bulk, call `collection.sites.states.reindex`.
    sort_name = DerivedText(source="name_for_sorting")
    keywords = DerivedText(source="first_keywords")  # every name and seed that it has had

    class Meta:
        indexes = [
            models.Index(fields=["collection", "state"]),
            models.Index(fields=["collection", "sort_name", "id", "state"]),
        ]

    def __str__(self) -> str:
        return self.producer.name or self.short_url

    def get_absolute_url(self) -> str:
        return reverse("site", args=[self.pk])

    @property
    def home(self) -> "Site":
        """Return the site that holds the captures and the record: this one, unless it is a listing."""
        return self.listing_of or self

    @property
    def home_id(self) -> int:
        return self.listing_of_id or self.pk

    @property
    def short_url(self) -> str:
        return self.url.partition("://")[2].removeprefix("www.").removesuffix("/")

    def name_for_sorting(self) -> str:
        return folded(str(self))[:MAX_NAME]

    def first_keywords(self) -> str:
        return keywords_from([self.producer.name, self.url])


class SeedQuerySet(models.QuerySet["Seed"]):
    def current(self) -> "SeedQuerySet":
        today = timezone.localdate()
        return self.exclude(starts_on__gt=today).exclude(ends_on__lte=today)

    def main_first(self) -> "SeedQuerySet":
        return self.order_by(models.Case(models.When(url=models.F("site__url"), then=0), default=1), "pk")


class Seed(Tracked):
    """An address at which a site's captures begin."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="seeds")
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="seeds", db_index=False)
    url = models.CharField(max_length=MAX_SEED_LENGTH)
    key = models.CharField(max_length=MAX_SEED_LENGTH)  # see collection.sites.seed_keys.seed_key
    starts_on = models.DateField(_("from"), null=True, blank=True)
    ends_on = models.DateField(_("until"), null=True, blank=True)  # the first day on which it is not captured

    objects = SeedQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["key"], name="seeds_by_key")]  # for finding twins
        constraints = [models.UniqueConstraint(fields=["collection", "key"], name="one_site_per_seed")]

    def __str__(self) -> str:
        return self.url

    @property
    def has_ended(self) -> bool:
        return self.ends_on is not None and self.ends_on <= timezone.localdate()

    @property
    def is_current(self) -> bool:
        return not self.has_ended and (self.starts_on is None or self.starts_on <= timezone.localdate())


class SitePassword(models.Model):
    """What lets captures into a site. Only collection.sites.credentials reads the secret."""

    class Method(models.TextChoices):
        BASIC = "basic", _("Basic authentication")
        FORM = "form", _("Sign-in form")
        COOKIES = "cookies", _("Pasted cookies")

    site = models.OneToOneField(Site, models.CASCADE, related_name="password")
    method = models.CharField(max_length=10, choices=Method, default=Method.BASIC)
    sign_in_page = models.TextField(blank=True)
    sealed = models.TextField()  # the user name, the password and any cookies, encrypted
    stamp = models.CharField(max_length=32, blank=True)  # names the folder of its session
    failure = models.CharField(max_length=20, blank=True)  # a crawler.signin.failures.Failure, which stops captures
    hosts = models.JSONField()  # those of the site's seeds when it was entered: it is sent to no other
    set_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    set_at = models.DateTimeField(auto_now=True)

    @property
    def signs_in(self) -> bool:
        return self.method != self.Method.BASIC


_PUBLISHING = models.Q(kind="published") | models.Q(kind="withdrawn")  # for the progress report


class Event(Tracked):
    """A line of a site's timeline: who, when, what."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="events")
    at = models.DateTimeField(default=timezone.now)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False)
    kind = models.CharField(max_length=40)
    text = models.TextField()
    private_text = models.TextField(blank=True)  # read in place of `text` by those who may curate, if it says more

    class Meta:
        ordering = ["-at", "-pk"]
        indexes = [models.Index(fields=["kind", "at", "site"], condition=_PUBLISHING, name="publishing")]

    def __str__(self) -> str:
        return self.text

    @property
    def full_text(self) -> str:
        return self.private_text or self.text
