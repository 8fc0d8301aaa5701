"""Our own exports quote archived pages. One that was brought back must not keep their words after an erasure."""

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from catalog.formats.mods_files import stored
from catalog.formats.mods_reader import source_in
from catalog.models import Record, RecordSheet, WaitingImport
from catalog.records.mods_updates import xml_of_edits
from collection.background.queue import drop_contents
from collection.models import Site, Task
from collection.timeline import note

_IMPORTS = ("catalog.records.mods_uploads.import_files", "catalog.sheets.uploads.import_changes")


def forget_uploads(sites: QuerySet[Site]) -> None:
    """Drop what may quote these sites' pages from the imports of records that are not part of a record yet."""
    collections = Site.objects.filter(Q(pk__in=sites) | Q(listing_of__in=sites)).values("collection")
    # One that failed may not have got as far as listing the site in its collection.
    concerned = Q(collection__in=collections) | Q(state=Task.State.FAILED)
    reason = _("Archived content was erased, and the uploaded file might have quoted it. Import the file again.")
    drop_contents(Task.objects.filter(concerned, function__in=_IMPORTS), reason)
    RecordSheet.objects.filter(collection__in=collections).only("pk").delete()
    for waiting in WaitingImport.objects.filter(record__site__in=sites).select_related("record"):
        if _forget_quotations(waiting):
            text = _("Imported changes that waited were dropped, since they might quote erased content")
            note([waiting.record.site_id], None, "record-imported", text)


def _forget_quotations(waiting: WaitingImport) -> bool:
    """Return whether it had anything to lose. Version 0.1.0 kept the whole of our own MODS, and no edits."""
    edits = {name: edit for name, edit in waiting.edits.items() if name not in Record.QUOTING}
    if edits == waiting.edits and source_in(stored(waiting.xml)) != settings.APP_URL:
        return False
    if edits:
        WaitingImport.objects.filter(pk=waiting.pk).update(edits=edits, xml=xml_of_edits(edits))
    else:
        waiting.delete()
    return True
