"""The changes and versions that a viewer may see. Whatever shows any starts from these querysets."""

from datetime import date
from functools import lru_cache

from django.db.models import Q, QuerySet

from access.policy.decision import Viewer, opens
from access.policy.rules import today
from catalog.models import Unrendered
from research.changes.timelines import AUDIENCES
from research.models import Change, Version


def visible_changes(viewer: Viewer) -> QuerySet[Change]:
    """Return the changes between neighbours among the versions that the viewer may replay."""
    return _changes(viewer, today()).all()


def visible_versions(viewer: Viewer) -> QuerySet[Version]:
    return _versions(viewer, today()).all()


@lru_cache(256)
def _changes(viewer: Viewer, day: date) -> QuerySet[Change]:
    audience = Q(**{AUDIENCES[viewer.level]: True})
    if viewer.staff_of or viewer.preview_site:
        as_staff = Q(collection__in=viewer.staff_of) | Q(site=viewer.preview_site or 0)
        audience = (as_staff & Q(for_staff=True)) | (~as_staff & audience)
    ends = opens(viewer, "capture__", "key", "at") & opens(viewer, "old_capture__", "key", "old_at")
    return Change.objects.filter(audience, ends, _quotes_nothing_closed("capture", "old_capture"))


@lru_cache(256)
def _versions(viewer: Viewer, day: date) -> QuerySet[Version]:
    return Version.objects.filter(opens(viewer, "capture__", "key", "at"), _quotes_nothing_closed("capture"))


def _quotes_nothing_closed(*captures: str) -> Q:
    """Return a test that hides what a browser showed, from when a part of it is closed until it is read again."""
    quoting = Unrendered.objects.values("pk")
    return Q(is_rendered=False) | Q(*(~Q(**{f"{name}__in": quoting}) for name in captures))
