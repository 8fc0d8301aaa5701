from zoneinfo import ZoneInfo, available_timezones

from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.profiles import ProfileField
from core.db.tracked import Tracked

MAX_STATEMENT = 20_000


class Collection(Tracked):
    """A theme with a policy."""

    SHOWS = ("producer_types__slug",)

    class Policy(models.TextChoices):
        OPEN = "open", _("Open: public once published")
        OPT_OUT = "opt-out", _("Opt-out: public after the owner has had notice, unless they refuse")
        OPT_IN = "opt-in", _("Opt-in: public only with the owner's permission")
        LEGAL_DEPOSIT = "legal-deposit", _("Legal deposit: in the reading room, and public with permission")

    slug = models.SlugField(
        _("short name"),
        max_length=60,
        unique=True,
        help_text=_("Used in web addresses, so it cannot be changed later. For example: election-2026"),
        error_messages={
            "unique": _("A collection with this short name exists already. Choose another."),
            "invalid": _("A short name has only letters, digits and hyphens, such as election-2026."),
        },
    )
    title = models.CharField(_("title"), max_length=200)
    description = models.TextField(
        _("description"), max_length=MAX_STATEMENT, blank=True, help_text=_("Shown to the public.")
    )
    selection_policy = models.TextField(
        _("selection policy"),
        max_length=MAX_STATEMENT,
        blank=True,
        help_text=_("What belongs in the collection, and what does not. Shown to the public."),
    )
    sampling_statement = models.TextField(
        _("sampling statement"),
        max_length=MAX_STATEMENT,
        blank=True,
        help_text=_(
            "Whether the collection holds all such sites or a sample, and how it was drawn. Shown to the public."
        ),
    )
    policy = models.CharField(_("access policy"), max_length=20, choices=Policy, default=Policy.OPEN)
    starts_on = models.DateField(_("start date"), null=True, blank=True)
    ends_on = models.DateField(_("end date"), null=True, blank=True)  # the last day of capturing
    key_date = models.DateField(_("key date"), null=True, blank=True)  # records describe sites as they were nearest it
    time_zone = models.CharField(_("time zone"), max_length=60, default=timezone.get_default_timezone_name)
    byte_budget = models.PositiveBigIntegerField(_("storage budget"), null=True, blank=True)
    default_profile = ProfileField()
    default_bucket = models.ForeignKey(
        "Bucket", models.RESTRICT, verbose_name=_("default frequency"), null=True, blank=True, related_name="+"
    )
    closed_at = models.DateTimeField(null=True, blank=True, editable=False)
    launched_at = models.DateTimeField(null=True, blank=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["title", "pk"]

    def __str__(self) -> str:
        return self.title

    def clean(self) -> None:
        if self.starts_on and self.ends_on and self.ends_on < self.starts_on:
            raise ValidationError({"ends_on": _("The end date is before the start date.")})
        if self.time_zone != timezone.get_default_timezone_name() and self.time_zone not in available_timezones():
            raise ValidationError({"time_zone": _("This is not a time zone such as Europe/Paris.")})

    @property
    def has_ended(self) -> bool:
        return bool(self.ends_on and self.ends_on < timezone.localdate(timezone=ZoneInfo(self.time_zone)))


class InformationPage(Tracked):
    """A page for the public about a collection: questions and answers, copyright, partners."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="information_pages")
    slug = models.SlugField(max_length=60, editable=False)
    title = models.CharField(_("title"), max_length=100)
    text = models.TextField(_("text"), max_length=100_000)  # Markdown
    is_public = models.BooleanField(_("show it to the public once the collection is launched"), default=True)
    position = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint(fields=["collection", "slug"], name="one_information_page_per_slug")]

    def __str__(self) -> str:
        return self.title


class Bucket(Tracked):
    """A frequency of capture."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="buckets")
    slug = models.SlugField(max_length=60)
    name = models.CharField(_("name"), max_length=100)
    rule = models.CharField(_("rule"), max_length=200, blank=True)  # cron, in the collection's zone; "once" has none
    rule_since = models.DateTimeField(null=True, editable=False)  # a changed rule has no crawls before the change

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["collection", "slug"], name="one_bucket_per_slug")]

    def __str__(self) -> str:
        return self.name


class FooterPage(models.Model):
    """A statement to which every public page links. It is written here, or stands on the library's own site."""

    class Kind(models.TextChoices):
        PRIVACY = "privacy", _("Privacy")
        ACCESSIBILITY = "accessibility", _("Accessibility")

    kind = models.CharField(max_length=20, choices=Kind, primary_key=True)
    url = models.URLField(_("address"), max_length=500, blank=True)
    text = models.TextField(_("text"), max_length=100_000, blank=True)  # Markdown

    def __str__(self) -> str:
        return self.get_kind_display()
