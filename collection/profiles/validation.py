"""What makes a profile valid. The form, the API, seed lists and QA's remedies all ask here."""

from collections import Counter
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from collection.profiles import Profile
from crawler.settings import ENGINES, ROBOTS_MODES, SCOPES, Settings
from crawler.steps import BadStepError, make_steps

MAX_RULES = 500  # of one action and kind, such as excluded hosts
MAX_REASON_LENGTH = 500
LIMITS: dict[str, dict[str, Any]] = {
    "depth": {"min_value": 0, "max_value": 1000},
    "max_urls": {"min_value": 1, "max_value": 100_000_000},
    "max_bytes": {"min_value": 1, "max_value": 10**14},
    "max_hours": {"min_value": 0.01, "max_value": 720},
    "max_films": {"min_value": 0, "max_value": 100_000},
    "max_film_bytes": {"min_value": 1, "max_value": Settings.max_file_bytes},
    "delay": {"min_value": 0, "max_value": 600},
}


class _Values(forms.Form):
    scope = forms.ChoiceField(choices=[(each, each) for each in SCOPES])
    depth = forms.IntegerField(required=False, **LIMITS["depth"])
    linked_pages = forms.BooleanField(required=False)
    robots = forms.ChoiceField(choices=[(each, each) for each in ROBOTS_MODES])
    robots_reason = forms.CharField(required=False, max_length=MAX_REASON_LENGTH)
    max_urls = forms.IntegerField(required=False, **LIMITS["max_urls"])
    max_bytes = forms.IntegerField(required=False, **LIMITS["max_bytes"])
    max_hours = forms.FloatField(required=False, **LIMITS["max_hours"])
    max_films = forms.IntegerField(required=False, **LIMITS["max_films"])
    max_film_bytes = forms.IntegerField(required=False, **LIMITS["max_film_bytes"])
    delay = forms.FloatField(required=False, **LIMITS["delay"])
    engine = forms.ChoiceField(choices=[(each, each) for each in ENGINES])


def validated(profile: Profile) -> Profile:
    """Return the profile with values of the right types, or raise ValidationError with the errors by field."""
    values = _Values(profile.to_json())
    if not values.is_valid():
        raise ValidationError(values.errors.as_data())
    if profile.robots == "ignore" and not values.cleaned_data["robots_reason"]:
        raise ValidationError({"robots_reason": _("Give the reason for ignoring robots.txt.")})
    counts = Counter((rule["action"], rule["kind"]) for rule in profile.rules)
    if max(counts.values(), default=0) > MAX_RULES:
        message = _("Give at most %d rules of one kind. One pattern can stand for many addresses.")
        raise ValidationError({"rules": message % MAX_RULES})
    try:
        steps = make_steps(profile.steps)
    except BadStepError as error:
        raise ValidationError({"steps": str(error)}) from None
    return Profile(rules=profile.rules, steps=steps, **values.cleaned_data)
