"""One shape for every failure under /api/v1/: {"code": …, "detail": "a sentence", "fields": {name: [sentences]}}."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core import exceptions as django_errors
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.urls import resolve
from django.utils.translation import gettext as _
from django.views import csrf, defaults
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions
from rest_framework.renderers import JSONRenderer
from rest_framework.response import Response
from rest_framework.views import exception_handler

from acquisition.worker import disk_space
from archive_site.api.throttling import PerCaller
from core.api.errors import as_refusal, shaped
from core.languages.choice import translated

ROOT = "/api/v1/"

page_not_found = translated(defaults.page_not_found)
csrf_failure = translated(csrf.csrf_failure)


def error_response(error: Exception, context: dict[str, Any]) -> Response | None:
    """Return the API's error response. None leaves the error to Django, which logs it and calls `server_error`."""
    request = context["request"]
    refusal = as_refusal(error)
    if not refusal:
        return None
    throttle = PerCaller()
    if refusal.status_code == 401 and not throttle.allow_request(request, context["view"]):
        refusal = exceptions.Throttled(throttle.wait())  # the framework throttles only those whom it has let in
    response = exception_handler(refusal, context)
    assert response
    response.data = shaped(refusal)
    request.accepted_renderer, request.accepted_media_type = JSONRenderer(), JSONRenderer.media_type
    return response


@login_not_required
@csrf_exempt
def no_such_route(request: HttpRequest) -> JsonResponse:
    """Answer 404. A missing slash is not redirected, as many clients would then turn a POST into a GET."""
    if not request.path.endswith("/") and resolve(f"{request.path_info}/").func is not no_such_route:
        return _failure(404, "no-such-route", _("The address must end with a slash: %s/") % request.path)
    return _failure(404, "no-such-route", _("There is no such route. The reference at /api/ lists them."))


@translated
def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Answer a request that the middleware refuses, on any page."""
    if not request.path.startswith(ROOT):
        return defaults.bad_request(request, exception)
    is_ours = isinstance(exception, django_errors.BadRequest)
    return _failure(400, "malformed", str(exception) if is_ours else _("The request is malformed."))


@translated
def server_error(request: HttpRequest) -> HttpResponse:
    if disk_space.is_full():
        return _disk_full(request)
    if not request.path.startswith(ROOT):
        return defaults.server_error(request)
    return _failure(500, "server-error", _("Something went wrong on our side. It has been logged."))


def too_slow() -> JsonResponse:
    return _failure(503, "too-slow", _("This takes too long to answer. Narrow the request, or try again later."))


def _disk_full(request: HttpRequest) -> HttpResponse:
    explanation = _(
        "The archive's disk is full. The archive can be read, but nobody can sign in or save anything until its "
        "administrator makes room."
    )
    if request.path.startswith(ROOT):
        return _failure(503, "disk-full", explanation)
    return HttpResponse(render_to_string("disk_full.html", {"explanation": explanation}), status=503)


def _failure(status: int, code: str, detail: str) -> JsonResponse:
    return JsonResponse({"code": code, "detail": detail, "fields": {}}, status=status)
