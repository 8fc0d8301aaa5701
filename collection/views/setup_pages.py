"""What the pages under Settings share."""

from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from collection import places
from collection.models import Collection

M = TypeVar("M", bound=Model)


def stored_or_new(siblings: QuerySet[M], pk: int | None, **owner: Any) -> M:
    return siblings.model(**owner) if pk is None else get_object_or_404(siblings, pk=pk)


def move_as_asked(request: HttpRequest, siblings: QuerySet[Any]) -> None:
    """For the buttons of templates/collection/setup/move.html."""
    for place, item in enumerate(siblings):
        for name, step in (("up", -1), ("down", 1)):
            if request.POST.get(name) == str(item.pk):
                places.move(item, siblings, place + step)


def confirm_deletion(
    request: HttpRequest, collection: Collection, item: object, warning: str, back: str, form: Any = None
) -> HttpResponse:
    context = {"collection": collection, "item": item, "warning": warning, "back": back, "form": form}
    return render(request, "collection/setup/delete.html", context)
