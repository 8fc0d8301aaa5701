"""Each page is for one collection or, without a short name, for all of them."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from acquisition.worker.presence import WORK, idle_queues
from collection.models import Collection
from collection.permissions import (
    Ability,
    Visitor,
    abilities,
    collection_for,
    collections_for,
    require_administrator,
    signed_in,
)
from core.jobs import enqueue_on_commit
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import succeeds
from core.web.listing import Badge
from dashboard.forms import MailForm, PeriodForm
from dashboard.models import ReportMail, ReportMessage
from dashboard.reports.figures import Report
from dashboard.reports.mail import messages_of, next_day, next_period, queue, set_mail
from dashboard.reports.periods import PRESETS, Period, preset
from dashboard.reports.sections import sections_of
from dashboard.reports.workbook import XLSX, workbook_of
from dashboard.tasks import mail_reports

MESSAGES_PER_PAGE = 25
_TONES = {"sent": "good", "failed": "bad"}


def reported_by(user: Visitor, slug: str | None) -> list[Collection]:
    if slug:
        return [collection_for(user, Ability.VIEW, slug)]
    collections = list(collections_for(user, Ability.VIEW))
    if not collections and not user.is_superuser:
        raise PermissionDenied
    return collections


def workbook_response(report: Report) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, report.file_name)}
    return HttpResponse(workbook_of(report), content_type=XLSX[1], headers=headers)


@require_safe
def report_page(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    collections, form = reported_by(request.user, slug), PeriodForm(request.GET)
    collection = collections[0] if slug else None
    may_mail = Ability.MANAGE in abilities(request.user, collection) if collection else request.user.is_superuser
    context = _frame(collection) | {"form": form, "presets": PRESETS, "may_mail": may_mail}
    if not form.is_valid():
        return render(request, "dashboard/reports/report.html", context, status=400)
    report = Report(collection or collections, form.period_for(collections))
    if request.GET.get("export") == "xlsx":
        return workbook_response(report)
    context |= {"form": PeriodForm(initial=vars(report.period)), "preset": form.preset}
    context |= {"report": report, "sections": sections_of(report)}
    return render(request, "dashboard/reports/report.html", context)


def mail_list(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    collection = _managed(request, slug)
    form = MailForm(request.POST if request.method == "POST" else None)
    if _saved(request, form, ReportMail(collection=collection)):
        return redirect(request.path)
    mails = ReportMail.objects.filter(collection=collection)
    page = Paginator(messages_of(collection), MESSAGES_PER_PAGE).get_page(request.GET.get("page"))
    is_waiting = any(each.state == ReportMessage.State.WAITING and not each.tried_at for each in page)
    context = _frame(collection) | {
        "form": form,
        "may_mail": True,
        "mails": [(mail, next_period(mail), next_day(mail), _offers(mail)) for mail in mails],
        "page": page,
        "sent": [
            (each, Period(each.since, each.until), Badge(each.get_state_display(), _TONES.get(each.state, "busy")))
            for each in page
        ],
        "is_waiting": is_waiting or any(each.state == ReportMessage.State.SENDING for each in page[:1]),
        "no_workers": is_waiting and WORK in idle_queues(),
    }
    return render(request, "dashboard/reports/mails.html", context)


def mail_page(request: HttpRequest, pk: int, slug: str | None = None) -> HttpResponse:
    collection = _managed(request, slug)
    mail, frame = get_object_or_404(ReportMail, pk=pk, collection=collection), _frame(collection)
    recipients = Group(_("Recipients"), mail.recipients)
    if which := request.POST.get("send"):
        offers = _offers(mail)
        if which not in offers:
            raise BadRequest("The period is “last” or “this”.")
        title = _("Send the report for %s now?") % offers[which]
        question = Question(title, _("Mail cannot be taken back."), _("Send it"), frame["mails_address"], [recipients])
        if page := ask_first(request, question, collection=collection):
            return page
        queue(mail, offers[which])
        enqueue_on_commit(mail_reports)
        text = (
            _("The report for %s is on its way.")
            if settings.MAIL_IS_SENT
            else _("The report for %s goes to the outbox folder.")
        )
        messages.success(request, text % offers[which])
    elif "stop" in request.POST:
        effect = _("Its list of recipients is deleted.")
        question = Question(_("Stop mailing this report?"), effect, _("Stop it"), frame["mails_address"], [recipients])
        if page := ask_first(request, question, collection=collection):
            return page
        mail.delete()
        messages.success(request, _("The report will no longer be mailed to %s.") % ", ".join(mail.recipients))
    else:
        initial = {"frequency": mail.frequency, "recipients": "\n".join(mail.recipients)}
        form = MailForm(request.POST if request.method == "POST" else None, initial=initial)
        if not _saved(request, form, mail):
            return render(request, "dashboard/reports/mail.html", frame | {"form": form, "may_mail": True})
    return redirect(frame["mails_address"])


def _managed(request: HttpRequest, slug: str | None) -> Collection | None:
    """Return the collection whose mail the user manages. Only an administrator may mail the whole archive's figures."""
    if slug:
        return collection_for(request.user, Ability.MANAGE, slug)
    require_administrator(request.user)
    return None


def _saved(request: HttpRequest, form: MailForm, mail: ReportMail) -> bool:
    def save() -> None:
        set_mail(mail, form.cleaned_data["frequency"], form.cleaned_data["recipients"], signed_in(request))

    if is_saved := succeeds(form, save):
        messages.success(request, _("Saved. The next report is for %s.") % next_period(mail))
    return is_saved


def _offers(mail: ReportMail) -> dict[str, Period]:
    return {which: preset(f"{which}-{mail.frequency}") for which in ("last", "this")}


def _frame(collection: Collection | None) -> dict[str, Any]:
    args = [collection.slug] if collection else []
    return {
        "collection": collection,
        "frame": "frames/collection.html" if collection else "frames/staff.html",
        "report_address": reverse("reports:report", args=args),
        "mails_address": reverse("reports:mails", args=args),
    }
