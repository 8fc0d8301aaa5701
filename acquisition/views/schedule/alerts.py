from django.conf import settings
from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from acquisition.filters import AlertFilters
from acquisition.forms.schedule import RecipientsForm
from acquisition.models import Alert
from acquisition.schedule import alerts
from collection.permissions import Ability, collection_for, require, signed_in
from core.web.listing import Badge, Column, Listing


def _mail_status(alert: Alert) -> str:
    if alert.mail_at:
        return str(_("Not delivered yet") if alert.mailer else _("About to be sent"))
    if not alert.told:
        return str(_("Not sent to anyone"))
    text = ngettext("Sent to %d person", "Sent to %d people", len(alert.told)) % len(alert.told)
    return text if settings.MAIL_IS_SENT else str(_("Saved to a file, not sent"))


COLUMNS = [
    Column("text", _("Alert"), str, "kind", lambda a: reverse("site", args=[a.site_id]) if a.site_id else ""),
    Column("raised", _("Since"), lambda alert: alert.raised_at, "raised_at", style="date"),
    Column("cleared", _("Until"), lambda alert: alert.cleared_at, "cleared_at", style="date"),
    Column("state", _("State"), lambda a: Badge(str(_("Ended"))) if a.cleared_at else Badge(str(_("Open")), "bad")),
    Column("mail", _("Mail"), _mail_status),
]


def alert_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    among = Alert.objects.filter(Q(collection=collection) | Q(collection=None))
    listing = Listing(request, AlertFilters(request.GET, among), COLUMNS, "-raised")
    if request.method == "POST":
        require(request.user, Ability.SCHEDULE, collection)
        if count := alerts.dismiss(listing.selected(), signed_in(request)):
            messages.success(request, ngettext("%d alert was dismissed.", "%d alerts were dismissed.", count) % count)
        else:
            messages.error(
                request, _("Only alerts about sites can be dismissed. Others end when their cause is fixed.")
            )
        return redirect(request.get_full_path())
    context = {"collection": collection, "people": alerts.recipients(collection), "is_sent": settings.MAIL_IS_SENT}
    with timezone.override(collection.time_zone):
        return listing.respond("acquisition/schedule/alerts.html", context, f"{slug}-alerts")


def recipients(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.SCHEDULE, slug)
    form = RecipientsForm(collection, request.POST if request.method == "POST" else None)
    if form.is_valid():
        alerts.name_recipients(collection, form.cleaned_data["recipients"])
        messages.success(request, _("Saved."))
        return redirect("acquisition:alerts", slug)
    return render(request, "acquisition/schedule/recipients.html", {"collection": collection, "form": form})
