from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from acquisition.models import EventWindow
from acquisition.schedule import alerts
from collection.models import Bucket, Collection
from collection.profiles import SHORTCUTS, Profile, shortcut_of
from collection.profiles.descriptions import describe
from core.web.merging_form import MergingForm
from core.web.pieces import person

_KEPT = "kept"


class ShortcutField(forms.ChoiceField):
    """A choice of profile shortcuts. It cleans to a profile, or to None for each site's own."""

    def __init__(self, current: Profile | None = None) -> None:
        self.profiles = {name: shortcut.applied_to(Profile()) for name, shortcut in SHORTCUTS.items()}
        choices = [("", _("Each site's own profile")), *((name, each.label) for name, each in SHORTCUTS.items())]
        initial = (shortcut_of(current) or _KEPT) if current else ""
        if current and initial == _KEPT:
            self.profiles[_KEPT] = current
            choices.append((_KEPT, describe(current)))
        super().__init__(label=_("What to capture"), choices=choices, initial=initial, required=False)

    def clean(self, value: Any) -> Profile | None:
        return self.profiles.get(super().clean(value))


class BucketForm(MergingForm, forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100, help_text=_("For example: Weekday mornings"))
    rule = forms.CharField(
        label=_("Rule"),
        max_length=200,
        help_text=_("Five parts, as in cron: minute, hour, day of the month, month, day of the week."),
        widget=forms.TextInput({"spellcheck": "false"}),
    )


class BucketChoiceForm(forms.Form):
    replaces: int | None = None  # a request that the author has been warned of

    bucket = forms.ModelChoiceField(
        Bucket.objects.none(), label=_("Bucket"), to_field_name="slug", empty_label=_("Choose one")
    )

    def __init__(self, collection: Collection, data: Any = None, initial: Any = None) -> None:
        super().__init__(data, initial=initial, auto_id="into_%s")  # the list has a filter of this name too
        self.fields["bucket"].queryset = collection.buckets.all()  # type: ignore[attr-defined]


class BulkRequestForm(BucketChoiceForm):
    profile = ShortcutField()


class WindowForm(MergingForm, forms.ModelForm):
    class Meta:
        model = EventWindow
        fields = ["name", "starts_at", "ends_at", "bucket"]
        help_texts = {
            "name": _("For example: Election Day"),
            "ends_at": _("No crawl begins at this time or after it."),
            "bucket": _("The sites also stay in their other buckets."),
        }
        widgets = {
            name: forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M") for name in ("starts_at", "ends_at")
        }

    def __init__(self, window: EventWindow, data: Any = None) -> None:
        super().__init__(data, instance=window)
        self.fields["bucket"].queryset = window.collection.buckets.exclude(rule="")  # type: ignore[attr-defined]
        self.fields["bucket"].empty_label = None  # type: ignore[attr-defined]
        self.fields["what"] = ShortcutField(window.profile)
        if window.state != EventWindow.State.PLANNED:
            for name in ("starts_at", "bucket", "what"):
                del self.fields[name]

    def window(self) -> EventWindow:
        self.instance.profile = self.cleaned_data.get("what", self.instance.profile)
        return self.instance


class _People(forms.ModelMultipleChoiceField):
    def label_from_instance(self, user: Any) -> str:
        return f"{person(user)} ({user.email})"


class RecipientsForm(MergingForm, forms.Form):
    def __init__(self, collection: Collection, data: Any = None) -> None:
        super().__init__(data, initial={"recipients": alerts.named(collection)})
        self.fields["recipients"] = _People(
            alerts.nameable(collection), label=_("Named staff"), required=False, widget=forms.CheckboxSelectMultiple
        )
