"""Holding an uploaded list between its preview and its import."""

from contextlib import suppress
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from collection.models import Collection, SeedList
from collection.seedlists.importer import carry_out, no_addresses, preview
from collection.seedlists.mapping import Mapping
from collection.seedlists.options import Options
from collection.seedlists.plan import Plan, require_open
from collection.seedlists.reader import read_sheets
from collection.seedlists.value_mapping import Meanings
from core.encodings import EncodingError
from core.text import printable

KEPT = timedelta(days=7)


def hold(collection: Collection, content: bytes, name: str, sender: User) -> SeedList:
    """Store an upload for its preview. Raise ValidationError if no mapping of columns could make it a list."""
    require_open(collection)
    with suppress(EncodingError):  # the preview asks for the encoding
        mapping = Mapping(read_sheets(content), Meanings(collection, Options()), Options())
        if not (mapping.is_list or any(table.is_regular for table in mapping.tables)):
            raise no_addresses()
    return SeedList.objects.create(collection=collection, sender=sender, name=printable(name)[:255], content=content)


def import_held(upload: SeedList, plan: Plan) -> None:
    """Import an upload, unless its import has already been started, as by a double click."""
    preview(plan)
    held = SeedList.objects.filter(pk=upload.pk)
    if held.filter(started_at=None).update(started_at=timezone.now()):
        try:
            held.update(report=carry_out(plan, upload.sender).stored(), content=b"")
        finally:
            held.filter(report__isnull=True).update(started_at=None)


def discard_old() -> None:
    SeedList.objects.filter(created_at__lt=timezone.now() - KEPT).only("pk").delete()
