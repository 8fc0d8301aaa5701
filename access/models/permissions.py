from datetime import date

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from collection.models import Collection, Site
from core.db.tracked import Tracked
from core.languages.formats import date_format

NOTICE_DAYS = 30
MAX_DAYS = 36_600  # a century


class Level(models.IntegerChoices):
    """Who may see something. The lower, the more restrictive."""

    STAFF = 0, _("Staff only")
    READING_ROOM = 1, _("Reading room")
    PUBLIC = 2, _("Public")


class Answer(models.TextChoices):
    """What a site's owner said, from the most restrictive on."""

    REFUSED = "refused", _("Refused")
    READING_ROOM = "reading-room", _("Reading room only")
    GRANTED = "granted", _("Public access granted")


class Audience(models.TextChoices):
    """Who may download a collection's datasets, from the most restrictive on. Its staff always may."""

    NOBODY = "nobody", _("Nobody")
    RESEARCHERS = "researchers", _("Researchers")
    EVERYONE = "everyone", _("Everyone")


class Embargo(Tracked):
    EMBARGO_FIELDS = ("embargo_days", "embargo_until", "embargo_spares_reading_room")

    embargo_days = models.PositiveIntegerField(
        _("rolling embargo, in days"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_DAYS)],
        help_text=_("Each capture stays closed for this many days."),
    )
    embargo_until = models.DateField(
        _("embargo until"), null=True, blank=True, help_text=_("Every capture stays closed until this day begins.")
    )
    embargo_spares_reading_room = models.BooleanField(_("open in the reading room during the embargo"), default=False)

    class Meta:
        abstract = True

    @property
    def embargo(self) -> str:
        """Return the embargo in words, or "" if there is none."""
        parts = []
        if self.embargo_until:
            parts.append(gettext("until %s") % date_format(self.embargo_until, "j F Y"))
        if days := self.embargo_days:
            parts.append(ngettext("for %d day after each capture", "for %d days after each capture", days) % days)
        if parts and self.embargo_spares_reading_room:
            parts.append(gettext("except in the reading room"))
        return ", ".join(parts)


class PolicyDetails(Embargo):
    """The figures behind a collection's policy. A collection that has no row has the defaults."""

    collection = models.OneToOneField(Collection, models.CASCADE, primary_key=True, related_name="policy_details")
    notice_days = models.PositiveIntegerField(
        _("days of notice"),
        default=NOTICE_DAYS,
        validators=[MaxValueValidator(MAX_DAYS)],
        help_text=_("Under opt-out, a site opens this many days after its owner had notice, unless they refuse."),
    )
    capture_needs_permission = models.BooleanField(
        _("capture a site only once its owner has agreed"), default=False, help_text=_("Under opt-in only.")
    )
    datasets = models.CharField(
        _("who may download datasets"), max_length=20, choices=Audience, default=Audience.NOBODY
    )


class Permission(Embargo):
    """What was decided about one site. A site that has no row has had neither notice nor answer.

    The inherited embargo is the staff's. The owner's is kept apart, so that neither can change the other.
    """

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="permission")
    noticed_on = models.DateField(_("notice given on"), null=True, blank=True)
    answer = models.CharField(_("the owner's answer"), max_length=20, choices=Answer, blank=True)
    answered_on = models.DateField(_("answered on"), null=True, blank=True)
    source = models.CharField(
        _("source"), max_length=500, blank=True, help_text=_("Such as a letter, a call, a licence or an agreement.")
    )
    owner_embargo_until = models.DateField(_("the owner's embargo until"), null=True, blank=True)
    reply_is_waiting = models.BooleanField(default=False)  # in the inbox; notification keeps this true
    override = models.PositiveSmallIntegerField(_("override"), choices=Level, null=True, blank=True)
    override_reason = models.CharField(_("reason"), max_length=500, blank=True)

    def __str__(self) -> str:
        return self.get_answer_display() or gettext("No answer")

    @property
    def latest_embargo_until(self) -> date | None:
        """Return the later of the staff's day and the owner's."""
        return max(filter(None, [self.embargo_until, self.owner_embargo_until]), default=None)
