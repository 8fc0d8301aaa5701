"""What a collection says of itself to the public."""

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from access.policy.decision import visible_collections
from collection.models import Collection
from collection.permissions import Ability, collections_for


def about(request: HttpRequest, slug: str) -> HttpResponse:
    collection = _readable(request, slug)
    types = collection.producer_types.all()
    is_dark = _is_dark(collection)
    if not (is_dark or collection.launched_at):
        types = types.exclude(launched_at=None)
    return render(request, "catalog/about.html", {"collection": collection, "types": types, "is_dark": is_dark})


def information_page(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    collection = _readable(request, slug)
    own = Q(collection__in=collections_for(request.user, Ability.VIEW))
    page = get_object_or_404(collection.information_pages.filter(own | Q(is_public=True)), slug=name)
    context = {"collection": collection, "item": page, "is_dark": _is_dark(collection), "is_draft": not page.is_public}
    return render(request, "catalog/information_page.html", context)


def _readable(request: HttpRequest, slug: str) -> Collection:
    """Return a public collection, or one of the user's own: its staff can read these pages before the launch."""
    own = collections_for(request.user, Ability.VIEW).filter(slug=slug).first()
    return own or get_object_or_404(visible_collections(), slug=slug)


def _is_dark(collection: Collection) -> bool:
    return not visible_collections().filter(pk=collection.pk).exists()
