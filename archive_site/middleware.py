"""What sets the two hosts apart, and what every application page gets."""

from collections.abc import Callable
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import BadRequest
from django.http import HttpRequest
from django.http.request import split_domain_port
from django.http.response import HttpResponseBase
from django.urls import resolve, set_urlconf

from archive_site.public_limits import bounded

Handler = Callable[[HttpRequest], HttpResponseBase]

REPLAY_URLCONF = "access.replay.urls"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "object-src 'none'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'"
)


def replay_host(application: Handler) -> Handler:
    """Answer the replay host here, ahead of sessions and static files: it serves replay and nothing else."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if split_domain_port(request.get_host())[0] != urlsplit(settings.REPLAY_URL).hostname:
            return application(request)
        request.urlconf = REPLAY_URLCONF
        set_urlconf(REPLAY_URLCONF)
        match = request.resolver_match = resolve(request.path_info, REPLAY_URLCONF)
        return bounded(request, match.func, match.args, match.kwargs)

    return middleware


def content_security_policy(application: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = application(request)
        # Browsers hold a form's redirects to form-action too, and signing in can lead on to a staff replay.
        response.headers.setdefault("Content-Security-Policy", f"{POLICY} {settings.REPLAY_URL}")
        return response

    return middleware


def refuse_nul(application: Handler) -> Handler:
    """Reject addresses that contain NUL. PostgreSQL's text cannot hold it, and no address of ours needs it."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            raise BadRequest("The address contains a NUL character.")
        return application(request)

    return middleware
