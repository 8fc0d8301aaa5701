"""A form whose save never silently undoes what someone else saved after it was shown."""

import json
from functools import cached_property
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from core.optimistic_locking import Marks, mark
from core.web.fields import MarksField

SEEN = "seen"


class MergingForm(forms.BaseForm):
    """Put this first among a form's bases, and give the form the stored values as `initial` or `instance` on POST too.

    A field that the author left alone takes the stored value, even if a colleague has changed it meanwhile. A field
    that both changed gets an error that quotes the colleague's value, and saving again replaces it.
    The template must show the hidden field `seen`, as pieces/form.html does.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields[SEEN] = MarksField()
        self.initial = {**self.initial, SEEN: lambda: self._stored_marks}  # late, since a subclass may add fields

    @cached_property
    def _stored_marks(self) -> Marks:
        return {bound.name: _mark(bound.field, _stored(bound)) for bound in self if _is_guarded(bound)}

    def full_clean(self) -> None:
        seen = self.fields[SEEN].to_python(self[SEEN].data) if self.is_bound else {}
        conflicts = self._merge(seen) if seen else []
        super().full_clean()
        for bound in conflicts:
            text = _("Someone else has changed this meanwhile, to: %s. Save again to replace that with yours.")
            self.add_error(bound.name, text % _in_words(bound))

    def _merge(self, seen: Marks) -> list[forms.BoundField]:
        """Put colleagues' changes into the data, and return the fields that the author changed too."""
        stored = self._stored_marks
        self.data = self.data.copy()  # type: ignore[attr-defined]
        conflicts = []
        for name in stored:
            if name not in seen or seen[name] == stored[name]:
                continue
            bound = self[name]
            sent = _mark(bound.field, bound.data)
            if sent == seen[name]:
                self._replace(bound)
            elif sent != stored[name]:
                conflicts.append(bound)
        self.data[self.add_prefix(SEEN)] = json.dumps(stored)
        return conflicts

    def _replace(self, bound: forms.BoundField) -> None:
        """Make the data say what is stored."""
        data: Any = self.data
        value = _stored(bound)
        if isinstance(value, list | tuple) and hasattr(data, "setlist"):
            data.setlist(bound.html_name, [str(item) for item in value])
        elif value is None:
            data.pop(bound.html_name, None)
        else:
            data[bound.html_name] = value


def _is_guarded(bound: forms.BoundField) -> bool:
    return not (bound.is_hidden or bound.field.disabled or isinstance(bound.field, forms.FileField))


def _stored(bound: forms.BoundField) -> Any:
    return bound.field.prepare_value(bound.initial)


def _mark(field: forms.Field, value: Any) -> str:
    """Return the same mark for a value as it is stored and as a browser sends it."""
    if not isinstance(field, forms.ChoiceField):  # choices are compared as text, which needs no query
        try:
            value = field.to_python(value)
        except ValidationError:
            return mark(value)
    if isinstance(value, list | tuple):
        return mark([str(item) for item in value])
    return mark(value if value is None or value is False else str(value))


def _in_words(bound: forms.BoundField) -> str:
    value = _stored(bound)
    if isinstance(bound.field, forms.BooleanField):
        return _("ticked") if value else _("not ticked")
    values = [str(item) for item in value] if isinstance(value, list | tuple) else [str("" if value is None else value)]
    labels = {str(key): str(label) for key, label in getattr(bound.field, "choices", ())}
    return ", ".join(f"“{labels.get(each, each)}”" for each in values if each) or _("nothing")
