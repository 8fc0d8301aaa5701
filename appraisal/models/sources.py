"""Feeds and exports of posts, and the links that are shared in them."""

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from appraisal.models.live_jobs import MAX_KEYWORDS, LiveJob
from appraisal.models.suggestions import SuggestionDecision
from collection.models import Collection
from crawler.urls import MAX_SEED_LENGTH


class Source(LiveJob):
    """A watched feed or, without a `url`, an uploaded export."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Not read yet")
        READ = "read", _("Read")
        DEAD = "dead", _("Dead")
        MALFORMED = "malformed", _("Malformed")
        FORBIDDEN = "forbidden", _("Forbidden")

    class Every(models.IntegerChoices):
        FIVE_MINUTES = 5, _("Every 5 minutes")
        QUARTER_HOUR = 15, _("Every 15 minutes")
        HOUR = 60, _("Every hour")
        DAY = 1440, _("Every day")

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="sources")
    url = models.CharField(_("address of the feed"), max_length=MAX_SEED_LENGTH, blank=True)
    name = models.CharField(_("name"), max_length=200, blank=True)
    keywords = models.CharField(
        _("keywords"),
        max_length=MAX_KEYWORDS,
        blank=True,
        help_text=_("Words or phrases, separated by commas. A post needs one of them. Put - before any to avoid."),
    )
    minutes = models.PositiveSmallIntegerField(_("how often to read it"), choices=Every, default=Every.QUARTER_HOUR)
    daily_cap = models.PositiveSmallIntegerField(
        _("maximum links to approve automatically each day"),
        default=0,
        validators=[MaxValueValidator(1000)],
        help_text=_("The best links go into the “Once” bucket. Enter 0 to decide on each link yourself."),
    )
    least_authors = models.PositiveSmallIntegerField(
        _("minimum authors for automatic approval"),
        default=1,
        validators=[MinValueValidator(1), MaxValueValidator(1000)],
    )
    is_paused = models.BooleanField(_("paused"), default=False)
    added_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    added_at = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    message = models.TextField(blank=True)
    tried_at = models.DateTimeField(null=True)  # None if the feed is to be read at once
    read_at = models.DateTimeField(null=True)
    failures = models.PositiveIntegerField(default=0)  # in a row
    validators = models.JSONField(default=dict)  # headers that ask whether the feed has changed

    def __str__(self) -> str:
        return self.name or self.url.partition("://")[2]

    def get_absolute_url(self) -> str:
        return reverse("appraisal:source", args=[self.collection.slug, self.pk])


class SharedLink(SuggestionDecision):
    title = models.CharField(max_length=300, blank=True)
    is_short = models.BooleanField(default=False)  # it may stand for another address
    visited_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)  # met on that visit
    # Of the posts that match their sources' keywords.
    author_count = models.PositiveIntegerField(default=0)
    last_shared_at = models.DateTimeField(null=True)
    heat = models.FloatField(default=0)  # see appraisal.sources.shared_links.heat_of
    admitted_by = models.ForeignKey(Source, models.SET_NULL, null=True, related_name="admitted")

    class Meta(SuggestionDecision.Meta):
        indexes = [models.Index(fields=["collection", "state", "-heat"])]


class Mention(models.Model):
    """One link in one post."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="mentions", db_index=False)
    link = models.ForeignKey(SharedLink, models.CASCADE, related_name="mentions")
    post = models.CharField(max_length=16)  # a hash
    given = models.CharField(max_length=16, db_index=True)  # a hash of the link as it was written, perhaps shortened
    author = models.CharField(max_length=200, blank=True)
    at = models.DateTimeField()
    text = models.TextField(blank=True)
    matches = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "post", "given"], name="one_mention_per_post")]

    def __str__(self) -> str:
        return self.text
