import secrets

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from collection.models.collections import Collection
from collection.models.sites import Site
from core.db.tracked import Tracked
from core.languages.catalogues import ENGLISH, MAX_CODE, current

MAX_TEXT = 5000  # of a reason, a question or an answer


class Nomination(Tracked):
    """A proposal to collect a site, and the decision on it."""

    SHOWS = (
        *("messages__text", "site__url", "site__profile", "site__producer__type"),
        *("site__producer__type__default_profile", "site__collection__default_profile"),
    )

    class State(models.TextChoices):
        PENDING = "pending", _("Awaiting a decision")
        RETURNED = "returned", _("Returned with a question")
        APPROVED = "approved", _("Approved")
        REJECTED = "rejected", _("Rejected")
        MERGED = "merged", _("Merged")

    UNDECIDED = (State.PENDING, State.RETURNED)

    site = models.ForeignKey(Site, models.CASCADE, related_name="nominations")
    nominator = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="nominations")
    seed_key = models.TextField(editable=False)  # of the address as it was nominated, which staff may correct
    reason = models.TextField(_("reason"), blank=True)
    state = models.CharField(max_length=20, choices=State, default=State.PENDING, db_index=True)
    answer = models.TextField(blank=True)  # why it was rejected, or the question with which it was returned
    # For a producer that was known before: each has a kind, address, name and source. It gains them on approval.
    held_contacts = models.JSONField(default=list, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    decided_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return f"Nomination of {self.site}"

    def get_absolute_url(self) -> str:
        return reverse("collection:nomination", args=[self.pk])

    @property
    def is_undecided(self) -> bool:
        return self.state in self.UNDECIDED

    @property
    def nominated_by(self) -> str:
        """Return the nominator's name, or "" for a nomination that a command made."""
        if self.nominator:
            return self.nominator.get_full_name() or self.nominator.get_username()
        return str(self.guest) if hasattr(self, "guest") else ""


def _new_token() -> str:
    return secrets.token_urlsafe(24)


class GuestNominator(models.Model):
    """Who sent a nomination through the public form. Their link takes the place of an account."""

    nomination = models.OneToOneField(Nomination, models.CASCADE, related_name="guest")
    name = models.CharField(max_length=200, blank=True)
    email = models.EmailField(blank=True)
    token = models.CharField(max_length=40, unique=True, default=_new_token)
    language = models.CharField(max_length=MAX_CODE, default=ENGLISH)  # of the form, and so of the mail to them

    def __str__(self) -> str:
        return _("%s (public form)") % self.name if self.name else str(_("A member of the public"))

    def get_absolute_url(self) -> str:
        return reverse("collection:follow_nomination", args=[self.token])


class NominationMessage(models.Model):
    """What a nominator was told, or what they answered. Unlike the timeline, it holds nothing private to staff."""

    nomination = models.ForeignKey(Nomination, models.CASCADE, related_name="messages")
    at = models.DateTimeField(default=timezone.now)
    text = models.TextField()
    from_nominator = models.BooleanField(default=False)
    is_summary = models.BooleanField(default=False)  # of the nomination as it stands after a change
    unread = models.BooleanField(default=False)
    mail_after = models.DateTimeField(null=True)  # None once it has been dealt with

    class Meta:
        ordering = ["pk"]
        indexes = [
            models.Index(fields=["mail_after"], condition=models.Q(mail_after__isnull=False), name="message_unsent"),
            models.Index(fields=["nomination"], condition=models.Q(unread=True), name="message_unread"),
        ]

    def __str__(self) -> str:
        return self.text

    @property
    def translated_text(self) -> str:
        """Return the text in the reader's language. What a person typed stays, and staff's details are left out."""
        if self.from_nominator or current() == ENGLISH:
            return self.text
        if self.is_summary:
            return gettext("Our staff have adjusted your nomination.")
        if self.text.startswith("Merged with "):
            return gettext("Merged with another nomination of the same site")
        opening, _colon, typed = self.text.partition(": ")
        if opening == "Rejected":
            return gettext("Rejected: %(reason)s") % {"reason": typed}
        if opening == "Returned with a question":
            return gettext("Returned with a question: %(question)s") % {"question": typed}
        return gettext(self.text)


_LIMIT = [MinValueValidator(1), MaxValueValidator(100_000)]


class PublicForm(models.Model):
    """A collection's public nomination form. A collection without this row has it switched off."""

    collection = models.OneToOneField(Collection, models.CASCADE, related_name="public_form")
    is_on = models.BooleanField(_("take nominations from the public"), default=False)
    introduction = models.TextField(
        _("introduction"),
        max_length=5000,
        blank=True,
        help_text=_("Shown above the form. Say what you are looking for."),
    )
    most_an_hour = models.PositiveIntegerField(
        _("maximum per hour from one visitor"),
        default=20,
        validators=_LIMIT,
        help_text=_("People on one network, such as a class, count as one visitor."),
    )
    most_a_day = models.PositiveIntegerField(_("maximum per day from everyone"), default=1000, validators=_LIMIT)

    def get_absolute_url(self) -> str:
        return reverse("nominate_publicly", args=[self.collection.slug])

    @property
    def is_open(self) -> bool:
        return self.is_on and not self.collection.closed_at


class PublicSubmission(models.Model):
    """One use of a public form, kept for a day to hold its limits."""

    form = models.ForeignKey(PublicForm, models.CASCADE, related_name="submissions")
    visitor = models.CharField(max_length=64)  # a keyed digest of the network address, which is not itself kept
    at = models.DateTimeField(default=timezone.now)
