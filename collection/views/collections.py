from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from collection.forms.collections import CollectionForm, NewCollectionForm
from collection.lifecycle import create_collection
from collection.models import Collection
from collection.permissions import Ability, collection_for, require_administrator


@login_required
def new_collection(request: HttpRequest) -> HttpResponse:
    require_administrator(request.user)
    form = NewCollectionForm(request.POST or None)
    if form.is_valid():
        collection = create_collection(**form.cleaned_data)
        messages.success(request, _("The collection is ready for its first sites."))
        return redirect("collection_overview", collection.slug)
    return render(request, "collection/new_collection.html", {"form": form})


@login_required
def collection_settings(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    form = CollectionForm(request.POST or None, instance=Collection.objects.get(pk=collection.pk))
    if form.is_valid():
        form.save()
        messages.success(request, _("The settings are saved."))
        return redirect("collection_overview", slug)
    return render(request, "collection/settings.html", {"collection": collection, "form": form})
