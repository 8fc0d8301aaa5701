"""Telling the audit log who makes each request, and logging every download."""

import logging
from collections.abc import Callable
from datetime import timedelta
from email.message import Message

from django.db import OperationalError
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils import timezone
from django.utils.translation import gettext as _

from access.policy.viewers import client_address
from collection.audit.floods import record_within_limits
from collection.audit.log import Deed, Kind, record_all
from collection.audit.origins import By, in_request, who
from collection.models import AuditEntry

Handler = Callable[[HttpRequest], HttpResponseBase]

ONE_DOWNLOAD = timedelta(minutes=10)  # parts of a file that someone fetches in this time share an entry

log = logging.getLogger(__name__)


def audit(application: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        # Behind a proxy that is not trusted, its own address is all that can be believed.
        with in_request(request, str(client_address(request) or request.META.get("REMOTE_ADDR", ""))):
            response = application(request)
            if request.method != "HEAD" and response.get("Content-Disposition", "").startswith("attachment"):
                try:
                    _log_download(request, response)
                except OperationalError as error:  # a full disk must not keep people from taking their files away
                    log.error("%s's download of %r is not in the audit log (%s).", request.user, request.path, error)
        return response

    return middleware


def _log_download(request: HttpRequest, response: HttpResponseBase) -> None:
    """Leave out the query, since the words of a search may be erased later."""
    header = Message()
    header["Content-Disposition"] = response["Content-Disposition"]
    arguments = request.resolver_match.kwargs if request.resolver_match else {}
    slug = getattr(response, "collection_slug", arguments.get("slug", ""))
    deed = Deed(Kind.EXPORT, "downloaded", _("Downloaded %s") % header.get_filename(), slug)
    origin = who()
    if response.status_code == 206:
        recent = AuditEntry.objects.filter(kind=Kind.EXPORT, at__gt=timezone.now() - ONE_DOWNLOAD)
        if recent.filter(subjects=request.path, **origin).exists():
            return
    if origin["by"] == By.VISITOR:
        record_within_limits(deed, request.path)
    else:
        record_all([(deed, request.path)])
