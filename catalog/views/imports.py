from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from catalog.forms.imports import ImportForm
from catalog.importing import import_uploads
from collection.forms.attempts import errors_on
from collection.permissions import Ability, collection_for, signed_in


@login_required
def import_mods(request: HttpRequest, slug: str) -> HttpResponse:
    """Sending the same files again changes nothing, so the report can be the reply."""
    collection = collection_for(request.user, Ability.CATALOGUE, slug)
    form, report = ImportForm(collection, *((request.POST, request.FILES) if request.method == "POST" else ())), None
    if form.is_valid():
        with errors_on(form, "files"):
            given = form.cleaned_data
            report = import_uploads(collection, given["files"], signed_in(request), given["type"])
    return render(request, "catalog/import.html", {"collection": collection, "form": form, "report": report})
