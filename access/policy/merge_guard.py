"""A merge opens nothing that was closed for any of its sites."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from access.models import Level
from access.policy import decision
from access.policy.viewers import Viewer
from acquisition.models import Capture
from collection.models import Site

_READERS = (Viewer(level=Level.PUBLIC), Viewer(level=Level.READING_ROOM))


@contextmanager
def opening_nothing(site_ids: list[int]) -> Iterator[None]:
    """Raise ValidationError if the block opens a record or a capture of these sites, now or once it is published."""
    sites = Site.objects.filter(pk__in=site_ids)
    names = {site.pk: site.url for site in sites}
    site_of = dict(Capture.objects.filter(site__in=site_ids).values_list("pk", "site"))
    before = _open_parts(site_ids, site_of)
    yield
    opened = sorted({names[site_id] for site_id, *_part in _open_parts(site_ids, site_of) - before})
    if opened:
        message = _(
            "This would open what is now closed of %(sites)s. If it may be open, first publish or launch it, or "
            "record its owner's answer. If not, withhold its captures. Then merge."
        )
        raise ValidationError(message % {"sites": ", ".join(opened)})


def _open_parts(site_ids: list[int], site_of: dict[int, int]) -> set[tuple[int, str, int, int]]:
    """Return each thing that is open: the site that had it, its kind, its id, and the level at which it is open."""
    listed = Site.objects.filter(decision.listed(), pk__in=site_ids).values_list("pk", flat=True)
    parts = {(pk, "record", pk, int(Level.PUBLIC)) for pk in listed}
    for viewer in _READERS:
        for kind, captures in (("now", decision.visible_captures), ("later", decision.quotable_captures)):
            ids = captures(viewer).filter(site__in=site_ids).values_list("pk", flat=True)
            parts |= {(site_of[pk], kind, pk, int(viewer.level)) for pk in ids if pk in site_of}
    return parts
