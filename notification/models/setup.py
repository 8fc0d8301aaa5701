from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from collection.models import Collection
from core.languages.catalogues import ENGLISH, MAX_CODE

MAX_LETTER = 20_000


class LetterKind(models.TextChoices):
    NOTICE = "notice", _("Notice")
    PERMISSION = "permission", _("Permission request")
    REMINDER = "reminder", _("Reminder")
    UNBLOCK = "unblock", _("Request to lift a robots.txt exclusion")
    BLOCK = "block", _("Request to add a robots.txt exclusion")


ASKING = (LetterKind.NOTICE, LetterKind.PERMISSION)  # the letters that give notice, and wait for an answer


class Letter(models.Model):
    """A collection's own wording in one language. Without a row, outgoing/letters.toml gives it."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="letters")
    kind = models.CharField(max_length=20, choices=LetterKind)
    language = models.CharField(max_length=MAX_CODE, default=ENGLISH)
    subject = models.CharField(_("subject"), max_length=200)
    text = models.TextField(_("text"), max_length=MAX_LETTER)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "kind", "language"], name="one_letter_in_each_language")
        ]

    def __str__(self) -> str:
        return self.get_kind_display()


class NoticeSettings(models.Model):
    """A collection's settings for notices. A collection that has no row has the defaults."""

    class LastResort(models.TextChoices):
        WAIT = "wait", _("Change nothing: the site waits on the worklist for another contact")
        NOTICE = "notice", _("Count our attempts as notice given")
        READING_ROOM = "reading-room", _("Show the site in the reading room only, until its owner is reached")
        CLOSE = "close", _("Close the site to all but staff, until its owner is reached")

    collection = models.OneToOneField(Collection, models.CASCADE, primary_key=True, related_name="notice_settings")
    automatic = models.BooleanField(
        _("write to the owner of every approved site automatically"),
        default=False,
        help_text=_(
            "This includes the sites approved already. Under opt-in and legal deposit they get the permission "
            "request, and otherwise the notice."
        ),
    )
    use_webmaster = models.BooleanField(
        _("try webmaster@ the site's domain when no other address is left"),
        default=True,
        help_text=_("This is never tried on a shared platform, such as a social network."),
    )
    answer_days = models.PositiveSmallIntegerField(
        _("days to wait for an answer"),
        default=14,
        validators=[MinValueValidator(1), MaxValueValidator(365)],
        help_text=_("After this many days an owner counts as silent, and gets a reminder."),
    )
    reminders = models.PositiveSmallIntegerField(
        _("reminders"), default=1, validators=[MaxValueValidator(3)], help_text=_("Up to three, each after that wait.")
    )
    last_resort = models.CharField(
        _("when every attempt fails"), max_length=20, choices=LastResort, default=LastResort.WAIT
    )
    refusal_stops_capture = models.BooleanField(
        _("stop capturing a site whose owner refuses"),
        default=False,
        help_text=_("Otherwise the site is still captured, and the answer decides only who may read it."),
    )
