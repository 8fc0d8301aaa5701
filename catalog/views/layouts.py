"""Setting the facets and columns of the drill search."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from catalog.drill.layouts import Level, levels_of, set_layout
from catalog.forms.layouts import LayoutForm
from collection.permissions import Ability, collection_for, require_administrator
from core.web.form_errors import succeeds


def layouts(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.CATALOGUE, slug)
    return render(request, "catalog/layouts.html", {"collection": collection, "levels": levels_of(collection)})


def first_layout(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.CATALOGUE, slug)
    return _edit(request, Level(collection, types=collection.producer_types.all()))


def type_layout(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    collection = collection_for(request.user, Ability.CATALOGUE, slug)
    return _edit(request, Level(collection, get_object_or_404(collection.producer_types, pk=pk)))


def shared_layout(request: HttpRequest) -> HttpResponse:
    require_administrator(request.user)
    return _edit(request, Level(None))


def _edit(request: HttpRequest, level: Level) -> HttpResponse:
    """Show or save a layout. Ticked boxes arrive in the order of their rows; an arrow saves them with one moved."""
    form = LayoutForm(request.POST if request.method == "POST" else None, level)
    if succeeds(
        form, lambda: set_layout(level, form.ticked("facets"), form.ticked("columns"), form.cleaned_data["per_page"])
    ):
        messages.success(request, _("Saved. Readers see the change at once."))
        return redirect(request.path)
    context = {
        "collection": level.collection,
        "frame": "frames/collection.html" if level.collection else "catalog/layout_frame.html",
        "level": level,
        "form": form,
        "facets": _rows(form.ticked("facets"), level.possible_facets),
        "columns": _rows(form.ticked("columns"), level.possible_columns),
    }
    return render(request, "catalog/layout.html", context)


def _rows(chosen: list[str], possible: dict[str, Any]) -> dict[str, list[Any]]:
    return {
        "on": [possible[key] for key in chosen if key in possible],
        "off": [each for key, each in possible.items() if key not in chosen],
    }
