"""Importing uploaded MODS files: at once, or as a task if they hold many records."""

from collections.abc import Sequence
from dataclasses import asdict
from io import BytesIO
from typing import Any

from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils.translation import gettext as _

from catalog.records.mods_import import Importer, Report, count_records
from collection.background import queue
from collection.background.runs import Result, Run
from collection.models import Collection, ProducerType, Task
from collection.permissions import Ability
from collection.timeline import Actor
from core.text import one_line, some_of

MAX_UPLOAD_BYTES = 25_000_000


def count_uploads(files: Sequence[Any]) -> int:
    """Return how many records the files hold. Raises ValidationError."""
    if sum(file.size for file in files) > MAX_UPLOAD_BYTES:
        message = _("Upload at most %d MB at a time. For more, an administrator can run “gleanery import_mods”.")
        raise ValidationError(message % (MAX_UPLOAD_BYTES // 10**6))
    return sum(count_records(file.name, file) for file in files)


def import_uploads(
    collection: Collection, files: Sequence[Any], actor: Actor, kind: ProducerType | None, *, publish: bool = False
) -> Report:
    count_uploads(files)
    importer = Importer(collection, actor, kind, publish=publish)
    for file in files:
        importer.read(file.name, file)
    return importer.report


def start_import(
    collection: Collection, files: Sequence[Any], actor: Actor, kind: ProducerType | None, publish: bool
) -> Task:
    total = count_uploads(files)
    title = _("Import of %s") % some_of([one_line(file.name) for file in files], 3)
    return queue.start(
        import_files,
        title,
        total,
        actor,
        collection=collection,
        ability=Ability.CATALOGUE,
        arguments={"type": kind and kind.pk, "publish": publish},
        files=[(one_line(file.name), file.read()) for file in files],
    )


def import_files(run: Run) -> Result:
    task = run.task
    assert task.collection
    kind = task.collection.producer_types.filter(pk=run.arguments["type"]).first()
    importer = Importer(task.collection, run.actor, kind, publish=run.arguments["publish"])
    if task.data.result:
        importer.report = Report.from_json(task.data.result)
    passed = 0
    for name, content in run.files():
        for batch in importer.batches_in(name, BytesIO(content)):
            passed += len(batch)
            if passed <= task.done:
                importer.recall(batch)
                continue
            with run.step(len(batch)):
                importer.take(batch)
                run.keep(asdict(importer.report))
    page = reverse("catalog:import_mods", args=[task.collection.slug], query={"report": task.pk})
    return Result(page=page, data=asdict(importer.report))


def report_of(task: Task) -> Report | None:
    is_ours = task.function == f"{__name__}.{import_files.__name__}"
    return Report.from_json(task.data.result) if is_ours and task.data.result else None
