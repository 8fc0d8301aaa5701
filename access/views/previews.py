"""Staff's ways into replay, and the preview of a collection as the public will see it."""

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from access.forms import PreviewForm
from access.models import Level
from access.policy.previews import REHEARSAL, Grant, Rehearsal, rehearsal_of, ticket_url
from access.replay.links import entry_path
from acquisition.models import Capture
from collection.permissions import Ability, collection_for, signed_in, site_for
from crawler.urls import resolve


def preview(request: HttpRequest, pk: int) -> HttpResponse:
    """Replay the capture alone, at its entry page or `?url=`. With `?as=public`, show it as after the launch."""
    site = site_for(request.user, Ability.VIEW, captures=pk)
    capture = get_object_or_404(site.captures, pk=pk, state=Capture.State.FINISHED)
    grant = Grant(signed_in(request).pk, site.pk)
    if request.GET.get("as") == "public":
        rehearsal = rehearsal_of(request) or Rehearsal(grant.user, site.collection_id, Level.PUBLIC, False)
        grant = grant._replace(level=rehearsal.level, with_drafts=rehearsal.with_drafts)
    url = resolve(capture.entry_url, request.GET.get("url", "")) or ""
    if "calendar" in request.GET:
        return redirect(ticket_url(grant, f"/web/*/{url or capture.entry_url}"))
    return redirect(ticket_url(grant, entry_path(capture, url, alone=grant.level == Level.STAFF)))


@require_POST
def begin_rehearsal(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.VIEW, slug)
    form = PreviewForm(request.POST)
    if not form.is_valid():
        raise BadRequest
    request.session[REHEARSAL] = Rehearsal(signed_in(request).pk, collection.pk, **form.cleaned_data)
    return redirect("catalog:collection", slug)


@require_POST
def end_rehearsal(request: HttpRequest, slug: str) -> HttpResponse:
    request.session.pop(REHEARSAL, None)
    return redirect("access:readiness", collection_for(request.user, Ability.VIEW, slug).slug)
