from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from collection.models import Collection, Field, ProducerType, Sample
from collection.sites.samples import MAX_SEED, Among


class FieldChoice(forms.ModelChoiceField):
    """One of a collection's fields, or None for the producer type."""

    def __init__(self, label: Any, **options: Any) -> None:
        super().__init__(Field.objects.none(), label=label, required=False, empty_label=_("Producer type"), **options)

    def offer(self, collection: Collection) -> None:
        fields = Field.objects.filter(producer_type__collection=collection).select_related("producer_type")
        self.queryset = fields.order_by("producer_type__position", "producer_type", "position", "pk")

    def label_from_instance(self, field: Any) -> str:
        return f"{field.producer_type}: {field.label}"


class SampleForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=200, help_text=_("For example: House candidates, first round"))
    among = forms.ChoiceField(label=_("Draw from"), choices=Among.choices)
    producer_type = forms.ModelChoiceField(
        ProducerType.objects.none(), label=_("Of the producer type"), required=False, empty_label=_("Any")
    )
    size = forms.IntegerField(label=_("How many to draw"), min_value=1)
    method = forms.ChoiceField(
        label=_("Method"),
        widget=forms.RadioSelect,
        initial=Sample.Method.RANDOM,
        choices=[
            (Sample.Method.RANDOM, _("Random: each has the same chance")),
            (Sample.Method.SYSTEMATIC, _("Systematic: at even steps through the names, from a random start")),
            (Sample.Method.STRATIFIED, _("Stratified: at random within groups, in proportion to their sizes")),
        ],
    )
    stratify_by = FieldChoice(
        _("Groups of a stratified sample"), help_text=_("A field limits the sample to its own producer type.")
    )
    seed = forms.IntegerField(
        label=_("Random seed"),
        min_value=0,
        max_value=MAX_SEED,
        required=False,
        help_text=_("Leave it empty to have one chosen. The same number and the same list give the same sample."),
    )

    def __init__(self, collection: Collection, data: Any = None) -> None:
        super().__init__(data)
        self.fields["producer_type"].queryset = collection.producer_types.all()  # type: ignore[attr-defined]
        self.fields["stratify_by"].offer(collection)  # type: ignore[attr-defined]
