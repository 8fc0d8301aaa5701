from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from access.models import Answer, Takedown
from collection.forms.acting import DayField
from collection.forms.concurrent import MergingForm
from collection.models import Contact, Site
from notification.answers import MAX_COMMENT
from notification.following import CHANGEABLE
from notification.letters import ABOUT_ROBOTS
from notification.models import Basis, LetterKind, NoticeSettings
from notification.models.setup import MAX_LETTER

ANSWERS = list(reversed(Answer.choices))
BASES_FOR_STAFF = [(each.value, each.label) for each in Basis if each != Basis.PAGE]


def _text(label: Any, rows: int, most: int = MAX_COMMENT, **options: Any) -> forms.CharField:
    return forms.CharField(label=label, max_length=most, widget=forms.Textarea({"rows": rows}), **options)


class SitesField(forms.TypedMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def __init__(self, label: Any, sites: Sequence[Site], **options: Any) -> None:
        choices = [(site.pk, site.short_url) for site in sites]
        super().__init__(label=label, choices=choices, coerce=int, initial=[site.pk for site in sites], **options)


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
    paths = _text(_("Paths"), 8, 100_000, help_text=_("A line each, such as /calendar/. Add or remove as you see fit."))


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
    on = DayField(label=_("On"), required=False, help_text=_("Today, if you leave it empty."))
    remark = _text(_("Note"), 2, required=False)


class DecisionForm(forms.Form):
    answer = forms.ChoiceField(label=_("The owner's answer"), choices=ANSWERS, widget=forms.RadioSelect)
    embargo_until = DayField(label=_("Embargo until"), required=False)
    comment = _text(_("Private note"), 2, required=False)


class PermissionForm(DecisionForm):
    basis = forms.ChoiceField(label=_("It comes from"), choices=BASES_FOR_STAFF, initial=Basis.LICENCE)
    source = forms.CharField(
        label=_("Which"), max_length=300, required=False, help_text=_("Such as “CC BY 4.0”. All staff can read this.")
    )
    on = DayField(label=_("Given on"), required=False, help_text=_("Today, if you leave it empty."))
    field_order = ["answer", "basis", "source", "on"]


class ReplyDecisionForm(DecisionForm):
    def __init__(self, sites: Sequence[Site], data: Any) -> None:
        super().__init__(data)
        if len(sites) > 1:
            self.fields = {"sites": SitesField(_("For these sites"), sites), **self.fields}


class GrantTakedownForm(forms.Form):
    url = forms.CharField(label=_("Address"))
    extent = forms.ChoiceField(
        label=_("Covers"), choices=Takedown.Extent.choices, initial=Takedown.Extent.URL, widget=forms.RadioSelect
    )


class BlanketForm(forms.Form):
    domain = forms.CharField(label=_("Domain"), max_length=300, help_text=_("It covers the subdomains too."))
    answer = forms.ChoiceField(label=_("Answer"), choices=ANSWERS, initial=Answer.GRANTED, widget=forms.RadioSelect)
    source = forms.CharField(label=_("Source"), max_length=200, help_text=_("The agreement, licence or law."))


class OwnerForm(forms.Form):
    answer = forms.ChoiceField(
        label=_("Who may read our copy?"),
        choices=[
            (Answer.GRANTED, _("Anyone: I allow public access")),
            (Answer.READING_ROOM, _("Only visitors to your reading room")),
            (Answer.REFUSED, _("Nobody: I refuse access")),
        ],
        widget=forms.RadioSelect,
        required=False,
    )
    embargo_until = DayField(
        label=_("Keep it closed until"), required=False, help_text=_("If you allow access, but not just yet.")
    )
    contact_email = forms.EmailField(
        label=_("A better e-mail address"), max_length=254, required=False, help_text=_("If we should write elsewhere.")
    )
    contact_name = forms.CharField(label=_("The name that goes with it"), max_length=200, required=False)
    comment = _text(_("Comment"), 4, required=False, help_text=_("Only our staff will read it."))

    def __init__(self, sites: Sequence[Site], total: int, data: Any, initial: dict[str, Any]) -> None:
        """`sites` are those on this page, of `total`."""
        super().__init__(data, initial=initial)
        choosing: dict[str, forms.Field] = {}
        if total > len(sites):
            label = _("My answer is for all %s sites, not only those ticked below") % f"{total:,}"
            choosing["everything"] = forms.BooleanField(label=label, required=False, initial=True)
        if total > 1:
            help_text = _("To answer differently for some, tick those alone, and then come back for the others.")
            choosing["sites"] = SitesField(_("My answer is for"), sites, required=False, help_text=help_text)
        self.fields = choosing | self.fields

    def clean(self) -> None:
        given = self.cleaned_data
        if self.errors:
            return
        if "sites" in self.fields and not (given["sites"] or given.get("everything")):
            self.add_error("sites", _("Tick at least one site."))
        if given["contact_name"] and not given["contact_email"]:
            self.add_error("contact_email", _("Give this person's e-mail address too."))
        elif not given["answer"] and (given["embargo_until"] or not (given["comment"] or given["contact_email"])):
            self.add_error("answer", _("Choose one of the three answers."))


class TakedownRequestForm(forms.Form):
    url = forms.CharField(
        label=_("Address of the page or site"),
        max_length=4000,
        help_text=_("Its original address, or its address in our archive."),
    )
    reason = _text(_("What should we take down, and why?"), 6, help_text=_("Say how the material concerns you."))
    name = forms.CharField(label=_("Your name"), max_length=200, widget=forms.TextInput({"autocomplete": "name"}))
    email = forms.EmailField(
        label=_("Your e-mail address"),
        max_length=254,
        help_text=_("So that we can answer. It is never shown to the public."),
        widget=forms.EmailInput({"autocomplete": "email"}),
    )
