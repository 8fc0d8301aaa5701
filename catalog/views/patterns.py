"""Editing the patterns from which records are constructed."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from catalog.forms.patterns import KeyDateForm, PatternsForm
from catalog.models import Record
from catalog.records.headings import shown
from catalog.records.pattern_preview import preview
from catalog.records.pattern_rendering import patterns_of, set_patterns, year_of
from collection.models import ProducerType
from collection.permissions import Ability, collection_for
from collection.record_settings import set_key_date
from core.web.form_errors import errors_on, succeeds
from core.web.merging_form import SEEN


def pattern_list(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.CATALOGUE, slug)
    form = KeyDateForm(request.POST or None, initial={"key_date": collection.key_date})
    if succeeds(form, lambda: set_key_date(collection, form.cleaned_data["key_date"])):
        messages.success(request, _("The key date is saved. The records will follow it in a moment."))
        return redirect(request.path)
    types = [(kind, patterns_of(kind)) for kind in collection.producer_types.prefetch_related("fields")]
    context = {"collection": collection, "form": form, "types": types, "year": year_of(collection)}
    return render(request, "catalog/patterns.html", context)


def edit_patterns(request: HttpRequest, slug: str, kind: str) -> HttpResponse:
    """Edit a producer type's patterns. A POST without `save` only previews."""
    collection = collection_for(request.user, Ability.CATALOGUE, slug)
    producer_type = get_object_or_404(collection.producer_types, slug=kind)
    stored = patterns_of(producer_type)
    form = PatternsForm(request.POST or None, initial=stored)
    if not form.is_bound:  # it is checked all the same: a pattern may name a field that has since been deleted
        form = PatternsForm(stored | {SEEN: form[SEEN].value()}, initial=stored)
    if "save" in request.POST and succeeds(form, lambda: set_patterns(producer_type, form.changes())):
        messages.success(request, _("The patterns are saved. The records will follow them in a moment."))
        return redirect(request.path)
    context = {"collection": collection, "kind": producer_type, "form": form, "samples": _samples(producer_type, form)}
    if "HX-Request" in request.headers:
        return render(request, "catalog/pattern_preview.html", context)
    count = Record.objects.filter(site__producer__type=producer_type, site__merged_into=None).count()
    return render(request, "catalog/edit_patterns.html", context | {"count": count, "year": year_of(collection)})


def _samples(kind: ProducerType, form: PatternsForm) -> list[dict[str, Any]]:
    if form.is_valid():
        with errors_on(form):
            made = preview(kind, form.patterns(), form.cleaned_data["sample"])
            return [each | {"subjects": [shown(subject) for subject in each["subjects"]]} for each in made]
    return []
