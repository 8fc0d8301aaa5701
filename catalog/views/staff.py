"""The cataloguer's worklist, and what is done to many of its records at once."""

from django.contrib import messages
from django.contrib.humanize.templatetags.humanize import intcomma
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from catalog.filters import WorklistFilters, gaps_in
from catalog.forms.editor import HEADING_HELP, BulkForm, WithdrawalForm, pick_lists
from catalog.models import Record
from catalog.records import publication
from catalog.records.edits import edit_in_bulk, label_of
from catalog.records.languages import names_of
from catalog.views.publication import publish_chosen
from collection.models import Collection
from collection.permissions import Ability, abilities, collection_for, signed_in
from core.optimistic_locking import mark
from core.web.confirmation import CONFIRMED, Group
from core.web.form_errors import errors_on
from core.web.listing import Column, Listing
from core.web.pieces import state_badge


def worklist(request: HttpRequest, collection: Collection) -> Listing:
    """Return the list of records. Its links to the editor carry its filters and order, for going on to the next."""
    may_edit = Ability.CATALOGUE in abilities(request.user, collection)
    query = request.GET.urlencode()

    def link(record: Record) -> str:
        editor = reverse("catalog:edit", args=[record.pk]) + (f"?{query}" if query else "")
        return editor if may_edit else record.get_absolute_url()

    columns = [
        Column("name", _("Name"), lambda r: r.name, "sort_name", link, "name"),
        Column("title", _("Title"), lambda r: r.title, "title", style="title"),
        Column("url", _("Address"), lambda r: r.site.url, "site__url", lambda r: r.site.get_absolute_url(), "url"),
        Column("type", _("Producer type"), lambda r: r.site.producer.type, "site__producer__type__name"),
        Column("language", _("Language"), lambda r: names_of(r.languages), "language"),
        Column("lacks", _("Lacks"), lambda r: ", ".join(map(label_of, gaps_in(r)))),
        Column("edited", _("Edited"), lambda r: _("Yes") if r.set_by_hand else ""),
        Column("state", _("State"), state_badge, "state"),
    ]
    return Listing(request, WorklistFilters(request.GET, collection), columns, "name", ids_first=True)


def record_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.CATALOGUE if request.method == "POST" else Ability.VIEW, slug)
    listing = worklist(request, collection)
    if request.method == "POST":
        chosen = listing.selected()
        step = {"edit": _edit_chosen, "withdraw": _withdraw_chosen}.get(request.POST.get("action", ""))
        if step and chosen.exists():
            return step(request, collection, chosen)
        return publish_chosen(request, collection, chosen)
    counts = dict(listing.filters.queryset.values_list("state").annotate(Count("pk")))
    states = [(state, label, counts.get(state, 0)) for state, label in Record.State.choices]
    context = {"collection": collection, "states": states, "has_records": bool(counts)}
    return listing.respond("catalog/records.html", context, f"{slug}-records")


def _edit_chosen(request: HttpRequest, collection: Collection, chosen: QuerySet[Record]) -> HttpResponse:
    form = BulkForm(request.POST if CONFIRMED in request.POST else None)
    if _is_as_shown(request, chosen) and form.is_valid():
        with errors_on(form, "text"):
            count = edit_in_bulk(chosen, *form.order(), signed_in(request))
            messages.success(request, ngettext("Changed %s record.", "Changed %s records.", count) % intcomma(count))
            return redirect(request.get_full_path())
    context = {"form": form, "pick_lists": pick_lists(collection), "heading_help": HEADING_HELP}
    return _ask(request, "catalog/bulk_edit.html", collection, chosen, context)


def _withdraw_chosen(request: HttpRequest, collection: Collection, chosen: QuerySet[Record]) -> HttpResponse:
    published = chosen.filter(state=Record.State.PUBLISHED)
    left_out = _named(_("Left out, since they are not published"), chosen.exclude(state=Record.State.PUBLISHED))
    form = WithdrawalForm(request.POST if CONFIRMED in request.POST else None)
    if not published.exists():
        messages.error(request, _("Only a published record can be withdrawn, and none of these is."))
    elif _is_as_shown(request, published) and form.is_valid():
        count = publication.withdraw(published, signed_in(request), form.cleaned_data["reason"])
        messages.success(request, ngettext("Withdrew %s record.", "Withdrew %s records.", count) % intcomma(count))
    else:
        return _ask(request, "catalog/withdraw.html", collection, published, {"form": form, "left_out": left_out})
    return redirect(request.get_full_path())


def _ask(
    request: HttpRequest, template: str, collection: Collection, chosen: QuerySet[Record], context: dict[str, object]
) -> HttpResponse:
    """Show a second step, whose form carries the choice of records."""
    carried = [(name, value) for name in ("action", "everything", "id") for value in request.POST.getlist(name)]
    shown = {
        "collection": collection,
        "count": chosen.count(),
        "touched": _named(_("Records"), chosen),
        "carried": carried,
        "mark": _mark_of(chosen),
        "has_changed": CONFIRMED in request.POST and not _is_as_shown(request, chosen),
    }
    return render(request, template, context | shown)


def _named(heading: object, chosen: QuerySet[Record]) -> Group:
    return Group(str(heading), [f"{title} ({url})" for title, url in chosen.values_list("title", "site__url")])


def _is_as_shown(request: HttpRequest, chosen: QuerySet[Record]) -> bool:
    """Return whether these are the records that the second step named. Others may have come to match a filter."""
    return request.POST.get(CONFIRMED) == _mark_of(chosen)


def _mark_of(chosen: QuerySet[Record]) -> str:
    return mark(list(chosen.values_list("pk", flat=True)))
