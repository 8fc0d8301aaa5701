"""Holding an uploaded list between its preview and its import."""

from contextlib import suppress
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from collection.background import queue, runs
from collection.models import Collection, SeedList, Task
from collection.seedlists import previews
from collection.seedlists.background import queue_import
from collection.seedlists.importer import no_addresses
from collection.seedlists.mapping import Mapping
from collection.seedlists.options import Options
from collection.seedlists.plan import require_open
from collection.seedlists.reader import MAX_BYTES, read_sheets
from collection.seedlists.value_mapping import Meanings
from core.encodings import EncodingError
from core.text import printable

KEPT = timedelta(days=7)


def hold(collection: Collection, content: bytes, name: str, sender: User) -> SeedList:
    """Store an upload for its preview. Raise ValidationError if no mapping of columns could make it a list."""
    require_open(collection)
    if not previews.LONG_BYTES < len(content) <= MAX_BYTES:  # a long one is first read for its preview
        _require_list(collection, content)
    return SeedList.objects.create(collection=collection, sender=sender, name=printable(name)[:255], content=content)


def _require_list(collection: Collection, content: bytes) -> None:
    with suppress(EncodingError):  # the preview asks for the encoding
        mapping = Mapping(read_sheets(content), Meanings(collection, Options()), Options())
        if not (mapping.is_list or any(table.is_regular for table in mapping.tables)):
            raise no_addresses()


def import_held(upload: SeedList, options: Options, previewed: str, rows: int) -> None:
    """Start an upload's import, unless it is started already, as by a double click. `previewed` is a fingerprint."""
    with transaction.atomic():
        held = SeedList.objects.select_for_update().get(pk=upload.pk)
        if held.report or (held.task and not held.task.has_stopped):
            return
        task = queue_import(upload.collection, bytes(held.content), held.name, upload.sender, options, previewed, rows)
        SeedList.objects.filter(pk=upload.pk).update(task=task, started_at=timezone.now())
        queue.discard(Task.objects.filter(pk=held.preview_id or 0))
    if rows <= queue.SHORT:
        runs.attempt(task)


def collect_report(upload: SeedList) -> None:
    """Take the report from the upload's task, if that is finished."""
    if upload.task and upload.task.state == Task.State.FINISHED and not upload.report:
        upload.report = upload.task.data.result
        upload.content = b""
        upload.save(update_fields=["report", "content"])


def discard_old() -> None:
    old = SeedList.objects.filter(created_at__lt=timezone.now() - KEPT)
    old.exclude(task__state__in=Task.UNDER_WAY).only("pk").delete()
