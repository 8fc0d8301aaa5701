"""Who is looking. On the replay host, all that is known of them is their address and a preview cookie."""

from dataclasses import dataclass, replace
from ipaddress import IPv4Address, IPv6Address, ip_address

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest

from access.models import Level
from access.policy import previews
from collection.permissions import Ability, Visitor, collections_for


@dataclass(frozen=True)
class Viewer:
    level: int = Level.PUBLIC  # or READING_ROOM

    # What they may see as staff, besides.
    preview_site: int | None = None
    staff_of: frozenset[int] = frozenset()  # collections
    only_capture: int | None = None  # and then nothing else

    # The captures of an unlisted link. They need no published record and no launch, and nothing else is visible.
    shared: frozenset[int] | None = None
    public_only: bool = False  # they do need both, since whoever shared them has no say at their site's home

    # Staff who preview as the public see a collection, or one site, as if it were launched.
    launched_collection: int | None = None
    launched_site: int | None = None
    with_drafts: bool = False


PUBLIC = Viewer()
READING_ROOM = Viewer(Level.READING_ROOM)
OWN_VIEWER = "gleanery.viewer"  # in a request that we make of ourselves; no header can have this name


def viewer_of(request: HttpRequest) -> Viewer:
    """Return the viewer, on either host. Being signed in opens nothing: staff see public pages as everyone does."""
    if own := request.META.get(OWN_VIEWER):
        return own
    viewer = Viewer(level_of(request))
    if rehearsal := previews.rehearsal_of(request):
        if _is_staff(rehearsal.user, pk=rehearsal.collection):
            return Viewer(rehearsal.level, launched_collection=rehearsal.collection, with_drafts=rehearsal.with_drafts)
    elif (grant := previews.grant_of(request)) and _is_staff(grant.user, sites=grant.site):
        if grant.level == Level.STAFF:
            return replace(viewer, preview_site=grant.site)
        return Viewer(grant.level, launched_site=grant.site, with_drafts=grant.with_drafts)
    return viewer


def level_of(request: HttpRequest) -> Level:
    return Level.READING_ROOM if in_reading_room(request) else Level.PUBLIC


def staff_viewer(user: Visitor) -> Viewer:
    """Return a viewer for staff pages and the API, who sees all of the user's collections and what is public."""
    return Viewer(staff_of=frozenset(collections_for(user, Ability.VIEW).values_list("pk", flat=True)))


def _is_staff(user_id: int, **collection: int) -> bool:
    """Return whether the user still has a role there. Every request asks, so that a preview ends with the role."""
    user = User.objects.filter(pk=user_id, is_active=True).first()
    return user is not None and collections_for(user, Ability.VIEW).filter(**collection).exists()


def in_reading_room(request: HttpRequest) -> bool:
    address = client_address(request) if settings.READING_ROOM else None
    return address is not None and any(address in network for network in settings.READING_ROOM)


def client_address(request: HttpRequest) -> IPv4Address | IPv6Address | None:
    """Return the nearest address that is not a trusted proxy's, or None where it cannot be known.

    That includes a request forwarded by a proxy that is not trusted: if such a proxy stood in the reading room's
    network, its own address would let the whole world in.
    """
    forwarded = [hop for hop in request.META.get("HTTP_X_FORWARDED_FOR", "").split(",") if hop.strip()]
    for index, hop in enumerate([request.META.get("REMOTE_ADDR", ""), *reversed(forwarded)]):
        try:
            address = ip_address(hop.strip())
        except ValueError:
            return None
        address = getattr(address, "ipv4_mapped", None) or address
        if not any(address in network for network in settings.TRUSTED_PROXIES):
            return None if forwarded and index == 0 else address
    return None


def sign_in_address(request: HttpRequest) -> str | None:
    """Return the address by which wrong passwords are counted: the visitor's, not a trusted proxy's."""
    address = client_address(request)
    return str(address) if address else None
