"""What the pages under Schedule share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.forms import BaseForm
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from collection.models import Collection
from collection.permissions import Ability, collections_for, require
from collection.profiles import SHORTCUTS, Profile, shortcut_of
from collection.profiles.descriptions import describe

M = TypeVar("M", bound=Model)


def object_for(
    request: HttpRequest, ability: Ability, among: QuerySet[M], pk: int, path: str = "collection"
) -> tuple[M, Collection]:
    """`path` leads from the model to its collection."""
    allowed = among.filter(**{f"{path}__in": collections_for(request.user, Ability.VIEW)})
    item = get_object_or_404(allowed, pk=pk)
    collection = Collection.objects.get(pk__in=allowed.filter(pk=pk).values(path))
    require(request.user, ability, collection)
    return item, collection


@contextmanager
def errors_shown(request: HttpRequest, form: BaseForm | None = None) -> Iterator[None]:
    """An action's refusal goes beside the form's fields, or else at the top of the next page."""
    try:
        yield
    except ValidationError as error:
        if form is None:
            messages.error(request, " ".join(error.messages))
            return
        for name, errors in error.update_error_dict({}).items():
            form.add_error(name if name in form.fields else None, errors)


def profile_label(profile: Profile | None, usual: Any) -> str:
    if not profile:
        return str(usual)
    return str(SHORTCUTS[name].label) if (name := shortcut_of(profile)) else describe(profile)
