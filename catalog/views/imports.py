"""Importing records, and deciding on other archives' records of one site."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from catalog.formats.mods_files import stored
from catalog.formats.mods_reader import other_details, values_in
from catalog.forms.imports import ImportForm, ImportStepForm, SheetForm
from catalog.models import ImportedRecord, Record, WaitingImport
from catalog.records.description import count_not_public, exported_records
from catalog.records.editions import ACTIONS, corrected_address, earlier_edition, edit_for, still_due
from catalog.records.edits import Edit, as_text, label_of
from catalog.records.mods_uploads import report_of, start_import
from catalog.sheets import uploads
from catalog.views.editor import record_for, render_editor
from collection.background.queue import tasks_for
from collection.permissions import Ability, collection_for, signed_in
from collection.views.background import follow
from core.encodings import EncodingError
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_as_message, errors_on
from core.web.ids import id_in


def import_records(request: HttpRequest, slug: str) -> HttpResponse:
    """Offer the records' exports, and take a spreadsheet or MODS files."""
    collection = collection_for(request.user, Ability.CATALOGUE, slug)
    user = signed_in(request)
    sent = (request.POST, request.FILES) if request.method == "POST" else ()
    is_sheet = request.POST.get("action") == "sheet"
    form = ImportForm(collection, *(() if is_sheet else sent))
    sheet_form = SheetForm(*(sent if is_sheet else ()))
    if form.is_valid():
        with errors_on(form, "files"):
            given = form.cleaned_data
            return follow(request, start_import(collection, given["files"], user, given["type"], given["publish"]))
    if sheet_form.is_valid():
        with errors_on(sheet_form, "file"):
            try:
                given = sheet_form.cleaned_data
                return redirect(uploads.hold(collection, given["file"], given["encoding"], user))
            except EncodingError:
                sheet_form.ask_for_encoding()
                raise
    number = 0 if sent else id_in(request.GET.get("report", ""))
    task = tasks_for(user).filter(collection=collection, pk=number).first() if number else None
    context = {
        "collection": collection,
        "form": form,
        "sheet_form": sheet_form,
        "report": task and report_of(task),
        "public": exported_records(collection, only_public=True).count(),
        "not_public": count_not_public(collection),
        "oai": settings.APP_URL + reverse("catalog:oai"),
    }
    return render(request, "catalog/import.html", context)


def record_imports(request: HttpRequest, pk: int) -> HttpResponse:
    """Show what each waiting import would make public, and those that are part of the record."""
    record = record_for(request, Ability.CATALOGUE, pk)
    form = ImportStepForm(request.POST)
    if form.is_valid():
        return _take_step(request, record, form.cleaned_data["step"], form.cleaned_data["id"])
    context = {
        "waiting": [_preview(record, each) for each in record.waiting_imports.all()],
        "imports": [(each, other_details(stored(each.xml), False).items()) for each in record.imports.all()],
    }
    return render_editor(request, "catalog/imports.html", record, context)


def _take_step(request: HttpRequest, record: Record, step: str, pk: int) -> HttpResponse:
    imported = record.imports.filter(pk=pk).first() if step == "undo" else None
    if imported:
        question = _undo_question(request, record, imported)
        if asking := ask_first(request, question, collection=record.site.collection):
            return asking
    if step == "discard" and record.waiting_imports.filter(pk=pk).exists():
        effect = _("It is deleted. Only importing its file again brings it back.")
        question = Question(_("Discard this imported record?"), effect, _("Discard it"), request.path)
        if asking := ask_first(request, question, collection=record.site.collection):
            return asking
    success_messages = {
        "accept": _("The imported record is accepted."),
        "discard": _("The imported record is discarded."),
        "undo": _("The import is undone."),
    }
    with errors_as_message(request):
        ACTIONS[step](record, pk, signed_in(request))
        messages.success(request, success_messages[step])
    return redirect(request.path)


def _preview(record: Record, waiting: WaitingImport) -> dict[str, Any]:
    if waiting.edits:
        lines = _edit_in_words(record, Edit(still_due(record, waiting)))
        return {"pk": waiting.pk, "is_ours": True, "changes": Group(_("What changes in our record"), lines)}
    old = earlier_edition(record.imports.all(), waiting.identifier)
    return {
        "pk": waiting.pk,
        "identifier": waiting.identifier,
        "is_edition": bool(old),
        "changes": Group(_("What changes in our record"), _changes(record, old, waiting.xml) if old else []),
        "details": other_details(stored(waiting.xml), False).items(),
    }


def _undo_question(request: HttpRequest, record: Record, imported: ImportedRecord) -> Question:
    if imported.earlier_xml:
        effect = _("The edition that was imported before takes its place, and is as public as the record is.")
        changes = _changes(record, imported, imported.earlier_xml)
    else:
        effect = _("The imported record is removed. The site, and what cataloguers wrote, stay.")
        changes = _edit_in_words(record, edit_for(record, imported, {}))
    title = values_in(stored(imported.xml)).get("title") or imported.identifier or record.title
    groups = [Group(_("What changes in our record"), changes)]
    return Question(_("Undo the import of “%s”?") % title, effect, _("Undo the import"), request.path, groups)


def _changes(record: Record, old: ImportedRecord, xml: str) -> list[str]:
    """Return, a line each, what another edition would change in the record."""
    mods = stored(xml)
    lines = _edit_in_words(record, edit_for(record, old, values_in(mods)))
    if url := corrected_address(record.site, old, mods):
        lines.append(_("The address becomes: %s") % url)
    return lines


def _edit_in_words(record: Record, edit: Edit) -> list[str]:
    lines = []
    for name, value in edit.values.items():
        if value != getattr(record, name):
            details = {"field": label_of(name), "value": "; ".join(as_text(name, value)) or _("(empty)")}
            lines.append(_("The %(field)s field becomes: %(value)s") % details)
    freed = [name for name in edit.automatic if name in record.edited]
    return lines + [_("The %s field becomes automatic again.") % label_of(name) for name in freed]
