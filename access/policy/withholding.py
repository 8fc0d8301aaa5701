"""Keeping a capture from everyone but staff."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from access.models import Sorting
from access.policy.decision import visible_resources
from access.policy.viewers import READING_ROOM
from access.signals import access_changed
from acquisition.captures.deletion import MAX_REASON_LENGTH
from acquisition.models import Capture, WarcImport
from collection.audit.log import Kind, record_on_sites
from collection.models import Collection
from collection.permissions import may_curate
from collection.timeline import Actor, note
from core.text import printable
from core.web.pieces import moment


@transaction.atomic
def set_withheld(capture: Capture, withheld: bool, reason: str, actor: Actor) -> bool:
    """Withhold or release a capture. Return False if that changes nothing."""
    reason = printable(reason).strip()
    if (withheld and not reason) or len(reason) > MAX_REASON_LENGTH:
        raise ValidationError({"reason": _("Give the reason, in at most %d characters.") % MAX_REASON_LENGTH})
    capture.withheld = withheld
    capture.opening_imports.clear()  # someone has decided, so it no longer waits
    Sorting.objects.filter(capture=capture).update(releases=False)
    if not Capture.objects.filter(pk=capture.pk).exclude(withheld=withheld).update(withheld=withheld):
        return False
    text = _("The capture of %s is withheld") if withheld else _("The capture of %s is no longer withheld")
    text %= moment(capture.at)
    kind = "withheld" if withheld else "released"
    record_on_sites([capture.site_id], Kind.ACCESS, kind, text, actor)
    note([capture.site_id], actor, kind, text + (reason and f": {reason}"))
    access_changed.send(Capture, site_ids=[capture.site_id], actor=actor)
    return True


def hold_or_note_open_captures(source: WarcImport) -> None:
    """Note which captures of a finished import readers can see, and withhold those if it is to hold them."""
    visible = visible_resources(READING_ROOM).filter(capture=OuterRef("pk"))
    captures = list(source.captures.filter(Exists(visible)))
    held = []
    if source.holds_captures:
        captures += source.captures.filter(sorting__releases=True, site__published_at__isnull=False)  # soon visible
        held += captures
    # A listed site's captures go to its home, which must not show them unasked.
    for capture in source.captures.exclude(site__collection=source.collection_id).select_related("site__collection"):
        home = capture.site.collection
        is_stricter_here = source.collection.policy not in (home.policy, Collection.Policy.OPEN)
        is_strangers = source.uploaded_by and not may_curate(source.uploaded_by, home.pk)
        if capture in captures or is_stricter_here or is_strangers:
            held.append(capture)
    for capture in held:
        set_withheld(capture, True, _("It was imported, and waits to be released."), source.uploaded_by)
    source.open_captures.set({*captures, *held})
