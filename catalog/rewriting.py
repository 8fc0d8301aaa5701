"""Rewriting many records after a collection's name or a type's patterns have changed, with progress."""

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext as _

from catalog.models import Record
from catalog.records.refresh import refresh_stale
from collection.audit.origins import who
from collection.background import queue
from collection.background.runs import Result, Run
from collection.models import Collection, ProducerType


def show_progress(changed: Collection | ProducerType, record_ids: list[int]) -> None:
    """Give the person who made the change a task to watch, if it has made many records stale."""
    if len(record_ids) > queue.SHORT:
        collection = changed if isinstance(changed, Collection) else changed.collection
        actor = User.objects.filter(pk=who().get("user_id", 0)).first()
        title = _("Rewriting the records of “%s”") % changed
        arguments = {"records": record_ids, "at": timezone.now().isoformat()}
        queue.add(rewrite_records, title, len(record_ids), actor, collection=collection, arguments=arguments)


def rewrite_records(run: Run) -> Result:
    for batch in run.remaining(run.arguments["records"], 200):
        refresh_stale(Record.objects.filter(pk__in=batch))  # it may read files, so not within the step
        with run.step(len(batch)):
            pass
    return Result()
