from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from acquisition.models import Capture, WarcFile
from catalog.models import Record
from collection.permissions import Ability, collection_for, signed_in
from dashboard.pipeline import funnel
from dashboard.todo import todo_items_for


@login_required
def overview(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.VIEW, slug)
    under_way = Capture.objects.filter(site__collection=collection, state__in=Capture.UNDER_WAY).count()
    drafts = Record.objects.filter(site__collection=collection, site__merged_into=None, state=Record.State.DRAFT)
    context = {
        "collection": collection,
        "funnel": funnel(collection),
        "matters": todo_items_for(signed_in(request), [collection])[collection.pk],
        "under_way": under_way,
        "drafts": drafts.exists(),
        "stored": None if under_way else WarcFile.objects.totals_of(collection)[1],
    }
    return render(request, "dashboard/overview.html", context)
