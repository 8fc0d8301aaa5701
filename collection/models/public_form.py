from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models.collections import Collection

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
        _("most in an hour from one visitor"),
        default=20,
        validators=_LIMIT,
        help_text=_("People on one network, such as a class, count as one visitor."),
    )
    most_a_day = models.PositiveIntegerField(_("most in a day from everyone"), default=1000, validators=_LIMIT)

    def __str__(self) -> str:
        return f"Public form of {self.collection}"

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

    def __str__(self) -> str:
        return f"Submission at {self.at}"
