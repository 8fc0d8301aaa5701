from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from acquisition.models import Capture
from collection.models import Site
from core.db.tracked import Tracked
from core.web.listing import Badge
from qa.models.reviews import Case, Review, ReviewRound

WITH_BROWSER = "recapture-with-browser"  # the remedy of a finding that is due to this machine, not to the site
SIGN_IN = "sign-in"  # a remedy that is a link to the page for trying the site's sign-in
CHANGE_STEPS = "change-steps"  # a remedy that is a link to the editor of the site's steps
EMPTY_FRONT_PAGE = "empty-front-page"  # the subject of "Needs a browser", if next to nothing was captured


class Code(models.TextChoices):
    """The kinds of finding. No field takes them as its `choices`, so a new one needs no migration."""

    FAILED = "failed", _("Failed")
    SIGN_IN_FAILED = "sign-in-failed", _("Signing in failed")
    SIGN_IN_UNCONFIRMED = "sign-in-unconfirmed", _("Perhaps not signed in")
    STOPPED_EARLY = "stopped-early", _("Stopped early")
    FEW_FILES = "few-files", _("Few files")
    LIMIT_REACHED = "limit-reached", _("Limit reached")
    SEED_REDIRECTED = "seed-redirected", _("Seed redirected")
    ROBOTS_BLOCKED = "robots-blocked", _("Blocked by robots.txt")
    MISSING_CSS = "missing-css", _("Stylesheet missing")
    MISSING_REQUISITES = "missing-requisites", _("Embedded files missing")
    MANY_ERRORS = "many-errors", _("Many errors")
    SOFT_404 = "soft-404", _("Error page reported as success")
    BLOCKED = "blocked", _("Challenge or sign-in page")
    PARKED = "parked", _("Parked domain")
    NEEDS_BROWSER = "needs-browser", _("Needs a browser")
    STEP_FAILED = "step-failed", _("A step did not work")
    CONTROLS_LEFT = "controls-left", _("Not explored to the end")
    PLAYER_EMPTY = "player-empty", _("Player with no film")
    PLATFORM_EMBED = "platform-embed", _("Embed from a platform")
    MISSED_IN_REPLAY = "missed-in-replay", _("Request missed in replay")
    TRAP = "trap", _("Crawler trap")
    OFF_SITE_BLOAT = "off-site-bloat", _("Too much from other sites")
    SIZE_JUMP = "size-jump", _("Jump in size")
    CONTENT_DRIFT = "content-drift", _("Has become another site")
    DORMANT = "dormant", _("Dormant")
    REPLAY_DIFFERS = "replay-differs", _("Replay looks different")


class Severity(models.IntegerChoices):
    NOTICE = 1, _("Notice")
    WARNING = 2, _("Warning")
    SERIOUS = 3, _("Serious")

    @property
    def badge(self) -> Badge:
        tones: dict[int, str] = {Severity.SERIOUS: "bad", Severity.WARNING: "busy"}
        return Badge(str(self.label), tones.get(self, ""))


class Kind(models.TextChoices):
    """The kinds of embedded file."""

    STYLESHEET = "stylesheet", _("Stylesheet")
    LARGE_IMAGE = "large-image", _("Large image")
    MEDIA = "media", _("Sound or video")
    IMAGE = "image", _("Image")
    SCRIPT = "script", _("Script")
    FRAME = "frame", _("Frame")
    FONT = "font", _("Font")
    OTHER = "other", _("Other")
    ICON = "icon", _("Icon")
    TRACKER = "tracker", _("Tracker")


_FOR_RATES = ("checked_at", "verified_at", "on_time", "page_count", "severity")  # the rest of what they read


class CheckQuerySet(models.QuerySet["Check"]):
    def done(self) -> "CheckQuerySet":
        """Return the checks that have run, of captures that are not deleted."""
        deleted = Capture.objects.filter(state=Capture.State.DELETED)  # few, so quicker than a join
        return self.filter(checked_at__isnull=False).exclude(capture__in=deleted)


