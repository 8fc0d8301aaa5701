from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.cache import get_conditional_response

from access.models import Thumbnail
from access.policy.decision import Viewer, viewer_of
from access.policy.viewers import staff_viewer
from access.thumbnails.images import of_captures
from collection.permissions import Ability, site_for
from core.web.ids import MAX_ID


@login_not_required
def thumbnail(request: HttpRequest, pk: int) -> HttpResponse:
    return image_for(request, viewer_of(request), pk)


def staff_thumbnail(request: HttpRequest, pk: int) -> HttpResponse:
    site_for(request.user, Ability.VIEW, captures=pk)
    return image_for(request, staff_viewer(request.user), pk)


def image_for(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    """Serve a thumbnail. A browser may keep it but must ask again each time, since it can be closed at any moment."""
    found = Thumbnail.objects.filter(pk__in=of_captures(viewer, [pk] if pk <= MAX_ID else [])).first()
    if not (found and found.image and found.done_at):
        raise Http404
    tag = f'"{found.done_at.timestamp()}"'
    response = get_conditional_response(request, tag) or HttpResponse(bytes(found.image), "image/webp")
    response["ETag"] = tag
    response["Cache-Control"] = "private, no-cache"
    return response
