"""A capture that signed in, or that was made for an unlisted link, stays closed until a curator opens it."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from access.signals import access_changed
from acquisition.models import Capture
from collection.audit.log import Kind, record_on_sites
from collection.timeline import Actor, note
from core.web.pieces import moment


@transaction.atomic
def open_capture(capture: Capture, actor: Actor) -> None:
    """Let the site's usual rules decide who sees the capture."""
    locked = Capture.objects.select_for_update().get(pk=capture.pk)
    if locked.staff_only and locked.state != Capture.State.FINISHED:
        raise ValidationError(_("Only a finished capture can be opened."))
    capture.staff_only = False
    if Capture.objects.filter(pk=capture.pk, staff_only=True).update(staff_only=False):
        text = _("The capture of %s, which was made signed in, is no longer for staff only") % moment(capture.at)
        if locked.is_unlisted:
            text = _("The capture of %s is no longer only for its unlisted link") % moment(capture.at)
        note([capture.site_id], actor, "opened", text)
        access_changed.send(Capture, site_ids=[capture.site_id], actor=actor)


@transaction.atomic
def close_capture(capture: Capture, reason: str, actor: Actor) -> bool:
    """Make a capture one for staff only again. Return False if it is already."""
    capture.staff_only = True
    if not Capture.objects.filter(pk=capture.pk, staff_only=False).update(signed_in=True, staff_only=True):
        return False
    text = _("The capture of %s is for staff only again.") % moment(capture.at)
    record_on_sites([capture.site_id], Kind.ACCESS, "closed", text, actor)
    note([capture.site_id], actor, "closed", f"{text} {reason}".strip())
    access_changed.send(Capture, site_ids=[capture.site_id], actor=actor)
    return True


@transaction.atomic
def unlist_pages(captures: QuerySet[Capture], site_id: int, actor: Actor) -> int:
    """Leave those of a site's captures that are single pages to their unlisted links. Return how many changed."""
    count = captures.filter(is_single_page=True, staff_only=False).update(staff_only=True)
    if count:
        text = ngettext(
            "%d page from Archive now stays unlisted until a curator opens it.",
            "%d pages from Archive now stay unlisted until a curator opens them.",
            count,
        )
        record_on_sites([site_id], Kind.ACCESS, "closed", text % count, actor)
        note([site_id], actor, "closed", text % count)
        access_changed.send(Capture, site_ids=[site_id], actor=actor)
    return count
