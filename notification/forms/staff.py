from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from access.models import Answer, Permission, Takedown
from collection.models import Contact, Site
from core.web.fields import DayField
from core.web.merging_form import MergingForm
from notification.models import Basis, LetterKind, NoticeSettings
from notification.models.setup import MAX_LETTER
from notification.outgoing.letters import ABOUT_ROBOTS
from notification.outgoing.reminders import CHANGEABLE
from notification.responses.answers import MAX_COMMENT

ANSWERS = list(reversed(Answer.choices))
BASES_FOR_STAFF = [(each.value, each.label) for each in Basis if each not in (Basis.PAGE, Basis.STAFF)]


def _text(label: Any, rows: int, max_length: int = MAX_COMMENT, **options: Any) -> forms.CharField:
    return forms.CharField(label=label, max_length=max_length, widget=forms.Textarea({"rows": rows}), **options)


class TestMessageForm(forms.Form):
    address = forms.EmailField(
        label=_("To"),
        max_length=254,
        help_text=_("An address outside your institution shows best whether site owners will get your mail."),
    )


class SettingsForm(MergingForm, forms.ModelForm):
    class Meta:
        model = NoticeSettings
        fields = CHANGEABLE
        widgets = {"last_resort": forms.RadioSelect}


class LetterForm(MergingForm, forms.Form):
    subject = forms.CharField(label=_("Subject"), max_length=200)
    text = _text(_("Text"), 22, MAX_LETTER)


class RoundForm(forms.Form):
    kind = forms.ChoiceField(label=_("Letter"), choices=LetterKind.choices, widget=forms.RadioSelect)
    name = forms.CharField(
        label=_("Name of the round"), max_length=200, required=False, help_text=_("Such as “Candidates”.")
    )


class RobotsForm(forms.Form):
    kind = forms.ChoiceField(
        label=_("Letter"), choices=[(each.value, each.label) for each in ABOUT_ROBOTS], widget=forms.RadioSelect
    )
    paths = _text(_("Paths"), 8, 100_000, help_text=_("Enter one path on each line, such as /calendar/."))


class LogForm(forms.Form):
    channel = forms.ChoiceField(
        label=_("How"),
        choices=[
            (Contact.Kind.PHONE, _("A call that reached the owner")),
            (Contact.Kind.POST, _("A letter by post")),
            (Contact.Kind.FORM, _("The site's web form")),
            (Contact.Kind.EMAIL, _("An e-mail of my own")),
        ],
    )
    address = forms.CharField(
        label=_("Number or address"), max_length=500, widget=forms.TextInput({"list": "known-contacts"})
    )
    name = forms.CharField(label=_("To whom"), max_length=200, required=False)
    on = DayField(label=_("Date"), required=False, help_text=_("Leave it empty for today."))
    remark = _text(_("Note"), 2, required=False)


class DecisionForm(forms.Form):
    answer = forms.ChoiceField(label=_("The owner's answer"), choices=ANSWERS, widget=forms.RadioSelect)
    embargo_until = DayField(
        label=_("Embargo until"), required=False, help_text=_("Leave it empty to keep any embargo of the owner's.")
    )
    lift_embargo = forms.BooleanField(label=_("The owner ends their embargo"), required=False)
    comment = _text(_("Private note"), 2, required=False)


class PermissionForm(DecisionForm):
    basis = forms.ChoiceField(label=_("Basis"), choices=BASES_FOR_STAFF, initial=Basis.LICENCE)
    source = forms.CharField(
        label=_("Source"), max_length=300, required=False, help_text=_("Such as “CC BY 4.0”. All staff can read this.")
    )
    on = DayField(label=_("Given on"), required=False, help_text=_("Leave it empty for today."))
    field_order = ["answer", "basis", "source", "on"]


class ReplyDecisionForm(DecisionForm):
    def __init__(self, sites: Sequence[Site], data: Any) -> None:
        super().__init__(data)
        if len(sites) > 1:
            field = forms.TypedMultipleChoiceField(
                label=_("For these sites"),
                choices=[(site.pk, site.short_url) for site in sites],
                coerce=int,
                initial=[site.pk for site in sites if not getattr(site, "permission", Permission()).answer],
                widget=forms.CheckboxSelectMultiple,
            )
            self.fields = {"sites": field, **self.fields}


class GrantTakedownForm(forms.Form):
    url = forms.CharField(label=_("Address"))
    extent = forms.ChoiceField(
        label=_("Covers"), choices=Takedown.Extent.choices, initial=Takedown.Extent.URL, widget=forms.RadioSelect
    )


class BlanketForm(forms.Form):
    domain = forms.CharField(label=_("Domain"), max_length=300, help_text=_("It covers the subdomains too."))
    answer = forms.ChoiceField(label=_("Answer"), choices=ANSWERS, initial=Answer.GRANTED, widget=forms.RadioSelect)
    source = forms.CharField(label=_("Source"), max_length=200, help_text=_("Name the agreement, licence or law."))


class TakedownRequestForm(forms.Form):
    url = forms.CharField(
        label=_("Address of the page or site"),
        max_length=4000,
        help_text=_("Its original address, or its address in our archive."),
    )
    extent = forms.ChoiceField(
        label=_("How much of it?"),
        choices=[
            (Takedown.Extent.SITE, _("The whole site")),
            (Takedown.Extent.URL, _("Only the page at this address")),
        ],
        widget=forms.RadioSelect,
        required=False,
    )
    reason = _text(_("What should we take down, and why?"), 6, help_text=_("Say how the material concerns you."))
    name = forms.CharField(label=_("Your name"), max_length=200, widget=forms.TextInput({"autocomplete": "name"}))
    email = forms.EmailField(
        label=_("Your e-mail address"),
        max_length=254,
        help_text=_("We use it to answer you. It is never shown to the public."),
        widget=forms.EmailInput({"autocomplete": "email"}),
    )
