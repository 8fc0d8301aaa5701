from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models.functions import Length
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRefresh, reselect, retarget

from collection.forms.seedlists import EncodingForm, UploadForm, options_from
from collection.models import SeedList, Task
from collection.permissions import abilities, signed_in
from collection.seedlists import previews, uploads
from collection.seedlists.options import Options
from collection.seedlists.reader import MAX_ROWS
from collection.seedlists.report import Report
from collection.views.background import mark_seen
from collection.views.nominating import collection_to_nominate_in
from core.web.ids import id_in
from core.web.spreadsheets import csv_response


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
    lists = collection.seed_lists.defer("content").annotate(size=Length("content"))
    upload = get_object_or_404(lists, pk=pk, sender=signed_in(request))
    task = upload.task
    if task:
        mark_seen(request, task)
        uploads.collect_report(upload)
    if upload.report or (task and task.state != Task.State.REFUSED):
        return _report(request, upload)
    options = Options()
    if request.method == "POST":
        options = options_from(request.POST, abilities(request.user, collection))
        if "import" in request.POST:  # the task compares its plan with the preview
            rows = min(id_in(request.POST.get("rows", "")) or 0, MAX_ROWS)
            uploads.import_held(upload, options, request.POST["import"], rows)
            return redirect(upload)
        if task:  # its refusal has been read
            upload.task = upload.started_at = None
            upload.save(update_fields=["task", "started_at"])
    elif task and "afresh" not in request.GET:
        options = Options.from_json(task.data.arguments["options"])
    if upload.size > previews.LONG_BYTES:  # type: ignore[attr-defined]
        return _long_preview(request, upload, options)
    return _preview(request, upload, *previews.draw(upload, options))


def _long_preview(request: HttpRequest, upload: SeedList, options: Options) -> HttpResponseBase:
    """Show the last preview that was asked for, or its progress. A POST asks for another."""
    task = upload.preview
    drawn = task.data.result if task else None
    is_download = "download" in request.POST and drawn and Options.from_json(drawn["options"]) == options
    if "afresh" in request.GET or (request.method == "POST" and not is_download):
        previews.draw_later(upload, options)
        return redirect(upload)
    task = task or previews.draw_later(upload, options)
    mark_seen(request, task)
    if drawn:
        return _preview(request, upload, drawn["html"], drawn["report"] and Report.from_stored(drawn["report"]))
    if task.has_stopped:
        return _whole_page(request, redirect(task))
    context = {"collection": upload.collection, "upload": upload, "task": task}
    response = render(request, "collection/import_preview.html", context)
    return reselect(retarget(response, "#renewing"), "#renewing")  # the form stays, and can be changed meanwhile


def _preview(request: HttpRequest, upload: SeedList, html: str, report: Report | None) -> HttpResponseBase:
    if report and "download" in request.POST:
        return _download(report)
    context = {"collection": upload.collection, "upload": upload, "html": html}
    if html:
        return render(request, "collection/import_preview.html", context)
    asking = {"form": EncodingForm(bytes(upload.content))}
    return _whole_page(request, render(request, "collection/import_encoding.html", context | asking))


def _whole_page(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    """Have htmx load the page again, since this response has no preview to put in the old one's place."""
    return HttpResponseClientRefresh() if "HX-Request" in request.headers else response


def _report(request: HttpRequest, upload: SeedList) -> HttpResponseBase:
    context: dict[str, object] = {"collection": upload.collection, "upload": upload, "task": upload.task}
    if upload.report:
        report = Report.from_stored(upload.report)
        if "download" in request.GET:
            return _download(report)
        present = [verdict for verdict in previews.SHOWN if report.counts[verdict]]
        verdict = next((verdict for verdict in present if verdict == request.GET.get("rows")), present[0])
        asked = request.GET.get("rows", "")
        remarked = {"left-out": report.incomplete, "sign-in": report.needing_sign_in}
        page = Paginator(remarked.get(asked, report.having(verdict)), previews.PAGE).get_page(request.GET.get("page"))
        context |= {"remark": asked} if asked in remarked else {"verdict": verdict}
        context |= {"report": report, "verdicts": present, "page": page}
    return render(request, "collection/import_report.html", context)


def _download(report: Report) -> HttpResponseBase:
    headings = [_("Sheet"), _("Row"), _("Outcome"), _("URL"), _("Name"), _("Details"), _("Left out"), _("Sign-in")]
    return csv_response("import-report", [headings, *report.outcomes])
