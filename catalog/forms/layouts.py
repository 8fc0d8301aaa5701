"""The form for one drill page's facets and columns."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from catalog.drill.layouts import MAX_PER_PAGE, Level
from core.web.merging_form import MergingForm


class _KeysField(forms.Field):
    """The ticked boxes, in the order of their rows."""

    widget = forms.CheckboxSelectMultiple

    def __init__(self, label: Any, possible: Mapping[str, Any]) -> None:
        super().__init__(label=label, required=False)
        self.choices = [(key, each.label) for key, each in possible.items()]

    def to_python(self, value: Any) -> str:
        """Return them as one text, so that a change of order counts as a change."""
        return " ".join(value or [])


class LayoutForm(MergingForm, forms.Form):
    per_page = forms.IntegerField(label=_("Results on a page"), min_value=1, max_value=MAX_PER_PAGE)

    def __init__(self, data: QueryDict | None, level: Level) -> None:
        initial = {
            "facets": [facet.key for facet in level.facets],
            "columns": [column.key for column in level.columns],
            "per_page": level.layout.per_page,
        }
        super().__init__(data, initial=initial)
        self.fields["facets"] = _KeysField(_("Facets"), level.possible_facets)
        self.fields["columns"] = _KeysField(_("Columns"), level.possible_columns)

    def ticked(self, name: str) -> list[str]:
        """Return the ticked facets or columns, after any press of an arrow. Its value is such as "facets up year"."""
        keys = list(self[name].value())
        steps = {f"{name} {way} {key}": (key, step) for key in keys for way, step in (("up", -1), ("down", 1))}
        move = self.data.get("move", "")
        if move in steps:
            key, step = steps[move]
            index = keys.index(key)
            keys.insert(max(index + step, 0), keys.pop(index))
        return keys
