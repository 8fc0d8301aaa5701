"""The administrators' pages."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.cache import never_cache

from acquisition.worker.presence import WORK, idle_queues
from collection.permissions import require_administrator
from core.web.confirmation import Question, ask_first
from core.web.form_errors import errors_as_message, errors_on, succeeds
from core.web.listing import Column, Listing
from webhooks import actions
from webhooks.forms import FIELDS, DeliveryFilters, WebhookForm
from webhooks.messages import links_of
from webhooks.models import Delivery, Webhook


def _next_try(delivery: Delivery) -> object:
    if delivery.state != Delivery.State.WAITING or delivery.webhook.is_paused:
        return None
    return max(delivery.due_at, delivery.webhook.rests_until or delivery.due_at)


COLUMNS = [
    Column("event", _("Event"), Delivery.get_event_display, "event", lambda row: links_of(row).get("page_url", "")),
    Column("happened", _("Happened"), lambda row: row.happened_at, "id", style="date"),
    Column("state", _("State"), lambda row: row.badge, "state"),
    Column("tries", _("Tries"), lambda row: row.tries, "tries", style="number"),
    Column("result", _("Result"), lambda row: row.problem or row.status),
    Column("next", _("Next try"), _next_try, style="date"),
    Column("id", _("Message id"), str),
]


@never_cache
def webhook_list(request: HttpRequest) -> HttpResponse:
    require_administrator(request.user)
    form = WebhookForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_on(form):
            return _show_secret(request, *actions.add_webhook(**_given(form)))
    return render(
        request, "webhooks/list.html", {"form": form, "webhooks": Webhook.objects.select_related("collection")}
    )


@never_cache
def webhook_page(request: HttpRequest, pk: int) -> HttpResponseBase:
    webhook = _managed(request, pk)
    listing = Listing(request, DeliveryFilters(request.GET, webhook.deliveries.all()), COLUMNS, "-happened")
    if request.method == "POST":
        return _act(request, webhook, listing)
    waiting = webhook.deliveries.filter(state=Delivery.State.WAITING)
    is_due = not webhook.is_paused and waiting.filter(due_at__lte=timezone.now()).exists()
    context = {
        "webhook": webhook,
        "kept_days": actions.KEPT.days,
        "no_workers": is_due and WORK in idle_queues(),
        "is_sending": is_due and not (webhook.rests_until and webhook.rests_until > timezone.now()),
    }
    return listing.respond("webhooks/webhook.html", context, "deliveries")


def change_webhook(request: HttpRequest, pk: int) -> HttpResponse:
    webhook = _managed(request, pk)
    initial = {name: getattr(webhook, name) for name in FIELDS}
    form = WebhookForm(request.POST if request.method == "POST" else None, initial=initial)
    if succeeds(form, lambda: actions.change_webhook(webhook, **_given(form))):
        messages.success(request, _("Saved."))
        return redirect(webhook)
    return render(request, "webhooks/change.html", {"form": form, "webhook": webhook})


def _managed(request: HttpRequest, pk: int) -> Webhook:
    require_administrator(request.user)
    return get_object_or_404(Webhook, pk=pk)


def _given(form: WebhookForm) -> dict[str, Any]:
    return {name: form.cleaned_data[name] for name in FIELDS}


def _show_secret(request: HttpRequest, webhook: Webhook, secret: str) -> HttpResponse:
    return render(request, "webhooks/secret.html", {"webhook": webhook, "secret": secret})


def _act(request: HttpRequest, webhook: Webhook, listing: Listing) -> HttpResponse:
    action = request.POST.get("action")
    if action == "secret":
        return _renew_secret(request, webhook)
    if action == "delete":
        return _delete(request, webhook)
    with errors_as_message(request):
        if action == "test":
            actions.send_test(webhook)
            return redirect(webhook)  # without the filters, which could hide it
        if action in ("pause", "resume"):
            actions.change_webhook(webhook, is_paused=action == "pause")
        elif action != "again":
            raise BadRequest("There is no such action.")
        elif count := actions.send_again(webhook, listing.selected()):
            text = ngettext("%d message will be sent again.", "%d messages will be sent again.", count)
            messages.success(request, text % count)
        else:
            messages.error(request, _("Tick at least one delivery."))
    return redirect(request.get_full_path())


def _renew_secret(request: HttpRequest, webhook: Webhook) -> HttpResponse:
    question = Question(
        _("Make a new secret for “%s”?") % webhook,
        str(_("The receiver will refuse messages until you give it the new secret. They are tried again meanwhile.")),
        str(_("Make a new secret")),
        webhook.get_absolute_url(),
    )
    return ask_first(request, question) or _show_secret(request, webhook, actions.renew_secret(webhook))


def _delete(request: HttpRequest, webhook: Webhook) -> HttpResponse:
    question = Question(
        _("Delete the webhook “%s”?") % webhook,
        str(_("Its deliveries are deleted too, and those that are waiting are never sent. This cannot be undone.")),
        str(_("Delete it")),
        webhook.get_absolute_url(),
    )
    if asking := ask_first(request, question):
        return asking
    actions.delete_webhook(webhook)
    messages.success(request, _("The webhook “%s” is deleted.") % webhook)
    return redirect("webhooks:list")
