"""Running an action function for a form, so that its refusals stand beside their fields."""

import json
from collections.abc import Callable
from typing import Any

from django import forms
from django.db import transaction

from collection.conflicts import ConflictError, Marks
from collection.forms.attempts import errors_on


class DayField(forms.DateField):
    widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")


class MarksField(forms.Field):
    """The values that a form was shown with: see collection.conflicts. Name it `seen`."""

    widget = forms.HiddenInput

    def __init__(self) -> None:
        super().__init__(required=False)

    def prepare_value(self, value: Any) -> Any:
        return json.dumps(value) if isinstance(value, dict) else value

    def to_python(self, value: Any) -> Marks:
        try:
            marks = json.loads(value or "{}")
        except (ValueError, RecursionError):
            marks = None
        return marks if isinstance(marks, dict) else {}


def succeeds(form: forms.BaseForm, action: Callable[[], object]) -> bool:
    """Whether the form is valid and the action was carried out. If not, nothing is stored."""
    if not form.is_valid():
        return False
    with errors_on(form):
        try:
            with transaction.atomic():
                action()
        except ConflictError as error:
            form.data = data = form.data.copy()  # type: ignore[attr-defined]
            data["seen"] = json.dumps(form.cleaned_data["seen"] | error.marks)
            raise
        return True
    return False
