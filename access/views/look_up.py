"""Why a URL is or is not visible, and to whom."""

from django.core.exceptions import PermissionDenied, ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from access.policy.explanations import (
    copies_of,
    public_copies_elsewhere,
    restrictions_on,
    standing_of,
    standings_of_sites,
)
from access.replay.links import calendar_url, typed_url
from collection.models import Seed, Site
from collection.permissions import Ability, collections_for
from collection.sites.seed_keys import at_address

PER_PAGE = 25


def look_up(request: HttpRequest) -> HttpResponse:
    own = collections_for(request.user, Ability.VIEW)
    if not (request.user.is_superuser or own.exists()):
        raise PermissionDenied
    text = request.GET.get("url", "")
    try:
        url = typed_url(text)
    except ValidationError as error:
        return render(request, "access/look_up.html", {"text": text, "error": text and error.messages[0]})
    page = Paginator(copies_of(url, request.user), PER_PAGE).get_page(request.GET.get("page"))
    seeded = list(Seed.objects.filter(at_address(url), collection__in=own).values_list("site", flat=True))
    sites = Site.objects.filter(pk__in=seeded, collection__in=own).select_related("producer", "collection")
    context = {
        "text": text,
        "url": url,
        "page": page,
        "copies": [(copy, standing_of(copy)) for copy in page],
        "sites": list(standings_of_sites(list(sites)).items()),
        "restrictions": restrictions_on(url),
        "own": set(own.values_list("pk", flat=True)),
        "managed": collections_for(request.user, Ability.MANAGE),
        "elsewhere": public_copies_elsewhere(url, request.user),
        "calendar": calendar_url(url),
    }
    return render(request, "access/look_up.html", context)
