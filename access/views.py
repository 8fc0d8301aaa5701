from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from access.addresses import entry_path
from access.previews import ticket_for
from acquisition.models import Capture
from collection.permissions import Ability, site_for


@login_required
def preview(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.VIEW, captures=pk)
    capture = get_object_or_404(site.captures, pk=pk, state=Capture.State.FINISHED)
    return redirect(f"{settings.REPLAY_URL}/preview?ticket={ticket_for(site.pk, entry_path(capture))}")
