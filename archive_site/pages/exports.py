from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render

from archive_site import exports
from collection.permissions import Ability, abilities, collection_for


@login_required
def export_list(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.VIEW, slug)
    held = abilities(request.user, collection)
    offered = {name: export for name, export in exports.FORMATS.items() if export.ability in held}
    return render(request, "archive_site/exports.html", {"collection": collection, "exports": offered})


@login_required
def export(request: HttpRequest, slug: str, name: str) -> StreamingHttpResponse:
    return exports.download(request.user, slug, name)
