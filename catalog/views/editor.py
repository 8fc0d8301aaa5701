"""The pages on which a cataloguer edits one record."""

from collections.abc import Iterator
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from catalog.forms.editor import RecordForm, WithdrawalForm, pick_lists
from catalog.models import Record
from catalog.records import edits, publication
from catalog.records.derived_fields import Composer, adopted_by
from catalog.records.description import description_of
from catalog.records.front_pages import front_page_of, is_junk
from catalog.records.history import history_of, undo
from catalog.records.languages import name_of
from catalog.records.listed import elements_of, fields_from
from catalog.records.refresh import refresh_stale
from catalog.views.publication import question_for
from catalog.views.staff import worklist
from collection.permissions import Ability, signed_in, site_for
from core.web.confirmation import Group, ask_first
from core.web.form_errors import succeeds


def edit_record(request: HttpRequest, pk: int) -> HttpResponse:
    record = record_for(request, Ability.CATALOGUE, pk)
    site = record.site
    actor = signed_in(request)
    if site.merged_into:
        messages.error(request, _("That site has been merged into this one. This record now describes both."))
        return redirect("catalog:edit", site.merged_into.record.pk)
    form = RecordForm(request.POST or None, record)
    then = request.POST.get("then", "")
    following = _following(request, record) if "next" in then else None  # first: saving may take it off the list
    if succeeds(form, lambda: edits.edit_record(record, form.edit(), actor, form.cleaned_data["seen"])):
        message = _("The record of %s is saved.")
        if "publish" in then:
            if asking := _publish_or_ask(request, record):
                return asking
            message = _("The record of %s is saved and published.")
        messages.success(request, message % record.name)
        query = f"?{request.GET.urlencode()}" if request.GET else ""
        if "next" in then and not following:
            return redirect(reverse("catalog:records", args=[site.collection.slug]) + query)
        return redirect(reverse("catalog:edit", args=[following or pk]) + query)
    about = description_of(record)
    capture, page = front_page_of(record)
    elements = elements_of([site.pk]).get(site.pk, {})
    automatic = Composer().automatic(record, about.values, adopted_by([record]).get(record.pk), elements)
    context = {
        "form": form,
        "about": about,
        "rows": list(_rows(form, record, automatic, fields_from(elements))),
        "waiting": record.waiting_imports.count(),
        "capture": capture,
        "front": page,
        "front_language": name_of(page.language),
        "title_is_junk": is_junk(page.title),
        "pick_lists": pick_lists(site.collection),
    }
    return render_editor(request, "catalog/edit.html", record, context)


def withdraw_record(request: HttpRequest, pk: int) -> HttpResponse:
    record = record_for(request, Ability.CATALOGUE, pk)
    form = WithdrawalForm(request.POST if request.method == "POST" else None)
    if record.state != Record.State.PUBLISHED:
        messages.error(request, _("Only a published record can be withdrawn."))
    elif form.is_valid():
        publication.withdraw(Record.objects.filter(pk=pk), signed_in(request), form.cleaned_data["reason"])
        messages.success(request, _("The record is withdrawn, and its site is closed to the public."))
    else:
        touched = Group(_("Records"), [f"{record.title} ({record.site.url})"])
        return render_editor(request, "catalog/withdraw.html", record, {"form": form, "count": 1, "touched": touched})
    return redirect("catalog:edit", pk)


def record_history(request: HttpRequest, pk: int) -> HttpResponse:
    record = record_for(request, Ability.VIEW, pk)
    page = Paginator(history_of(record), 50).get_page(request.GET.get("page"))
    return render_editor(request, "catalog/history.html", record, {"entries": page})


@require_POST
def undo_revision(request: HttpRequest, pk: int, revision: int) -> HttpResponse:
    record = record_for(request, Ability.CATALOGUE, pk)
    result = undo(get_object_or_404(record.revisions, pk=revision), signed_in(request))
    if result.kept:
        text = _("Not undone, since it was changed again later: %s. To change it, edit the record.")
        text %= ", ".join(map(edits.label_of, result.kept))
        if result.is_changed:
            text += " " + _("The rest of that change is undone.")
        messages.warning(request, text)
    else:
        text = _("That change is undone.") if result.is_changed else _("That change was undone already.")
        messages.success(request, text)
    return redirect("catalog:history", pk)


def _publish_or_ask(request: HttpRequest, record: Record) -> HttpResponse | None:
    """Publish the record on the screen, or return the question if it is withdrawn or has a serious finding."""
    collection = record.site.collection
    chosen = Record.objects.filter(pk=record.pk)
    plan = publication.plan_publication(collection, chosen, launching=False, withdrawn_too=True, despite_findings=True)
    if any(item.warning for item in plan.due):
        asking = ask_first(request, question_for(plan, request.get_full_path()), collection=collection)
        if asking:
            return asking
    publication.carry_out(plan, signed_in(request))
    return None


def record_for(request: HttpRequest, ability: Ability, pk: int) -> Record:
    site_for(request.user, ability, record=pk)
    chosen = Record.objects.filter(pk=pk)
    refresh_stale(chosen)
    return publication.with_sites(chosen).get()


def render_editor(request: HttpRequest, template: str, record: Record, context: dict[str, Any]) -> HttpResponse:
    subject = {"collection": record.site.collection, "site": record.site, "record": record}
    return render(request, template, context | subject)


def _following(request: HttpRequest, record: Record) -> int | None:
    """Return the next record on the worklist that led here, or its first if this one has left it."""
    ids = list(worklist(request, record.site.collection).queryset.values_list("pk", flat=True))
    return next(iter(ids[ids.index(record.pk) + 1 :] if record.pk in ids else ids), None)


def _rows(
    form: RecordForm, record: Record, automatic: dict[str, Any], listed: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """Yield each field, with where its value comes from, and what it would be without the cataloguer."""
    from_page = (record.page_title, record.page_description, record.page_language)
    for name in Record.DESCRIPTIVE:
        value = automatic[name]
        yield {
            "name": name,
            "field": form[name],
            "is_edited": name in record.set_by_hand,
            "is_freed": name in (form["automatic"].value() or []),
            "automatic": "; ".join(edits.as_text(name, name_of(value) if name == "language" else value)),
            "is_from_list": name in listed and value not in (record.page_description, ""),
            "is_from_page": value in from_page,
        }
