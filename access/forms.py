from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from access.models import Answer, Level, Permission, PolicyDetails, ProblemReport, Takedown
from collection.models import Collection
from core.web.merging_form import MergingForm

DAY = forms.DateInput({"type": "date"}, "%Y-%m-%d")


class NoticeForm(MergingForm, forms.ModelForm):
    class Meta:
        model = Permission
        fields = ["noticed_on"]
        widgets = {"noticed_on": DAY}
        help_texts = {"noticed_on": _("The day the owner was told. Under opt-out, the notice period starts then.")}


class AnswerForm(MergingForm, forms.ModelForm):
    answer = forms.ChoiceField(
        label=_("The owner's answer"),
        choices=[("", _("No answer")), *reversed(Answer.choices)],
        required=False,
        widget=forms.RadioSelect,
    )

    class Meta:
        model = Permission
        fields = ["answer", "answered_on", "source"]
        widgets = {"answered_on": DAY}
        help_texts = {"answered_on": _("Today, if you leave it empty.")}

    def clean(self) -> None:
        """Clear the last answer's source and day, which must not be credited with a new answer."""
        if "answer" not in self.changed_data:
            return
        if "source" not in self.changed_data:
            self.cleaned_data["source"] = ""
        if "answered_on" not in self.changed_data:
            self.cleaned_data["answered_on"] = None


class OwnerEmbargoForm(MergingForm, forms.ModelForm):
    class Meta:
        model = Permission
        fields = ["owner_embargo_until"]
        widgets = {"owner_embargo_until": DAY}
        labels = {"owner_embargo_until": _("Closed until")}
        help_texts = {"owner_embargo_until": _("Change it only if the owner asks. It closes the reading room too.")}


class EmbargoForm(MergingForm, forms.ModelForm):
    class Meta:
        model = Permission
        fields = Permission.EMBARGO_FIELDS
        widgets = {"embargo_until": DAY}


class OverrideForm(MergingForm, forms.ModelForm):
    override = forms.TypedChoiceField(
        label=_("Open it to"),
        choices=[("", _("No override")), *reversed(Level.choices)],
        coerce=int,
        empty_value=None,
        required=False,
    )

    class Meta:
        model = Permission
        fields = ["override", "override_reason"]
        help_texts = {"override_reason": _("An override needs a reason, which goes on the site's timeline.")}


class BulkForm(forms.Form):
    """For the ticked rows of the readiness list."""

    action = forms.ChoiceField(choices=[(name, name) for name in ("notice", "answer")])
    on = forms.DateField(required=False)
    answer = forms.ChoiceField(choices=Answer.choices, required=False)
    source = forms.CharField(max_length=500, required=False)

    def clean(self) -> None:
        if self.cleaned_data.get("action") == "answer" and not self.cleaned_data.get("answer"):
            raise forms.ValidationError(_("Choose the answer that the owners gave."))


class PolicyForm(MergingForm, forms.ModelForm):
    policy = forms.ChoiceField(label=_("Access policy"), choices=Collection.Policy.choices, widget=forms.RadioSelect)
    field_order = ["policy"]

    class Meta:
        model = PolicyDetails
        fields = ["notice_days", "capture_needs_permission", *PolicyDetails.EMBARGO_FIELDS]
        widgets = {"embargo_until": DAY}


class PreviewForm(forms.Form):
    level = forms.TypedChoiceField(choices=[(each.value, each.label) for each in Level if each], coerce=int)
    with_drafts = forms.BooleanField(required=False)


class TakedownForm(forms.ModelForm):
    url = forms.CharField(label=_("Address"), help_text=_("The original address, or its address in the archive."))

    class Meta:
        model = Takedown
        fields = ["url", "extent", "captured_from", "captured_until", "spares_reading_room", "reason"]
        widgets = {"extent": forms.RadioSelect, "captured_from": DAY, "captured_until": DAY}
        help_texts = {"captured_from": _("Leave both dates empty to cover every capture, past and future.")}


class ProblemForm(forms.ModelForm):
    class Meta:
        model = ProblemReport
        fields = ["kind", "text", "email"]
        widgets = {"kind": forms.RadioSelect, "text": forms.Textarea({"rows": 5})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["kind"].choices = ProblemReport.Kind.choices  # type: ignore[attr-defined]
