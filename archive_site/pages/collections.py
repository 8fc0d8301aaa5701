from django.contrib.auth.decorators import login_required
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from acquisition.models import Capture, WarcFile
from archive_site.pages.home import needs
from archive_site.pipeline import funnel
from catalog.models import Record
from collection.models import Collection
from collection.permissions import Ability, collection_for


@login_required
def overview(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.VIEW, slug)
    context = {
        "collection": collection,
        "funnel": funnel(collection),
        "needs": list(needs(request.user, Collection.objects.filter(pk=collection.pk))),
        "under_way": Capture.objects.filter(site__collection=collection, state__in=Capture.UNDER_WAY).count(),
        "drafts": Record.objects.filter(
            site__collection=collection, site__merged_into=None, state=Record.State.DRAFT
        ).count(),
        "stored": WarcFile.objects.of(collection).aggregate(size=Sum("size"))["size"],
    }
    return render(request, "archive_site/overview.html", context)
