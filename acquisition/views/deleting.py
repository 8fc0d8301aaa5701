"""From a list of captures to the page that asks before it deletes them."""

from urllib.parse import urlencode

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

MOST_DELETED = 200  # at a time, since that page names each


def ask_to_delete(request: HttpRequest, slug: str, ticked: QuerySet) -> HttpResponse:
    """The ticked rows have their captures' ids."""
    ids = list(ticked.values_list("pk", flat=True)[: MOST_DELETED + 1])
    if 0 < len(ids) <= MOST_DELETED:
        return redirect(f"{reverse('qa:delete', args=[slug])}?{urlencode({'id': ids}, doseq=True)}")
    messages.error(request, _("Tick from 1 to %d captures.") % MOST_DELETED)
    return redirect(request.get_full_path())
