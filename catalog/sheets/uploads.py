"""Holding a spreadsheet's plan while it is previewed, showing it, and carrying it out."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from catalog.formats.cells import cell_of
from catalog.models import Record, RecordSheet
from catalog.sheets.columns import AUTOMATIC
from catalog.sheets.export import own_records
from catalog.sheets.plan import Change, Outcome, Plan, carry_out, plan_sheet
from collection.background import queue
from collection.background.runs import Result, Run
from collection.models import Collection, Task
from collection.permissions import Ability
from collection.seedlists.reader import MAX_BYTES
from core.batches import batches
from core.text import one_line

KEPT = timedelta(days=7)


class Shown(NamedTuple):
    """A change, with the field's lines as they are now and as they would be."""

    change: Change
    record: Record
    before: list[str]
    after: list[str]


def hold(collection: Collection, file: UploadedFile, encoding: str, sender: User) -> RecordSheet:
    """Work out and store the upload's plan. Raises ValidationError."""
    plan = plan_sheet(collection, file.read(MAX_BYTES + 1), encoding)
    name = one_line(file.name or "")[:255]
    return RecordSheet.objects.create(collection=collection, sender=sender, name=name, plan=plan.to_json())


def discard_old() -> None:
    RecordSheet.objects.filter(created_at__lt=timezone.now() - KEPT).only("pk").delete()


def shown(collection: Collection, changes: Sequence[Change]) -> Iterator[Shown]:
    for batch in batches(changes, 400):
        records = own_records(collection).in_bulk({change.record for change in batch})
        for change in batch:
            if record := records.get(change.record):
                before = cell_of(change.field, getattr(record, change.field))
                after = AUTOMATIC if change.value is None else cell_of(change.field, change.value)
                yield Shown(change, record, before.splitlines(), after.splitlines())


def start(sheet: RecordSheet, replace: bool) -> Task:
    """Make the changes, in the background if they are many. A second press joins the first, or finds none due."""
    changes = Plan.from_json(sheet.plan).chosen(replace)
    title = _("Import of %s") % sheet.name
    given = {"collection": sheet.collection, "ability": Ability.CATALOGUE, "arguments": {"changes": changes}}
    task = queue.start(import_changes, title, len(changes), sheet.sender, **given)
    RecordSheet.objects.filter(pk=sheet.pk).only("pk").delete()
    return task


def import_changes(run: Run) -> Result:
    collection = run.task.collection
    assert collection
    for batch in run.remaining([Change(*each) for each in run.arguments["changes"]], 200):
        with run.step(len(batch)):
            run.memo["changed"] = run.memo.get("changed", 0) + carry_out(collection, batch, run.actor).changed
    changed = run.memo.get("changed", 0)
    return Result(str(Outcome(changed, run.task.total - changed)), reverse("catalog:records", args=[collection.slug]))
