"""Work that needs the live web."""

from datetime import date
from typing import ClassVar

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models import Collection, Site, SitePassword
from collection.profiles import ProfileField
from core.db.tracked import Tracked
from core.leases import same_attempt
from crawler.outcome import CONFIRMED, UNCONFIRMED

MAX_KEYWORDS = 2000  # characters


class LiveJob(Tracked):
    """A job on the live web. A crawl worker claims it once it is due: see appraisal.live_checks.live_jobs."""

    QUIET: ClassVar[tuple[str, ...]] = ("lease_until", "attempt", "tries")

    due_at = models.DateTimeField(null=True, db_index=True, editable=False)
    lease_until = models.DateTimeField(null=True, editable=False)
    attempt = models.PositiveIntegerField(default=0, editable=False)
    tries = models.PositiveSmallIntegerField(default=0, editable=False)  # attempts since one ended without a fault

    class Meta:
        abstract = True

    @property
    def is_due(self) -> bool:
        return self.due_at is not None and self.due_at <= timezone.now()

    def ours(self) -> models.QuerySet:
        """Return its own row, unless another worker has claimed it since."""
        return same_attempt(self)


class Examination(LiveJob):
    """A site's archivability and age, as the live web shows them."""

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="examination")
    examined_at = models.DateTimeField(null=True)
    url = models.TextField(blank=True)  # the seed that was examined
    problem = models.TextField(blank=True)  # why no page could be examined
    checks = models.JSONField(default=list)  # each an appraisal.live_checks.archivability.Check
    profile = ProfileField()  # the one to use
    born_on = models.DateField(null=True)
    clues = models.JSONField(default=list)  # each an appraisal.live_checks.page_age.Clue


class LiveCheck(LiveJob):
    """Whether an archived site is still on the live web."""

    class Verdict(models.TextChoices):
        GONE = "gone", _("Gone")
        REPLACED = "replaced", _("Replaced")
        MOVED = "moved", _("Moved")
        SILENT = "silent", _("Not answering")
        CLOSED = "closed", _("Cannot be checked")
        LIVE = "live", _("Still there")

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="live_check")
    repeats = models.BooleanField(default=False)
    verdict = models.CharField(max_length=10, choices=Verdict, blank=True)
    detail = models.TextField(blank=True)
    since = models.DateTimeField(null=True)  # the first check in a row with this verdict
    checked_at = models.DateTimeField(null=True)


class Exploration(LiveJob):
    """A crawl that looks for sites. It archives nothing."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        RUNNING = "running", _("Running")
        FINISHED = "finished", _("Finished")
        STOPPED = "stopped", _("Stopped")
        FAILED = "failed", _("Failed")

    UNDER_WAY = (State.WAITING, State.RUNNING)

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="explorations")
    budget = models.PositiveIntegerField(
        _("maximum pages"),
        default=500,
        validators=[MinValueValidator(10), MaxValueValidator(20_000)],
        help_text=_("How many pages to look at, from 10 to 20,000. Allow about a second for each."),
    )
    keywords = models.CharField(
        _("keywords"),
        max_length=MAX_KEYWORDS,
        blank=True,
        help_text=_("Words to look for, in addition to those of the collection's own sites."),
    )
    published_from = models.DateField(
        _("published from"), null=True, blank=True, validators=[MinValueValidator(date(1990, 1, 1))]
    )
    published_until = models.DateField(_("published until"), null=True, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, editable=False)
    is_stopping = models.BooleanField(default=False, editable=False)
    started_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    page_count = models.PositiveIntegerField(default=0)
    on_topic_count = models.PositiveIntegerField(default=0)
    outside_window_count = models.PositiveIntegerField(default=0)
    site_count = models.PositiveIntegerField(default=0)  # with a page on topic, and not in the collection
    message = models.TextField(blank=True)
    finds = models.JSONField(default=dict)  # by a site's key, an appraisal.discovery.focused_crawl.Find

    def __str__(self) -> str:
        return str(_("Exploring crawl %d") % self.pk)

    def get_absolute_url(self) -> str:
        return reverse("appraisal:exploration", args=[self.collection.slug, self.pk])

    @property
    def is_under_way(self) -> bool:
        return self.state in self.UNDER_WAY


class SignInTrial(LiveJob):
    """The latest "Try signing in" of a site. It goes when the sign-in is replaced."""

    QUIET = (*LiveJob.QUIET, "picture")

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="sign_in_trial")
    password = models.ForeignKey(SitePassword, models.CASCADE, related_name="+")
    tried_at = models.DateTimeField(null=True)
    result = models.CharField(max_length=20, blank=True)  # as `Outcome.sign_in` gives it
    message = models.TextField(blank=True)
    picture = models.BinaryField(null=True)  # JPEG

    @property
    def tone(self) -> str:
        return {CONFIRMED: "good", UNCONFIRMED: "busy"}.get(self.result, "bad")