class Check(Tracked):
    """Where one capture stands in quality assurance: what the checks measured, why it is queued, who reviewed it."""

    QUIET = ("worker", "lease_until", "tries", "is_replay_due")
    SHOWS = ("capture__state", "capture__findings", "capture__patches__state", "capture__patches__message")

    class Reason(models.TextChoices):
        FINDING = "finding", _("Serious finding")
        REPORT = "report", _("Reader's report")
        PRIORITY = "priority", _("High priority")
        SAMPLE = "sample", _("Random sample")
        CHOSEN = "chosen", _("Chosen by staff")

    capture = models.OneToOneField(Capture, models.CASCADE, primary_key=True, related_name="qa_check")
    site = models.ForeignKey(Site, models.CASCADE, related_name="qa_checks", db_index=False)
    at = models.DateTimeField()  # of the capture
    arrived_at = models.DateTimeField(default=timezone.now)  # the deadline runs from here

    is_due = models.BooleanField(default=True)
    is_replay_due = models.BooleanField(default=True)  # a visual check follows the checks' next run
    worker = models.CharField(max_length=40, blank=True)
    lease_until = models.DateTimeField(null=True)
    tries = models.PositiveSmallIntegerField(default=0)
    checked_at = models.DateTimeField(null=True)

    file_count = models.PositiveIntegerField(default=0)
    byte_count = models.PositiveBigIntegerField(default=0)
    page_count = models.PositiveIntegerField(default=0)
    completeness = models.FloatField(null=True)  # the share obtained of what its pages need, from 0 to 1
    damage = models.FloatField(null=True)  # the mean of its pages'
    codes = models.CharField(max_length=400, blank=True)  # of its findings, the worst first, joined by ";"
    severity = models.PositiveSmallIntegerField(default=0)  # of the worst that is not accepted
    score = models.PositiveIntegerField(default=0)  # the higher, the worse

    # What later captures are compared with.
    reach = models.CharField(max_length=40, blank=True)  # only captures of the same reach are alike in size
    is_sound = models.BooleanField(default=False)  # it shows the site itself
    title = models.CharField(max_length=200, blank=True)
    words = models.TextField(blank=True)
    fingerprint = models.TextField(blank=True)  # see qa.checks.sameness
    same_since = models.DateTimeField(null=True)
    same_count = models.PositiveIntegerField(default=1)

    # It was drawn for the sample if `draw` is below `chance`. Neither is set if it was queued for another reason.
    draw = models.FloatField(null=True)
    chance = models.FloatField(null=True)
    reason = models.CharField(max_length=10, choices=Reason, blank=True)
    case = models.ForeignKey(Case, models.SET_NULL, null=True, related_name="checks")  # while it waits
    queued_at = models.DateTimeField(null=True)
    review = models.ForeignKey(Review, models.SET_NULL, null=True, related_name="checks")  # the latest
    verified_at = models.DateTimeField(null=True)  # of the first
    on_time = models.BooleanField(default=False)  # by the deadline that held then
    round = models.ForeignKey(ReviewRound, models.SET_NULL, null=True, related_name="checks")

    objects = CheckQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["site", "at"]),
            models.Index(fields=["arrived_at", "site", "capture", *_FOR_RATES]),
            models.Index(fields=["capture"], condition=models.Q(is_due=True), name="checks_due"),
            models.Index(fields=["site"], condition=models.Q(queued_at__isnull=False), name="checks_queued"),
        ]

    def get_absolute_url(self) -> str:
        return reverse("qa:review", args=[self.pk])

    @property
    def labels(self) -> list[str]:
        return [str(Code(code).label) for code in self.codes.split(";") if code]

    @property
    def is_withheld_by_verdict(self) -> bool:
        return bool(self.capture.withheld and self.review and self.review.verdict == Review.Verdict.WITHHOLD)

    @property
    def standing(self) -> Badge:
        """Return where it stands in review, and whether the capture is withheld now."""
        if self.case_id:
            badge = Badge(str(_("Queued")), "busy")
        elif not self.review:
            badge = Badge(str(_("Not queued")))
        elif self.review.verdict == Review.Verdict.WITHHOLD:
            return self.review.badge if self.capture.withheld else Badge(str(_("Released")))
        else:
            badge = self.review.badge
        return Badge(_("%s, withheld") % badge.text, "bad") if self.capture.withheld else badge


class Finding(models.Model):
    """What one automatic check saw in a capture."""

    capture = models.ForeignKey(Capture, models.CASCADE, related_name="findings", db_index=False)
    code = models.CharField(max_length=20, db_index=True)  # a Code
    severity = models.PositiveSmallIntegerField(choices=Severity)
    summary = models.TextField()
    evidence = models.JSONField(default=list)  # lines of text
    remedy = models.CharField(max_length=30)  # a key of qa.remedies.registry
    subject = models.TextField(blank=True)  # what the remedy acts on, such as where a seed redirects
    accepted = models.BooleanField(default=False)  # for its site, so it queues nothing
    is_late = models.BooleanField(default=False)  # it was added after the checks, and outlasts running them again

    class Meta:
        ordering = ["-severity", "pk"]
        constraints = [models.UniqueConstraint(fields=["capture", "code"], name="one_finding_per_code")]

    def __str__(self) -> str:
        return self.summary

    @property
    def label(self) -> str:
        return str(Code(self.code).label)

    @property
    def badge(self) -> Badge:
        return Badge(self.get_severity_display()) if self.accepted else Severity(self.severity).badge


class Acceptance(Tracked):
    """A finding that a reviewer has accepted for a site. It queues the site again only if it gets worse."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="qa_acceptances", db_index=False)
    code = models.CharField(max_length=20)  # a Code
    severity = models.PositiveSmallIntegerField(choices=Severity)
    accepted_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    accepted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["site", "code"], name="one_acceptance_per_code")]

    def __str__(self) -> str:
        return str(Code(self.code).label)


class Page(models.Model):
    """A page that lacks something, or is sampled for review. A page with no row is complete."""

    capture = models.ForeignKey(Capture, models.CASCADE, related_name="qa_pages")
    url = models.TextField()
    is_sampled = models.BooleanField(default=False)
    needed = models.PositiveIntegerField()  # files
    obtained = models.PositiveIntegerField()
    completeness = models.FloatField()
    damage = models.FloatField()  # from 0 to 1
    missing = models.TextField(blank=True)  # the URLs that weigh most, a line each
    losses = models.TextField(blank=True)  # what it lacks besides files, a sentence to a line

    def __str__(self) -> str:
        return self.url

    @property
    def missing_urls(self) -> list[str]:
        return self.missing.split("\n") if self.missing else []

    @property
    def loss_lines(self) -> list[str]:
        return self.losses.split("\n") if self.losses else []

    @property
    def missing_count(self) -> int:
        return self.needed - self.obtained


class Gap(models.Model):
    """A requisite that a capture lacks."""

    capture = models.ForeignKey(Capture, models.CASCADE, related_name="qa_gaps")
    url = models.TextField()
    referrer = models.TextField()
    kind = models.CharField(max_length=12, choices=Kind)
    page_count = models.PositiveIntegerField()
    status = models.IntegerField()  # as in the crawl log; 0 if it is not there
    rule = models.TextField(blank=True)  # that kept it out

    def __str__(self) -> str:
        return self.url
