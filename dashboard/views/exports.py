from django.conf import settings
from django.http import HttpRequest, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils import timezone

from collection.permissions import Ability, abilities, collection_for
from dashboard import exports
from preservation.views.packages import PackageForm, package_listing


def export_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    held, listing = abilities(request.user, collection), package_listing(request, collection)
    context = {
        "collection": collection,
        "exports": [
            (name, exports.file_name(slug, name), export)
            for name, export in exports.FORMATS.items()
            if export.ability in held
        ],
        "form": PackageForm(collection),
        "under_way": any(package.is_under_way for package in listing.page),
        "wasapi": settings.APP_URL + reverse("preservation:wasapi"),
    }
    with timezone.override(collection.time_zone):
        return listing.respond("dashboard/exports.html", context, f"{slug}-packages")


def export(request: HttpRequest, slug: str, name: str) -> StreamingHttpResponse:
    return exports.download(request.user, slug, name)
