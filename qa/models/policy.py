from datetime import timedelta
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from collection.models import Collection


def _number(label: Any, default: int, minimum: int, maximum: int, help_text: Any) -> models.PositiveIntegerField:
    limits = [MinValueValidator(minimum), MaxValueValidator(maximum)]
    return models.PositiveIntegerField(label, default=default, validators=limits, help_text=help_text)


class Policy(models.Model):
    """How much of a collection is verified and how soon, and where its checks draw their lines."""

    collection = models.OneToOneField(Collection, models.CASCADE, primary_key=True, related_name="qa_policy")
    rate = models.FloatField(
        _("Verification rate (%)"),
        default=10,
        validators=[MinValueValidator(0), MaxValueValidator(100)],
        help_text=_("The share of captures that a person looks at, besides those that are queued for a reason."),
    )
    deadline_hours = _number(
        _("Deadline (hours)"), 72, 1, 24 * 366, _("The time from the end of a capture to its review.")
    )
    owed = models.FloatField(default=0, editable=False)  # what the sample is short of the rate, from -1 to 1 capture

    few_files = _number(_("Few files"), 10, 0, 100_000, _("A capture with fewer files than this gets a warning."))
    unreached_percent = _number(
        _("Limit reached (%)"), 25, 0, 100, _("Serious when a limit left this share of the known URLs unfetched.")
    )
    completeness_percent = _number(
        _("Completeness (%)"), 90, 0, 100, _("Warn if a smaller share of embedded files was captured.")
    )
    damage_percent = _number(_("Damage (%)"), 25, 1, 100, _("From this score, missing embedded files are serious."))
    error_percent = _number(
        _("Errors (%)"), 20, 1, 100, _("Warn if this share of requests failed. Twice as many is serious.")
    )
    off_site_percent = _number(
        _("Off-site content (%)"), 50, 1, 100, _("The share from other sites that the site's pages do not need.")
    )
    size_factor = _number(
        _("Size jump (times)"), 3, 2, 1000, _("How many times larger or smaller than the site's usual capture.")
    )
    drift_percent = _number(
        _("Content drift (%)"), 20, 0, 100, _("Warn of a new owner if the site keeps fewer of its words than this.")
    )
    dormant_days = _number(_("Dormant after (days)"), 365, 0, 36_500, _("How long a site must have stayed the same."))
    dormant_captures = _number(_("Dormant after (captures)"), 3, 2, 100_000, _("In how many captures in a row."))

    THRESHOLDS = (
        *("few_files", "unreached_percent", "completeness_percent", "damage_percent", "error_percent"),
        *("off_site_percent", "size_factor", "drift_percent", "dormant_days", "dormant_captures"),
    )
    SETTINGS = ("rate", "deadline_hours", *THRESHOLDS)

    def __str__(self) -> str:
        text = ngettext("%(rate)g%% within %(hours)d hour", "%(rate)g%% within %(hours)d hours", self.deadline_hours)
        return text % {"rate": self.rate, "hours": self.deadline_hours}

    @property
    def deadline(self) -> timedelta:
        return timedelta(hours=self.deadline_hours)
