from typing import Any

from django.dispatch import receiver

from catalog.drill.layouts import copy_layouts
from catalog.models import Heading, Record
from catalog.signals import records_changed
from collection.batches import batches
from collection.inserts import insert_rows
from collection.models import Collection
from collection.signals import setup_copied


@receiver(records_changed)
def follow_headings(record_ids: list[int], **kwargs: Any) -> None:
    for batch in batches(record_ids):
        published = Record.objects.filter(pk__in=batch, state=Record.State.PUBLISHED)
        wanted = {
            heading for record in published.only("language", "subjects", "years") for heading in _headings_of(record)
        }
        rows = Heading.objects.filter(record__in=batch).values_list("record", "kind", "text", "pk")
        unwanted = []
        for *heading, pk in rows:
            if tuple(heading) in wanted:
                wanted.remove(tuple(heading))
            else:
                unwanted.append(pk)
        for ids in batches(unwanted):
            Heading.objects.filter(pk__in=ids).delete()
        insert_rows(Heading(), ["record", "kind", "text"], sorted(wanted))


@receiver(setup_copied)
def follow_copy(source: Collection, collection: Collection, **kwargs: Any) -> None:
    copy_layouts(source, collection)


def _headings_of(record: Record) -> list[tuple[Any, ...]]:
    return [
        *([(record.pk, Heading.Kind.LANGUAGE.value, record.language)] if record.language else []),
        *((record.pk, Heading.Kind.SUBJECT.value, text[:500]) for text in record.subject_headings),
        *((record.pk, Heading.Kind.YEAR.value, str(year)) for year in record.years),
    ]
