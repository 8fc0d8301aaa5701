"""Deleting captures. One vanishes at once, can be brought back for 30 days, and then loses its files.

A file stays for as long as another capture's revisit record refers to something in it.
"""

import shutil
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models import Capture, Deletion, Resource, WarcFile
from acquisition.models.repairs import UNDO_DAYS
from acquisition.signals import captures_deleted_or_restored
from acquisition.warc_files import remove_files
from collection.audit.log import Deed, Kind, record_all, site_name
from collection.models import Site
from collection.timeline import Actor, note
from core.batches import batches
from core.text import printable
from core.web.pieces import moment

MAX_REASON_LENGTH = 500
NEAR = timedelta(days=1)  # another capture this close stands in for a deleted one

_State = Capture.State


class Gap(NamedTuple):
    """A stretch of a site's life that would have no capture. None is an open end."""

    capture: Capture  # the first that is lost in it
    since: datetime | None
    until: datetime | None


def deletable(captures: QuerySet[Capture]) -> QuerySet[Capture]:
    """Return the ended captures. Test captures are left out, since they are discarded instead."""
    return captures.filter(state__in=(_State.FINISHED, _State.FAILED, _State.STOPPED), is_test=False)


@transaction.atomic
def delete_captures(captures: QuerySet[Capture], reason: str, actor: Actor) -> int:
    """Delete and count the captures that are `deletable`, and skip the others."""
    reason = printable(reason).strip()
    if not 0 < len(reason) <= MAX_REASON_LENGTH:
        raise ValidationError({"reason": _("Give the reason, in at most %d characters.") % MAX_REASON_LENGTH})
    chosen = list(deletable(Capture.objects.filter(pk__in=captures.order_by().values("pk"))).select_for_update())
    for batch in batches(chosen):
        Deletion.objects.bulk_create(
            Deletion(capture=capture, former_state=capture.state, reason=reason, deleted_by=actor) for capture in batch
        )
        Capture.objects.filter(pk__in=[capture.pk for capture in batch]).update(state=_State.DELETED)
        _audit_deletion(batch, actor)
        for capture in batch:
            capture.state = _State.DELETED
            text = _("The capture of %(date)s was deleted: %(reason)s") % {"date": moment(capture.at), "reason": reason}
            note([capture.site_id], actor, "capture-deleted", text)
        captures_deleted_or_restored.send(Capture, captures=batch, actor=actor)
    return len(chosen)


@transaction.atomic
def undo_deletion(capture: Capture, actor: Actor) -> None:
    deletion = Deletion.objects.select_for_update().filter(capture=capture).first()
    if not deletion:
        raise ValidationError(_("This capture is not deleted."))
    if not deletion.can_be_undone:
        raise ValidationError(_("A deletion can be undone for %d days only.") % UNDO_DAYS)
    capture.state = deletion.former_state
    capture.save(update_fields=["state"])
    deletion.delete()
    note([capture.site_id], actor, "capture-restored", _("The capture of %s was restored") % moment(capture.at))
    captures_deleted_or_restored.send(Capture, captures=[capture], actor=actor)


def gaps_left(captures: QuerySet[Capture]) -> list[Gap]:
    """Return the periods in which deleting these would leave a site with no capture within a day."""
    real = Capture.objects.filter(state=_State.FINISHED, is_test=False).exclude(captured_at=None)
    lost = real.filter(pk__in=captures.order_by().values("pk"))
    gaps: dict[tuple[int, datetime | None, datetime | None], Gap] = {}
    in_order = lost.select_related("site__producer").order_by("site", "captured_at")
    for site_id, of_site in groupby(in_order, lambda capture: capture.site_id):
        kept = real.filter(site=site_id, withheld=False, staff_only=False).exclude(pk__in=lost.values("pk"))
        times = [at for at in kept.values_list("captured_at", flat=True) if at]
        for capture in of_site:
            since = max((at for at in times if at <= capture.at), default=None)
            until = min((at for at in times if at > capture.at), default=None)
            if not any(at and abs(at - capture.at) <= NEAR for at in (since, until)):
                gaps.setdefault((site_id, since, until), Gap(capture, since, until))
    return list(gaps.values())


def bytes_freed(captures: QuerySet[Capture]) -> int:
    """Return the size of their own files, less those that others refer to. Imported files are never removed."""
    ids = captures.order_by().values("pk")
    referring = Resource.objects.filter(original__file=OuterRef("pk")).exclude(capture__in=ids)
    return WarcFile.objects.filter(~Exists(referring), capture__in=ids).aggregate(n=Sum("size", default=0))["n"]


def purge_expired() -> None:
    """Remove the files of expired deletions. Retry those that had to stay: what referred to them may have gone."""
    # A capture that began before the deletion may hold revisit records that are not yet in the index.
    writing = Capture.objects.filter(
        site=OuterRef("capture__site"), state__in=Capture.UNDER_WAY, started_at__lte=OuterRef("deleted_at")
    )
    has_files = Exists(WarcFile.objects.filter(capture=OuterRef("capture")))
    expired = Deletion.objects.filter(deleted_at__lte=timezone.now() - timedelta(days=UNDO_DAYS))
    due = expired.filter(Q(purged_at=None) | Q(has_files), ~Exists(writing))
    for deletion in due.select_related("capture").order_by("-capture"):  # later ones refer to earlier ones
        expired.filter(pk=deletion.pk, purged_at=None).update(purged_at=timezone.now())
        if expired.filter(pk=deletion.pk).exists():
            _purge(deletion.capture)


def _purge(capture: Capture) -> None:
    _drop(capture.resources.filter(Q(original__isnull=False) | Q(is_orphan=True)))
    for file in capture.files.filter(~Exists(Resource.objects.filter(original__file=OuterRef("pk"))), lent=None):
        _drop(file.resources.all())
        remove_files([file])
    if capture.attempt and not capture.files.exists():
        transaction.on_commit(lambda: shutil.rmtree(capture.folder.parent, ignore_errors=True))


def _drop(resources: QuerySet[Resource]) -> None:
    """Delete the resources in many transactions, so that others can write in between."""
    for ids in batches(list(resources.values_list("pk", flat=True))):
        Resource.objects.filter(pk__in=ids).delete()


def _audit_deletion(captures: Sequence[Capture], actor: Actor) -> None:
    sites = Site.objects.select_related("collection").in_bulk({capture.site_id for capture in captures})
    deeds = []
    for capture in captures:
        site = sites[capture.site_id]
        deed = Deed(Kind.ERASURE, "capture-deleted", _("Capture deleted"), site.collection.slug)
        deeds.append((deed, _("Capture %(id)d of %(site)s") % {"id": capture.pk, "site": site_name(site.pk, site.url)}))
    record_all(deeds, actor)
