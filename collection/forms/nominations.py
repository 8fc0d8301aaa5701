from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from collection.forms.values import input_for
from collection.models import Collection, ProducerType
from collection.proposals import MAX_NAME, Proposal
from collection.seeds import clean_seed


class NominationForm(forms.Form):
    """Has the fields of the chosen producer type too."""

    url = forms.CharField(label=_("Address of the site"), help_text=_("For example: https://example.org/"))
    name = forms.CharField(
        label=_("Producer"), max_length=MAX_NAME, required=False, help_text=_("The person or body that makes the site.")
    )
    producer_type = forms.ModelChoiceField(
        ProducerType.objects.none(), label=_("Producer type"), required=False, empty_label=_("Not known")
    )
    reason = forms.CharField(
        label=_("Why collect it?"), max_length=5000, required=False, widget=forms.Textarea({"rows": 3})
    )

    def __init__(self, collection: Collection, data: Any = None, initial: Any = None) -> None:
        super().__init__(data, initial=initial)
        types = collection.producer_types.all()
        self.fields["producer_type"].queryset = types  # type: ignore[attr-defined]
        chosen = (data or initial or {}).get("producer_type")
        kind = next((kind for kind in types if str(kind.pk) == chosen), None)
        self.has_types = bool(types)
        self._own = {f"field_{field.key}": field for field in (kind.fields.all() if kind else [])}
        self.fields |= {name: input_for(field) for name, field in self._own.items()}

    def own_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self._own]

    def clean_url(self) -> str:
        return clean_seed(self.cleaned_data["url"])

    def clean(self) -> None:
        for name, field in self._own.items():
            if field.most > 1 and len(self.cleaned_data.get(name, [])) > field.most:
                self.add_error(name, _("Choose at most %(most)d.") % {"most": field.most})

    def proposal(self) -> Proposal:
        data = self.cleaned_data
        given = ((field, data[name]) for name, field in self._own.items() if data[name])
        values = {field: list(value) if field.most > 1 else [value] for field, value in given}
        return Proposal(data["url"], data["name"], data["producer_type"], values, data["reason"])
