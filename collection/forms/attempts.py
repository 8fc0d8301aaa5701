"""Showing an action's refusal where the person will see it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest


@contextmanager
def errors_on(form: forms.BaseForm, otherwise: str | None = None) -> Iterator[None]:
    """A ValidationError ends the block, and stands beside its field or else beside the field `otherwise`."""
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
