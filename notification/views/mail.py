"""The administrators' page for trying the mail server and the mailbox."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from collection.permissions import require_administrator
from core.mail import mail_connection
from core.mail_backend import SmtpBackend
from core.mail_oauth import uses_oauth
from core.server_connections import Server, ServerError, proxy_to
from notification import mail_checks
from notification.forms.staff import TestMessageForm
from notification.incoming.imap_connection import own_account
from notification.models import MailLink, Notice


def mail_page(request: HttpRequest) -> HttpResponse:
    require_administrator(request.user)
    action = request.POST.get("action")
    own_address = getattr(request.user, "email", "")
    form = TestMessageForm(request.POST if action == "send" else None, initial={"address": own_address})
    if form.is_valid():
        address = form.cleaned_data["address"]
        try:
            mail_checks.send_test_message(address)
        except ServerError as error:
            form.add_error(None, str(error))
        else:
            text = _("The mail server took the message for %s. Check that it arrives, and not as spam.")
            messages.success(request, text % address)
            return redirect(request.path)
    elif action == "read":
        try:
            messages.success(request, _read())
        except ServerError as error:
            messages.error(request, str(error))
        return redirect(request.path)
    links = MailLink.objects.in_bulk()
    context = {
        "form": form,
        "sender": settings.DEFAULT_FROM_EMAIL,
        "has_contact": bool(settings.CONTACT),
        "waiting": Notice.objects.filter(state=Notice.State.QUEUED).count(),
        "sending": _sending(),
        "reading": _reading(),
        "sending_link": links.get(MailLink.SMTP),
        "reading_link": links.get(MailLink.IMAP),
    }
    return render(request, "notification/mail.html", context)


def _read() -> str:
    state = mail_checks.check_mailbox()
    return f"{state} {_('The newest is “%s”.') % state.newest_subject}" if state.newest_subject else str(state)


def _sending() -> dict[str, Any]:
    backend = mail_connection()
    if not isinstance(backend, SmtpBackend):
        return {}
    return _facts(backend.server, backend.username, backend.password, bool(backend.use_tls or backend.use_ssl))


def _reading() -> dict[str, Any]:
    if not settings.IMAP_URL:
        return {}
    try:
        account = own_account()
    except ServerError as error:
        return {"fault": str(error)}
    return _facts(account.server, account.user, account.password, account.is_encrypted) | {"folder": account.folder}


def _facts(server: Server, user: str | None, password: str | None, is_encrypted: bool) -> dict[str, Any]:
    """Return what the page shows of a server, which is no secret."""
    if uses_oauth(user, password):
        login = _("As %s, by OAuth") % user
    else:
        login = _("As %s, with a password") % user if user and password else _("None")
    return {"server": server, "login": login, "is_encrypted": is_encrypted, "proxy": str(proxy_to(server) or "")}
