"""An erasure's first step: its resources leave the index, and every app drops what it derived from them."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from acquisition.content import rendered_among
from acquisition.models import Capture, Resource, WarcFile, WarcImport
from acquisition.signals import content_erased
from collection.timeline import note
from core.batches import batches
from core.text import printable
from crawler.warc.reader import Found
from preservation.erasure.coverage import ANYWHERE, Cover, column
from preservation.erasure.shared_payloads import lend_payloads
from preservation.models import ErasedRecord, Erasure

_KEPT = ("url", "at", "status", "mime", "digest", "size", "offset", "length")


def keep_out(scope: Q) -> bool:
    """Apply the erasures in force to resources that have just come. Return whether any was erased."""
    return any([hide(erasure, scope) for erasure in Erasure.objects.filter(lifted_at=None)])  # noqa: C419 - run them all


def hide(erasure: Erasure, scope: Q = ANYWHERE) -> bool:
    """Take what the order covers out of the index, in many transactions. Return whether there was anything."""
    going = Cover(erasure).going(scope)
    revisits = set(column("pk", "pk", going, Q(original__isnull=False)))
    told: set[int] = set()
    for some in batches([*sorted(revisits), *sorted(going - revisits)], 200):
        with transaction.atomic():
            sites = _take_out(erasure, some)
            note(sites - told, erasure.ordered_by, "erased", _("Archived content was erased (erasure %d)") % erasure.pk)
            told |= sites
    return bool(going)


def _take_out(erasure: Erasure, ids: list[int]) -> set[int]:
    """Delete resources and return their sites. Marking the files first waits for a replacement that moves offsets."""
    rows = Resource.objects.filter(pk__in=ids)
    # Any of a capture's files, or of an import's, may have a screenshot that shows them.
    rendered = rendered_among(Capture.objects.filter(pk__in=rows.values("capture")))
    imports = WarcImport.objects.filter(captures__in=rows.values("capture"))
    files = Q(pk__in=rows.values("file")) | Q(capture__in=rendered) | Q(source__in=imports)
    WarcFile.objects.filter(files).update(awaits_erasure=True)
    if not (resources := list(rows)):
        return set()
    sites = set(rows.values_list("capture__site", flat=True))
    note_erased(erasure, [(row, row.capture_id, row.file_id) for row in resources])
    content_erased.send(Resource, resources=resources, capture_ids={row.capture_id for row in resources})
    rows.filter(original__isnull=False).update(original=None)
    lend_payloads(ids)
    rows.delete()
    return sites


def note_erased(erasure: Erasure, records: Iterable[tuple[Resource | Found, int | None, int | None]]) -> None:
    """Record erased records, each given with the ids of its capture and of the file from which it has yet to be cut."""
    rows = []
    for record, capture_id, file_id in records:
        details = {name: getattr(record, name) for name in _KEPT}
        details |= {name: printable(details[name])[:100] for name in ("mime", "digest")}  # as another tool wrote them
        rows.append(ErasedRecord(erasure=erasure, capture_id=capture_id, file_id=file_id, **details))
    ErasedRecord.objects.bulk_create(rows)
    if rows:
        Erasure.objects.filter(pk=erasure.pk).update(finished_at=None)
