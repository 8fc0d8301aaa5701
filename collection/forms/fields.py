"""Forms for producer types, their fields, and vocabularies."""

from typing import Any

import django_filters
from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from collection.forms.collections import offer_buckets
from collection.models import Field, ProducerType, Term, Vocabulary
from collection.profiles.inherited import default_frequency
from collection.schema.vocabularies import MAX_TERM
from core.text import folded
from core.web.merging_form import MergingForm


class LinesField(forms.CharField):
    def __init__(self, rows: int, **kwargs: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows}), **kwargs)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line for line in super().clean(value).splitlines() if line.strip()]


class ProducerTypeForm(MergingForm, forms.ModelForm):
    class Meta:
        model = ProducerType
        fields = ["name", "personal", "definition", "source", "sampling_statement", "default_bucket"]
        widgets = dict.fromkeys(("definition", "source", "sampling_statement"), forms.Textarea({"rows": 3}))

    def __init__(self, data: Any, instance: ProducerType) -> None:
        super().__init__(data, instance=instance)
        offer_buckets(self, instance.collection, _("Default: %s") % default_frequency(instance.collection, None))


class DeleteTypeForm(forms.Form):
    successor = forms.ModelChoiceField(
        ProducerType.objects.none(),
        label=_("Move its producers to"),
        help_text=_("They keep a value only where that type has a field of the same name and kind."),
        required=False,
        empty_label=_("No producer type"),
    )

    def __init__(self, data: Any, kind: ProducerType) -> None:
        super().__init__(data)
        self.fields["successor"].queryset = kind.collection.producer_types.exclude(pk=kind.pk)  # type: ignore[attr-defined]
        if not kind.producers.exists():
            del self.fields["successor"]


class FieldForm(MergingForm, forms.ModelForm):
    class Meta:
        model = Field
        fields = ["label", "help_text", "kind", "vocabulary", "most", "about", "is_facet", "is_column"]
        widgets = {"kind": forms.RadioSelect, "about": forms.RadioSelect}
        help_texts = {
            "vocabulary": _("If you choose a new vocabulary, you add its terms on the next page."),
            "most": _("How many terms one site can have."),
            "about": _("A producer's value is shared by all of its sites."),
        }

    def __init__(self, data: Any, instance: Field) -> None:
        super().__init__(data, instance=instance)
        choice: Any = self.fields["vocabulary"]
        choice.queryset = instance.producer_type.collection.vocabularies
        choice.empty_label = _("A new vocabulary")
        self.fields["most"].widget.attrs["min"] = 1


class VocabularyForm(MergingForm, forms.ModelForm):
    class Meta:
        model = Vocabulary
        fields = ["name"]


class NewTermsForm(forms.Form):
    terms = LinesField(
        6, label=_("New terms"), help_text=_("One on each line. You can paste a column from a spreadsheet.")
    )


class TermForm(MergingForm, forms.Form):
    label = forms.CharField(
        label=_("Term"), max_length=MAX_TERM, help_text=_("A new name shows at once on every site that has the term.")
    )
    aliases = LinesField(
        4,
        label=_("Other spellings"),
        required=False,
        help_text=_("One on each line. In an imported list, each means this term. A former name is added for you."),
    )


class TermFilters(django_filters.FilterSet):
    q = django_filters.CharFilter(label=_("Term or other spelling"), method="search", max_length=MAX_TERM)

    def search(self, terms: QuerySet[Term], name: str, text: str) -> QuerySet[Term]:
        """Search in Python, because SQL cannot fold accents or look inside the list on both databases."""
        wanted = folded(text)
        rows = terms.values_list("pk", "label", "aliases")
        return terms.filter(pk__in=[pk for pk, label, more in rows if wanted in folded(" ; ".join([label, *more]))])
