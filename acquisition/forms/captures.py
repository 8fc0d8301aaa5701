from django import forms
from django.utils.translation import gettext_lazy as _

from acquisition.captures.crawl_log import Result
from crawler.urls import MAX_SEED_LENGTH

EXCLUSION_KINDS = [
    ("prefix", _("Addresses that begin with…")),
    ("host", _("A host, with its subdomains")),
    ("pattern", _("Addresses that match a pattern")),
]


class ExclusionForm(forms.Form):
    kind = forms.ChoiceField(label=_("Leave out"), choices=EXCLUSION_KINDS)
    value = forms.CharField(
        label=_("Address, host or pattern"), max_length=MAX_SEED_LENGTH, help_text=_("For example: /shop/")
    )
    keep = forms.BooleanField(label=_("Add it to the site's profile too, for later captures"), required=False)


class ScopeForm(forms.Form):
    url = forms.CharField(label=_("Would this URL be in scope?"), max_length=MAX_SEED_LENGTH)


class LogForm(forms.Form):
    q = forms.CharField(label=_("Address, file type or other text"), max_length=MAX_SEED_LENGTH, required=False)
    fate = forms.ChoiceField(label=_("Result"), choices=[("", _("Any")), *Result.choices], required=False)
    page = forms.IntegerField(min_value=1, max_value=1_000_000, required=False, widget=forms.HiddenInput)
