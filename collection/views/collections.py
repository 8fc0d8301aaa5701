"""A collection's general settings, and what the pages under Settings share."""

from collections.abc import Sequence
from typing import Any, TypeVar

from django.contrib import messages
from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from collection import lifecycle
from collection.forms.collections import CollectionForm, DefaultProfileForm, NewCollectionForm
from collection.models import Collection, Site
from collection.permissions import Ability, collection_for, require_administrator, signed_in
from collection.sites.listings import listings
from core.db import ordering
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_on


def new_collection(request: HttpRequest) -> HttpResponse:
    require_administrator(request.user)
    source = get_object_or_404(Collection, slug=request.GET["copy"]) if request.GET.get("copy") else None
    form = NewCollectionForm(request.POST or None, source)
    if form.is_valid():
        with errors_on(form):
            collection = lifecycle.create_collection(**form.cleaned_data, copy_of=source)
            advice = _("To capture them more than once, choose a default frequency under Settings.")
            ready = _("The collection is ready for its first sites.")
            messages.success(request, ready if collection.default_bucket else f"{ready} {advice}")
            return redirect("collection_overview", collection.slug)
    context = {"form": form, "source": source, "others": Collection.objects.all()}
    return render(request, "collection/setup/new_collection.html", context)


def collection_settings(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    form = CollectionForm(request.POST or None, collection)
    if form.is_valid():
        with errors_on(form):
            lifecycle.update_collection(collection, signed_in(request), **form.changes())
            messages.success(request, _("The settings are saved."))
            return redirect(request.path)
    return render(request, "collection/setup/settings.html", {"collection": collection, "form": form})


def default_profile(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    form = DefaultProfileForm(request.POST or None, profile=collection.default_profile)
    if form.is_valid():
        lifecycle.update_collection(collection, signed_in(request), default_profile=form.profile())
        messages.success(request, _("The default profile is saved. It applies from the next capture."))
        return redirect(request.path)
    return render(request, "collection/setup/default_profile.html", {"collection": collection, "profile_form": form})


@require_POST
def close(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    if not collection.closed_at and (asking := ask_first(request, _closing(collection), collection=collection)):
        return asking
    lifecycle.close(collection, signed_in(request))
    messages.success(request, _("The collection is closed: it takes no new sites, and no new capture will start."))
    return redirect("collection:settings", slug)


def _closing(collection: Collection) -> Question:
    def urls(*tests: Q, **lookups: str) -> list[str]:
        return list(collection.sites.filter(*tests, **lookups).order_by("pk").values_list("url", flat=True))

    shared = Q(listing_of__isnull=False) | Q(pk__in=listings().values("listing_of"))

    return Question(
        _("Close “%s”?") % collection,
        _("It will take no new sites and start no captures. What is public stays public, and you can reopen it."),
        _("Close the collection"),
        reverse("collection:settings", args=[collection.slug]),
        [
            Group(_("Nominations that can no longer be approved"), urls(state=Site.State.NOMINATED), is_warning=True),
            Group(_("Sites that will not be captured again"), urls(~shared, state=Site.State.APPROVED)),
            Group(_("Sites that another collection may go on capturing"), urls(shared, state=Site.State.APPROVED)),
        ],
    )


@require_POST
def reopen(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    lifecycle.reopen(collection, signed_in(request))
    messages.success(request, _("The collection is open again."))
    if collection.has_ended:
        messages.error(request, _("Its end date has passed. Move or remove the date, or nothing will be captured."))
    return redirect("collection:settings", slug)


M = TypeVar("M", bound=Model)


def stored_or_new(siblings: QuerySet[M], pk: int | None, **owner: Any) -> M:
    return siblings.model(**owner) if pk is None else get_object_or_404(siblings, pk=pk)


def move_as_asked(request: HttpRequest, siblings: QuerySet[Any]) -> None:
    """Move an item up or down, as the buttons of templates/collection/setup/move.html ask."""
    for position, item in enumerate(siblings):
        for name, step in (("up", -1), ("down", 1)):
            if request.POST.get(name) == str(item.pk):
                ordering.move(item, siblings, position + step)


def deletion(item: object, effect: str, cancel_url: str, groups: Sequence[Group] = ()) -> Question:
    return Question(_("Delete “%s”?") % item, effect, _("Delete"), cancel_url, groups)
