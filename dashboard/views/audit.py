from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from collection.models import AuditEntry
from collection.permissions import require_administrator
from core.text import some_of
from core.web.listing import Badge, Column, Listing
from core.web.spreadsheets import csv_response
from dashboard.audit.entries import PageFilters, spreadsheet

SUBJECTS_SHOWN = 3
MAX_SHOWN = 500  # characters; the CSV file has the rest


def _kind(entry: AuditEntry) -> Badge:
    return Badge(entry.get_kind_display(), "bad" if entry.kind == AuditEntry.Kind.FAILURE else "")


COLUMNS = [
    Column("at", _("When"), lambda entry: entry.at, "at", style="date"),
    Column("who", _("Who"), lambda entry: entry.who),
    Column("address", _("Address"), lambda entry: entry.address),
    Column("kind", _("Kind"), _kind),
    Column("text", _("What"), lambda entry: Truncator(entry.text).chars(MAX_SHOWN)),
    Column("subjects", _("On what"), lambda entry: some_of(entry.subjects.splitlines(), SUBJECTS_SHOWN), style="url"),
    Column("collection", _("Collection"), lambda entry: entry.collection),
]


@require_safe
def audit_log(request: HttpRequest) -> HttpResponseBase:
    require_administrator(request.user)
    filters = PageFilters(request.GET, AuditEntry.objects.all())
    listing = Listing(request, filters, COLUMNS, "-at", ids_first=True, one_pass=bool(request.GET.get("q")))
    if request.GET.get("export") == "csv" and not filters.errors:
        return csv_response("audit-log", spreadsheet(listing.queryset))
    return render(request, "dashboard/audit.html", {"listing": listing, "zone": timezone.get_current_timezone_name()})
