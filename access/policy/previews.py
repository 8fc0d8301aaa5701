"""Letting staff see what the public cannot, or cannot yet. The replay host knows nothing of their session."""

from typing import NamedTuple
from urllib.parse import urlencode

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse

from access.models import Level

TICKET_SECONDS = 60
COOKIE_SECONDS = 30 * 60  # archived scripts can read all that the cookie opens, so it opens one site, briefly
REHEARSAL = "preview-as-public"  # its key in the session


class Grant(NamedTuple):
    """What the cookie on the replay host opens: a site as staff see it, or as others will after the launch."""

    user: int
    site: int
    level: int = Level.STAFF
    with_drafts: bool = False
    repair: str = ""  # in a ticket, the repair's own ticket; in the cookie, what that was exchanged for


class Rehearsal(NamedTuple):
    """A preview of the application's public pages, as they will be once a collection is launched."""

    user: int
    collection: int
    level: int
    with_drafts: bool


def ticket_url(grant: Grant, destination: str) -> str:
    ticket = signing.dumps([grant, destination], salt="preview-ticket", compress=True)
    return f"{settings.REPLAY_URL}/preview?{urlencode({'ticket': ticket})}"


def redeem(ticket: str) -> tuple[Grant, str] | None:
    """Return the grant and the path to go on to, or None if the ticket is false or has expired."""
    try:
        grant, destination = signing.loads(ticket, salt="preview-ticket", max_age=TICKET_SECONDS)
    except signing.BadSignature:
        return None
    return Grant(*grant), destination


def set_grant(response: HttpResponse, grant: Grant) -> None:
    value = signing.dumps(grant, salt="preview-cookie")
    response.set_cookie(_cookie(), value, max_age=COOKIE_SECONDS, secure=_is_secure(), httponly=True, samesite="Lax")


def drop_grant(response: HttpResponse) -> None:
    response.delete_cookie(_cookie(), samesite="Lax")


def grant_of(request: HttpRequest) -> Grant | None:
    try:
        return Grant(*signing.loads(request.COOKIES.get(_cookie(), ""), salt="preview-cookie", max_age=COOKIE_SECONDS))
    except signing.BadSignature:
        return None


def rehearsal_of(request: HttpRequest) -> Rehearsal | None:
    stored = getattr(request, "session", {}).get(REHEARSAL)
    return Rehearsal(*stored) if stored else None


def _is_secure() -> bool:
    return settings.REPLAY_URL.startswith("https://")


def _cookie() -> str:
    return "__Host-preview" if _is_secure() else "preview"
