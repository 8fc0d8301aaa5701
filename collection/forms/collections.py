from decimal import Decimal
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.core.validators import URLValidator
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from collection.forms.profiles import ProfileForm
from collection.models import Collection, FooterPage, InformationPage
from collection.setups import TEMPLATES
from core.web.merging_form import SEEN, MergingForm

GIGABYTE = 1024**3  # as the pages count sizes
MARKDOWN_HELP = _("An empty line begins a paragraph. Also: # Heading, - list item, **bold**, [link](https://…).")


@cache
def _time_zones() -> list[tuple[str, str]]:
    return [(name, name.replace("_", " ")) for name in sorted(available_timezones())]


class GigabytesField(forms.DecimalField):
    """Shows and takes gigabytes, for a model's bytes."""

    def clean(self, value: Any) -> int | None:
        gigabytes = super().clean(value)
        return None if gigabytes is None else round(gigabytes * GIGABYTE)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.to_python(initial), data)

    @staticmethod
    def shown(size: int | None) -> str:
        return f"{Decimal(f'{size / GIGABYTE:.7g}'):f}" if size else ""


class CollectionForm(MergingForm, forms.ModelForm):
    time_zone = forms.ChoiceField(
        label=_("Time zone"), choices=_time_zones, help_text=_("Used for the collection's dates and schedule.")
    )
    byte_budget = GigabytesField(
        label=_("Storage budget, in gigabytes"),
        required=False,
        min_value=Decimal("1e-9"),
        max_value=10**9,
        widget=forms.TextInput({"inputmode": "decimal"}),
        help_text=_("Capturing stops when the collection's files reach this size."),
        error_messages={"min_value": _("Enter a number above 0, or leave it empty for no limit.")},
    )

    class Meta:
        model = Collection
        fields = [
            *("title", "description", "selection_policy", "sampling_statement", "starts_on", "ends_on"),
            *("time_zone", "default_bucket", "byte_budget"),
        ]
        widgets = {
            **dict.fromkeys(("description", "selection_policy", "sampling_statement"), forms.Textarea({"rows": 4})),
            **dict.fromkeys(("starts_on", "ends_on"), forms.DateInput({"type": "date"}, "%Y-%m-%d")),
        }
        help_texts = {
            "starts_on": _("The first day that the collection covers."),
            "ends_on": _("The last day of capturing."),
            "default_bucket": _("Used when neither a site nor its producer type has a frequency."),
        }

    def __init__(self, data: Any, collection: Collection) -> None:
        super().__init__(data, instance=Collection.objects.get(pk=collection.pk))
        self.initial["byte_budget"] = GigabytesField.shown(collection.byte_budget)
        offer_buckets(self, collection, _("None: capture each site once"))

    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data if name != SEEN}


class DefaultProfileForm(MergingForm, ProfileForm):
    """The default profile of a collection or of a producer type."""


def offer_buckets(form: forms.BaseForm, collection: Collection, empty_label: Any) -> None:
    field: Any = form.fields["default_bucket"]
    field.queryset = collection.buckets.all()
    field.empty_label = empty_label


class NewCollectionForm(forms.ModelForm):
    template = forms.ChoiceField(label=_("Template"), choices=TEMPLATES, initial="blank", widget=forms.RadioSelect)
    with_people = forms.BooleanField(label=_("Give the same people the same roles"), required=False, initial=True)
    field_order = ["title", "slug", "description", "template", "policy"]

    class Meta:
        model = Collection
        fields = ["title", "slug", "description", "policy"]
        widgets = {"description": forms.Textarea({"rows": 4}), "policy": forms.RadioSelect}
        help_texts = {"slug": _("Used in web addresses. It cannot be changed later. Leave it empty to use the title.")}

    def __init__(self, data: Any, copy_of: Collection | None = None) -> None:
        super().__init__(data, initial={"policy": copy_of.policy} if copy_of else {})
        self.fields["slug"].required = False
        del self.fields["template" if copy_of else "with_people"]

    def clean_slug(self) -> str:
        slug = self.cleaned_data["slug"] or slugify(self.cleaned_data.get("title", ""))[:60]
        if not slug and "title" in self.cleaned_data:
            raise forms.ValidationError(_("No short name can be made from this title. Enter one."))
        return slug


class InformationPageForm(MergingForm, forms.ModelForm):
    class Meta:
        model = InformationPage
        fields = ["title", "text", "is_public"]
        widgets = {"text": forms.Textarea({"rows": 18})}
        help_texts = {"text": MARKDOWN_HELP}


class FooterPageForm(MergingForm, forms.ModelForm):
    url = forms.URLField(
        label=_("Address of your own page"),
        max_length=500,
        required=False,
        assume_scheme="https",
        validators=[URLValidator(["http", "https"])],
    )

    class Meta:
        model = FooterPage
        fields = ["url", "text"]
        labels = {"text": _("Or write it here")}
        widgets = {"text": forms.Textarea({"rows": 8})}
        help_texts = {"text": MARKDOWN_HELP}

    def clean(self) -> None:
        if self.cleaned_data.get("url") and self.cleaned_data.get("text"):
            self.add_error("url", _("Give an address or a text, not both."))
