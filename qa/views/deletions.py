"""Deleting captures, and bringing them back."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from acquisition.captures.deletion import bytes_freed, deletable, delete_captures, gaps_left, undo_deletion
from acquisition.captures.on_demand import name_of
from acquisition.models import Capture, Deletion
from acquisition.models.repairs import UNDO_DAYS
from acquisition.views.captures import badge_of, ids_to_delete
from collection.permissions import Ability, collection_for, require, signed_in
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_as_message, succeeds
from core.web.listing import Column, Listing
from core.web.pieces import moment, person
from qa.filters import DeletionFilters
from qa.forms import DeletionForm
from qa.views.queue import respond

COLUMNS = [
    Column(
        "site",
        _("Site"),
        lambda d: str(d.capture.site),
        "capture__site__sort_name",
        lambda d: d.capture.get_absolute_url(),
    ),
    Column("captured", _("Captured"), lambda d: d.capture.at, "capture__captured_at", style="date"),
    Column("deleted", _("Deleted"), lambda d: d.deleted_at, "deleted_at", style="date"),
    Column("by", _("By"), lambda d: person(d.deleted_by)),
    Column("reason", _("Reason"), lambda d: d.reason),
    Column("until", _("Can be undone until"), lambda d: moment(d.undo_until) if d.can_be_undone else _("Expired")),
]


def delete_page(request: HttpRequest, slug: str) -> HttpResponse:
    """Confirm and delete the captures whose ids are in the URL."""
    collection = collection_for(request.user, Ability.MANAGE, slug)
    ids = ids_to_delete(request)
    named = Capture.objects.filter(site__collection=collection, pk__in=ids).select_related("site__producer")
    listed = list(deletable(named).order_by("site__sort_name", "captured_at", "pk"))
    captures = Capture.objects.filter(pk__in=[capture.pk for capture in listed])
    gaps = gaps_left(captures)
    form = DeletionForm(request.POST if request.method == "POST" else None, listed, leaves_gap=bool(gaps))
    if listed and succeeds(form, lambda: delete_captures(captures, form.cleaned_data["reason"], signed_in(request))):
        text = ngettext("%d capture is deleted.", "%d captures are deleted.", len(listed)) % len(listed)
        messages.success(request, text)
        return redirect(listed[0]) if len(listed) == 1 else redirect("qa:deleted", slug)
    context = {"collection": collection, "captures": listed, "gaps": gaps, "form": form, "days": UNDO_DAYS}
    context["left_out"] = [(capture, badge_of(capture)) for capture in named.exclude(pk__in=captures).order_by("pk")]
    with timezone.override(collection.time_zone):
        return render(request, "qa/delete.html", context | {"freed": bytes_freed(captures)})


def deleted_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    deletions = Deletion.objects.filter(capture__site__collection=collection)
    deletions = deletions.select_related("capture__site__producer", "deleted_by")
    listing = Listing(request, DeletionFilters(request.GET, deletions), COLUMNS, "-deleted")
    if request.method != "POST":
        return respond(listing, collection, "deleted", days=UNDO_DAYS)
    require(request.user, Ability.MANAGE, collection)
    chosen = list(listing.selected())
    with timezone.override(collection.time_zone):
        if chosen and (page := ask_first(request, _restoring_question(request, chosen), collection=collection)):
            return page
    restored = []
    for deletion in (each for each in chosen if each.can_be_undone):
        with errors_as_message(request):
            undo_deletion(deletion.capture, signed_in(request))
            restored.append(deletion.capture)
    if count := len(restored):
        messages.success(request, ngettext("%d capture is restored.", "%d captures are restored.", count) % count)
    else:
        messages.error(request, _("Nothing was restored. Tick captures whose deletion can still be undone."))
    return redirect(restored[0] if count == 1 else request.get_full_path())


def _restoring_question(request: HttpRequest, chosen: list[Deletion]) -> Question:
    def names(*, can_be_undone: bool) -> list[str]:
        wanted = (each for each in chosen if each.can_be_undone == can_be_undone)
        return [f"{each.capture.site}, {name_of(each.capture)}: {each.reason}" for each in wanted]

    return Question(
        gettext("Restore these captures?"),
        gettext("Whoever may see their sites will see them again, unless they are withheld."),
        gettext("Restore"),
        request.get_full_path(),
        [
            Group(gettext("To restore, with the reason for the deletion"), names(can_be_undone=True)),
            Group(gettext("Left out, since it is too late"), names(can_be_undone=False), is_warning=True),
        ],
    )
