from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from collection.background import queue
from collection.forms.seedlists import EncodingForm, PreviewForm, UploadForm, options_from
from collection.models import SeedList, Task
from collection.permissions import abilities, signed_in
from collection.seedlists import uploads
from collection.seedlists.background import preview_changed, work_in
from collection.seedlists.importer import fingerprint, preview
from collection.seedlists.options import Options
from collection.seedlists.plan import Plan
from collection.seedlists.reader import MAX_ROWS
from collection.seedlists.report import Report, Verdict
from collection.views.background import mark_seen
from collection.views.nominating import collection_to_nominate_in
from core.encodings import EncodingError
from core.web.ids import id_in
from core.web.spreadsheets import csv_response

PAGE = 100
_PREVIEWED = {Verdict.REJECTED: PAGE, Verdict.CHANGED: PAGE, Verdict.NEW: 10, Verdict.DUPLICATE: 5}  # rows of each


def import_list(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_to_nominate_in(request, slug)
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        try:
            return redirect(uploads.hold(collection, *form.content_and_name(), signed_in(request)))
        except ValidationError as error:
            form.add_error("file" if form.cleaned_data["file"] else "text", error)
    earlier = SeedList.objects.filter(collection=collection, sender=signed_in(request)).defer("content", "report")
    earlier = earlier.select_related("task")
    context = {"collection": collection, "form": form, "earlier": earlier.order_by("-pk")[:10]}
    return render(request, "collection/import.html", context)


def seed_list(request: HttpRequest, slug: str, pk: int) -> HttpResponseBase:
    """Show a list's preview until it is imported, and then its report."""
    collection = collection_to_nominate_in(request, slug)
    upload = get_object_or_404(collection.seed_lists, pk=pk, sender=signed_in(request))
    task = upload.task
    if task:
        mark_seen(request, task)
        uploads.collect_report(upload)
    if upload.report or (task and task.state != Task.State.REFUSED):
        return _report(request, upload)
    can = abilities(request.user, collection)
    context: dict[str, object] = {"collection": collection, "upload": upload}
    options = options_from(request.POST, can) if request.method == "POST" else Options()
    if task and request.method != "POST":
        options = Options.from_json(task.data.arguments["options"])
        context |= {"task": task, "warning": task.message}
    rows = min(id_in(request.POST.get("rows", "")) or 0, MAX_ROWS)
    if "import" in request.POST and rows > queue.SHORT:  # the worker compares its plan with the preview
        uploads.import_held(upload, options, request.POST["import"], rows)
        return redirect(upload)
    try:
        plan = Plan(collection, bytes(upload.content), upload.name, options)
    except EncodingError:
        asking = {"form": EncodingForm(bytes(upload.content))}
        return render(request, "collection/import_encoding.html", context | asking)
    except ValidationError as error:
        return render(request, "collection/import_preview.html", context | {"error": " ".join(error.messages)})
    page = {"form": PreviewForm(plan, can), "fingerprint": fingerprint(plan), "work": work_in(plan)}
    try:
        report = preview(plan, signed_in(request))
        if "download" in request.POST:
            return _download(report)
        if "import" in request.POST:
            if request.POST["import"] == page["fingerprint"]:
                uploads.import_held(upload, options, fingerprint(plan), work_in(plan))
                return redirect(upload)
            page["warning"] = preview_changed()
        groups = [(verdict, report.having(verdict), most) for verdict, most in _PREVIEWED.items()]
        page["groups"] = [(verdict, len(rows), rows[:most]) for verdict, rows, most in groups if rows]
        page["report"] = report
        page["incomplete"] = report.incomplete[:PAGE]
        page["needing_sign_in"] = report.needing_sign_in[:PAGE]
    except ValidationError as error:
        page["error"] = " ".join(error.messages)
    return render(request, "collection/import_preview.html", context | page)


def _report(request: HttpRequest, upload: SeedList) -> HttpResponseBase:
    context: dict[str, object] = {"collection": upload.collection, "upload": upload, "task": upload.task}
    if upload.report:
        report = Report.from_stored(upload.report)
        if "download" in request.GET:
            return _download(report)
        present = [verdict for verdict in _PREVIEWED if report.counts[verdict]]
        verdict = next((verdict for verdict in present if verdict == request.GET.get("rows")), present[0])
        asked = request.GET.get("rows", "")
        remarked = {"left-out": report.incomplete, "sign-in": report.needing_sign_in}
        page = Paginator(remarked.get(asked, report.having(verdict)), PAGE).get_page(request.GET.get("page"))
        context |= {"remark": asked} if asked in remarked else {"verdict": verdict}
        context |= {"report": report, "verdicts": present, "page": page}
    return render(request, "collection/import_report.html", context)


def _download(report: Report) -> HttpResponseBase:
    headings = [_("Sheet"), _("Row"), _("Outcome"), _("URL"), _("Name"), _("Details"), _("Left out"), _("Sign-in")]
    return csv_response("import-report", [headings, *report.outcomes])
