from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from collection.models import Field
from collection.values import MAX_TEXT


def input_for(field: Field) -> forms.Field:
    common: dict[str, Any] = {"label": field.label, "required": False}
    if field.vocabulary and field.most > 1:
        return forms.ModelMultipleChoiceField(field.vocabulary.terms, widget=forms.CheckboxSelectMultiple, **common)
    if field.vocabulary:
        return forms.ModelChoiceField(field.vocabulary.terms, empty_label=_("Not known"), **common)
    if field.kind == Field.Kind.YES_NO:
        return forms.ChoiceField(choices=[("", _("Not known")), ("Yes", _("Yes")), ("No", _("No"))], **common)
    return forms.CharField(max_length=MAX_TEXT, **common)
