"""The limit on what a request may cost if anyone can make it.

Each public view limits how many rows it returns. This also limits how many it may look through to find them.
"""

import logging
from collections.abc import Callable
from typing import Any

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.templatetags.static import static
from django.utils.deprecation import MiddlewareMixin
from rest_framework.permissions import AllowAny, IsAuthenticatedOrReadOnly

from access.cdx import query
from access.replay.responses import page
from archive_site.api import errors
from catalog.views.harvesting import oai
from core.db.time_limits import TooSlowError, time_limit
from core.languages.choice import translated
from core.web.streaming import client_has_left

SECONDS = 5

View = Callable[..., HttpResponseBase]

log = logging.getLogger(__name__)


class PublicLimitMiddleware(MiddlewareMixin):
    """Limit the application's public views. What a visitor sends in, such as a takedown request, is never cut off."""

    def process_view(self, request: HttpRequest, view: View, args: Any, kwargs: Any) -> HttpResponseBase | None:
        only_reads = request.method in ("GET", "HEAD") or view is oai
        return bounded(request, view, args, kwargs) if only_reads and is_public(view) else None


def is_public(view: Any) -> bool:
    if not hasattr(view, "cls"):
        return not getattr(view, "login_required", True)
    # An API view checks its caller itself.
    permissions = view.initkwargs.get("permission_classes", view.cls.permission_classes)
    return all(each in (AllowAny, IsAuthenticatedOrReadOnly) for each in permissions)


def bounded(request: HttpRequest, view: View, args: Any, kwargs: Any) -> HttpResponseBase:
    """Call a view, and answer 503 if it runs out of time. Its work also ends if the client leaves."""
    try:
        with time_limit(SECONDS, lambda: client_has_left(request)):
            return view(request, *args, **kwargs)
    except TooSlowError:
        if not client_has_left(request):
            log.warning("A request for %r was refused after %s seconds of work.", request.path[:200], SECONDS)
    if view is query.cdx:
        return query.refusal(f"This query takes too long. {query.NARROW_IT}", 503)
    if request.path.startswith(errors.ROOT):
        return errors.too_slow()
    return _too_slow(request)


@translated
def _too_slow(request: HttpRequest) -> HttpResponseBase:
    is_replay = hasattr(request, "urlconf")
    return page("503.html", {"stylesheet": "/web/static/gleanery.css" if is_replay else static("gleanery.css")}, 503)
