"""Recording what befalls a file: for PREMIS, for the dashboard and on the timelines of its sites."""

from django.db.models import Q
from django.utils.translation import gettext as _

from acquisition.models import Capture
from collection.timeline import note
from preservation.models import Copy, FileEvent, StoredFile


def record(copy: Copy, kind: FileEvent.Kind, detail: str, *, succeeded: bool = True) -> None:
    file = copy.file
    event = {"name": file.name, "store": copy.store.address, "kind": kind, "succeeded": succeeded}
    if kind == FileEvent.Kind.CHECK and succeeded:
        FileEvent.objects.filter(**event).delete()
    is_damage = kind == FileEvent.Kind.CHECK and not succeeded
    FileEvent.objects.create(warc_id=file.warc_id, detail=detail, is_news=is_damage, **event)
    short = file.name.rpartition("/")[2]
    if is_damage:
        text = _("A copy of the file %s is missing") if copy.state == Copy.State.MISSING else None
        note(_sites_of(file), None, "file-damaged", (text or _("A copy of the file %s is damaged")) % short)
    elif kind == FileEvent.Kind.RECOVERY and succeeded:
        note(_sites_of(file), None, "file-repaired", _("The file %s was restored from a good copy") % short)


def _sites_of(file: StoredFile) -> list[int]:
    capture_id = file.capture_id or (file.warc and file.warc.capture_id)
    source_id = file.source_id or (file.warc and file.warc.source_id)
    captures = Capture.objects.filter(Q(imports=source_id) if source_id else Q(pk=capture_id))
    return list(captures.values_list("site", flat=True).distinct())
