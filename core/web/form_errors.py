"""Showing an action's refusal where the person will see it."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest

from core.languages.choice import in_english
from core.optimistic_locking import ConflictError


@contextmanager
def errors_on(form: forms.BaseForm, otherwise: str | None = None) -> Iterator[None]:
    """Catch a ValidationError, and show it beside its field, or else beside the field `otherwise`."""
    try:
        yield
    except ValidationError as error:
        for name, errors in error.update_error_dict({}).items():
            form.add_error(name if name in form.fields else otherwise, ValidationError(errors))


@contextmanager
def errors_as_message(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))


def succeeds(form: forms.BaseForm, action: Callable[[], object]) -> bool:
    """Run the action if the form is valid, and return whether it succeeded. If it did not, nothing is stored."""
    if not form.is_valid():
        return False
    with errors_on(form):
        try:
            with in_english(), transaction.atomic():
                action()
        except ConflictError as error:
            form.data = data = form.data.copy()  # type: ignore[attr-defined]
            data["seen"] = json.dumps(form.cleaned_data["seen"] | error.marks)
            raise
        return True
    return False
