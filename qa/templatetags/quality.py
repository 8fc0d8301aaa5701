from typing import Any

from django import template

from acquisition.captures.deletion import deletable
from acquisition.models import Capture, Deletion
from collection.models import Site
from qa.models import Check, Review

register = template.Library()


@register.filter
def percent(share: float | None) -> str:
    """Format a share as a percentage, which is never 0% or 100% unless the share is exactly that."""
    if share is None:
        return ""
    number = round(100 * share)
    return f"{min(max(number, 1), 99) if 0 < share < 1 else number}%"


@register.simple_tag
def quality_of_site(site: Site) -> dict[str, Any]:
    latest = list(Check.objects.done().filter(site=site).select_related("review").order_by("-at")[:2])
    if not latest:
        return {}
    return {
        "latest": latest[0],
        "can_compare": len(latest) > 1,
        "remembered": site.remembered_requests.count(),
        "acceptances": site.qa_acceptances.select_related("accepted_by"),
        "reviews": Review.objects.filter(capture__site=site).select_related("reviewer", "capture")[:3],
    }


@register.simple_tag
def quality_of_capture(capture: Capture) -> dict[str, Any]:
    if capture.is_under_way or capture.is_test:
        return {}
    if capture.state == Capture.State.DELETED:
        return {"deletion": Deletion.objects.filter(capture=capture).first()}
    return {
        "check": Check.objects.filter(capture=capture).first(),
        "findings": capture.findings.all(),
        "is_deletable": deletable(Capture.objects.filter(pk=capture.pk)).exists(),
    }
