"""Form inputs for a producer type's own fields."""

from datetime import date
from typing import Any

from django import forms
from django.utils.formats import date_format
from django.utils.translation import gettext_lazy as _

from collection.models import Field, ProducerType, Term
from collection.schema.values import MAX_TEXT, Values, read_plain


class _SpeltInput(forms.CharField):
    """Takes a number or a date in any spelling that an imported list may use."""

    def __init__(self, field: Field, **kwargs: Any) -> None:
        super().__init__(max_length=MAX_TEXT, **kwargs)
        self.field = field

    def to_python(self, value: Any) -> str:
        text = super().to_python(value)
        return read_plain(self.field, text) if text else ""


class _SeveralTerms(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def __init__(self, field: Field, **kwargs: Any) -> None:
        super().__init__(Term.objects.filter(vocabulary=field.vocabulary_id), **kwargs)
        self.most = field.most

    def clean(self, value: Any) -> Any:
        terms = super().clean(value)
        if len(terms) > self.most:
            raise forms.ValidationError(_("Choose at most %(most)d.") % {"most": self.most})
        return terms


def input_for(field: Field) -> forms.Field:
    common: dict[str, Any] = {"label": field.label, "required": False, "help_text": field.help_text}
    if field.vocabulary and field.most > 1:
        if field.most < field.vocabulary.terms.count():
            common["help_text"] = f"{field.help_text} {_('Choose at most %(most)d.') % {'most': field.most}}".strip()
        return _SeveralTerms(field, **common)
    if field.vocabulary:
        return forms.ModelChoiceField(field.vocabulary.terms, empty_label=_("Not known"), **common)
    if field.kind == Field.Kind.YES_NO:
        return forms.ChoiceField(choices=[("", _("Not known")), ("Yes", _("Yes")), ("No", _("No"))], **common)
    if field.kind == Field.Kind.DATE and not field.help_text:
        common["help_text"] = _("For example: %(date)s") % {"date": date_format(date(2026, 11, 3), "j F Y")}
    return _SpeltInput(field, **common)


class OwnFieldsMixin(forms.BaseForm):
    """Call `add_own_fields` in `__init__`, show `own_fields`, and read `own_values` once the form is valid."""

    _own: dict[str, Field] = {}

    def add_own_fields(self, kind: ProducerType | None, values: Values | None = None) -> None:
        """Add an input for each of the type's fields, filled from `values` as `stored_values` gives them."""
        fields = kind.fields.select_related("vocabulary") if kind else []
        self._own = {f"field_{field.key}": field for field in fields}
        for name, field in self._own.items():
            self.fields[name] = input_for(field)
            if chosen := (values or {}).get(field):
                self.fields[name].initial = chosen if field.takes_several else chosen[0]

    def own_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self._own]

    def own_values(self) -> Values:
        """Return the values of every field of the type. One that was left empty has an empty list."""
        values: Values = {}
        for name, field in self._own.items():
            values[field] = []
            if given := self.cleaned_data.get(name):
                values[field] = list(given) if field.takes_several else [given]
        return values
