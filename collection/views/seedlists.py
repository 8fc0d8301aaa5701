from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from collection.forms.seedlists import SeedListForm
from collection.permissions import Ability, abilities, collection_for, require, signed_in
from collection.seedlists.importing import import_seeds


@login_required
def import_list(request: HttpRequest, slug: str) -> HttpResponse:
    collection, user = collection_for(request.user, Ability.NOMINATE, slug), signed_in(request)
    require(user, Ability.VIEW, collection)
    form, report, approved = SeedListForm(request.POST or None, request.FILES or None), None, False
    if Ability.DECIDE not in abilities(user, collection):
        del form.fields["approve"]
    if form.is_valid():
        file, approved = form.cleaned_data["file"], form.cleaned_data.get("approve", False)
        try:
            report = import_seeds(collection, file, file.name, user, approved=approved)
        except ValidationError as error:
            form.add_error("file", error)
    context = {"collection": collection, "form": form, "report": report, "approved": approved}
    return render(request, "collection/import.html", context)
