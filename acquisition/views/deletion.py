"""From a list of captures to the page that asks before it deletes them."""

import secrets
from urllib.parse import urlencode

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from core.web.ids import ids_in

MAX_DELETED = 10_000  # at a time, since that page names each
MAX_IDS_IN_URL = 200  # web servers limit its length, so a longer list waits in the session


def ask_to_delete(request: HttpRequest, slug: str, ticked: QuerySet) -> HttpResponse:
    """Redirect to the page that confirms deleting the ticked rows, whose ids are those of their captures."""
    ids = list(ticked.values_list("pk", flat=True)[: MAX_DELETED + 1])
    if not 0 < len(ids) <= MAX_DELETED:
        messages.error(request, _("Tick from 1 to %s captures.") % f"{MAX_DELETED:,}")
        return redirect(request.get_full_path())
    query = urlencode({"id": ids}, doseq=True)
    if len(ids) > MAX_IDS_IN_URL:
        key = secrets.token_hex(8)
        request.session["to_delete"] = {key: ids}  # an older page's key then finds nothing, not another list
        query = f"list={key}"
    return redirect(f"{reverse('qa:delete', args=[slug])}?{query}")


def ids_to_delete(request: HttpRequest) -> list[int]:
    """Return the ids of the captures that the address of that page names."""
    kept = request.session.get("to_delete", {}).get(request.GET.get("list"))
    return kept or ids_in(request.GET.getlist("id"))
