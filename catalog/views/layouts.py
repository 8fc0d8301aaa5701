"""Setting the facets and columns of the drill search."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from catalog.drill.layouts import MOST_PER_PAGE, Level, levels_of, set_layout
from collection.permissions import Ability, collection_for, require_administrator

_LISTS = ("facets", "columns")


class SizeForm(forms.Form):
    per_page = forms.IntegerField(label=gettext_lazy("Results on a page"), min_value=1, max_value=MOST_PER_PAGE)


@login_required
def layouts(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.CATALOGUE, slug)
    return render(request, "catalog/layouts.html", {"collection": collection, "levels": levels_of(collection)})


@login_required
def first_layout(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.CATALOGUE, slug)
    return _edit(request, Level(collection, types=collection.producer_types.all()))


@login_required
def type_layout(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    collection = collection_for(request.user, Ability.CATALOGUE, slug)
    return _edit(request, Level(collection, get_object_or_404(collection.producer_types, pk=pk)))


@login_required
def shared_layout(request: HttpRequest) -> HttpResponse:
    require_administrator(request.user)
    return _edit(request, Level(None))


def _edit(request: HttpRequest, level: Level) -> HttpResponse:
    """The ticked boxes arrive in the order of their rows. An arrow saves them too, with one moved."""
    form = SizeForm(request.POST if request.method == "POST" else None, initial={"per_page": level.layout.per_page})
    chosen = {name: [each.key for each in getattr(level, name)] for name in _LISTS}
    if form.is_bound:
        chosen = {name: _moved(request.POST.getlist(name), name, request.POST.get("move", "")) for name in _LISTS}
    if form.is_valid():
        try:
            set_layout(level, chosen["facets"], chosen["columns"], form.cleaned_data["per_page"])
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
        else:
            messages.success(request, _("Saved. Readers see the change at once."))
            return redirect(request.path)
    possible: dict[str, Any] = {"facets": level.possible_facets, "columns": level.possible_columns}
    context = {
        "collection": level.collection,
        "frame": "frames/collection.html" if level.collection else "catalog/layout_frame.html",
        "level": level,
        "form": form,
        **{name: _rows(chosen[name], possible[name]) for name in _LISTS},
    }
    return render(request, "catalog/layout.html", context)


def _moved(keys: list[str], name: str, move: str) -> list[str]:
    """`move` is such as "facets up by-party"."""
    for place, key in enumerate(keys):
        if step := {f"{name} up {key}": -1, f"{name} down {key}": 1}.get(move):
            keys.insert(max(place + step, 0), keys.pop(place))
            break
    return keys


def _rows(chosen: list[str], possible: dict[str, Any]) -> dict[str, list[Any]]:
    return {
        "on": [possible[key] for key in chosen if key in possible],
        "off": [each for key, each in possible.items() if key not in chosen],
    }
