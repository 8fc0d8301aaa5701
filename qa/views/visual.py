"""The review screen's panel, and its pictures."""

from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from access.policy.decision import visible_captures
from access.policy.viewers import staff_viewer
from access.thumbnails.images import page_of
from acquisition.content import rendering_of
from acquisition.models import Capture
from collection.permissions import Ability, Visitor, abilities, site_for
from core.web.form_errors import errors_as_message
from crawler.browser.chromium import absence
from qa.models import ReplayedPage, VisualCheck
from qa.visual.runner import ask_for_check


def without_pictures() -> QuerySet[ReplayedPage]:
    has_picture = ExpressionWrapper(Q(picture__isnull=False), BooleanField())
    return ReplayedPage.objects.defer("picture", "difference").annotate(has_picture=has_picture)


def panel_context(user: Visitor, capture: Capture) -> dict[str, Any]:
    pages = list(without_pictures().filter(visual_check=capture.pk))
    return {
        "capture": capture,
        "visual": VisualCheck.objects.filter(pk=capture.pk).first(),
        "replayed": pages,
        "opened": next((page for page in pages if page.is_poor), pages[0] if pages else None),
        "no_browser": absence(),
        "may_ask": Ability.REVIEW in abilities(user, capture.site.collection),
    }


def panel(request: HttpRequest, pk: int) -> HttpResponse:
    """Render the panel alone, so that it can refresh itself while it waits."""
    return render(request, "qa/visual_panel.html", panel_context(request.user, _capture(request, Ability.VIEW, pk)))


@require_POST
def ask(request: HttpRequest, pk: int) -> HttpResponse:
    with errors_as_message(request):
        ask_for_check(_capture(request, Ability.REVIEW, pk))
    return redirect(reverse("qa:review", args=[pk]) + "#visual")


@never_cache
def picture(request: HttpRequest, pk: int, page_id: int, kind: str) -> HttpResponse:
    return picture_of(_capture(request, Ability.VIEW, pk), page_id, kind)


def picture_of(capture: Capture, page_id: int, kind: str) -> HttpResponse:
    """Return a page's picture of this kind: captured, replayed or difference."""
    page = get_object_or_404(ReplayedPage, visual_check=capture.pk, pk=page_id)
    content: bytes | memoryview | None
    if kind == "captured":
        resource = page_of(capture, page.url)
        rendering = rendering_of(resource) if resource else None
        content = rendering.picture if rendering else None
    else:
        content = {"replayed": page.picture, "difference": page.difference}.get(kind)
    if not content:
        raise Http404
    return HttpResponse(bytes(content), "image/jpeg" if kind == "captured" else "image/webp")


def _capture(request: HttpRequest, ability: Ability, pk: int) -> Capture:
    site = site_for(request.user, ability, captures=pk)
    return get_object_or_404(visible_captures(staff_viewer(request.user)), site=site, pk=pk)
