"""Letting staff replay a site that the public cannot. The replay host knows nothing of their session."""

from django.core import signing
from django.http import HttpRequest, HttpResponse

from access.decision import PUBLIC, Viewer

COOKIE = "preview"
TICKET_SECONDS = 60
COOKIE_SECONDS = 30 * 60  # archived scripts can read all that the cookie opens, so it opens one site, briefly


def ticket_for(site_id: int, destination: str) -> str:
    return signing.dumps([site_id, destination], salt="preview-ticket", compress=True)


def redeem(ticket: str) -> tuple[int, str] | None:
    """The site, and the path to go on to; None if the ticket is false or stale."""
    try:
        site_id, destination = signing.loads(ticket, salt="preview-ticket", max_age=TICKET_SECONDS)
    except signing.BadSignature:
        return None
    return site_id, destination


def open_site(response: HttpResponse, site_id: int, *, secure: bool) -> None:
    response.set_signed_cookie(
        COOKIE, str(site_id), max_age=COOKIE_SECONDS, path="/web/", secure=secure, httponly=True, samesite="Lax"
    )


def viewer_of(request: HttpRequest) -> Viewer:
    site_id = request.get_signed_cookie(COOKIE, default=None, max_age=COOKIE_SECONDS)
    return Viewer(int(site_id)) if site_id else PUBLIC
