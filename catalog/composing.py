"""Working out all of a record that no cataloguer has set, and storing it."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from catalog.constructing import Constructor, Facts
from catalog.front_pages import is_junk
from catalog.models import Record
from catalog.models.records import MAX_TITLE
from catalog.signals import records_changed
from collection.models import Collection, Field, ProducerType, Site
from collection.text import folded
from collection.values import values_of

_COMPOSED = (*Record.DESCRIPTIVE, "sort_name", "keywords", "updated_at")


class Composer:
    """Keep one for a whole job, since it loads each producer type's patterns once."""

    def __init__(self) -> None:
        self._constructors: dict[tuple[int, int | None], Constructor] = {}

    def compose(self, records: Sequence[Record]) -> None:
        """Changes the objects alone. At most a batch, each with its site and producer."""
        values, now = values_of(record.site for record in records), timezone.now()
        for record in records:
            for name, value in self.automatic(record, values[record.site_id]).items():
                if name not in record.edited:
                    setattr(record, name, value)
            record.updated_at = now
            _make_findable(record, values[record.site_id])

    def automatic(self, record: Record, values: dict[Field, list[str]]) -> dict[str, Any]:
        """What each descriptive field would hold if no cataloguer had set it."""
        site = record.site
        own_title = record.alternative_title if "alternative_title" in record.edited else None
        made = self._constructor(site).construct(Facts(site.producer.name, site.short_url, values), own_title)
        constructed = made["alternative_title"] if own_title is None else own_title
        made["title"] = _usable(record.page_title) or constructed or str(site)[:MAX_TITLE]
        if record.prefers_page or not made["abstract"]:
            made["abstract"] = _usable(record.page_description) or made["abstract"]
        made["language"] = record.page_language
        return made

    def _constructor(self, site: Site) -> Constructor:
        key = site.collection_id, site.producer.type_id
        if key not in self._constructors:
            kind = ProducerType.objects.prefetch_related("fields").get(pk=key[1]) if key[1] else None
            self._constructors[key] = Constructor(Collection.objects.get(pk=key[0]), kind)
        return self._constructors[key]


def locked(records: QuerySet[Record]) -> list[Record]:
    """Read afresh for composing, and held until the transaction ends."""
    return list(records.select_for_update(of=["self"]).order_by("pk").select_related("site__producer"))


def store(records: Sequence[Record], also: Iterable[str]) -> None:
    """Save what was composed, and the fields `also`. `bulk_update` takes ten times as long to write its SQL."""
    if not records:
        return
    names, quote = {*_COMPOSED, *also}, connection.ops.quote_name
    fields = [field for field in Record._meta.concrete_fields if field.name in names]
    columns = ", ".join(f"{quote(str(field.column))} = %s" for field in fields)
    rows = [
        [*(field.get_db_prep_save(getattr(record, field.attname), connection) for field in fields), record.pk]
        for record in records
    ]
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {quote(Record._meta.db_table)} SET {columns} WHERE id = %s", rows)
    records_changed.send(Record, record_ids=[record.pk for record in records])


def _usable(words: str) -> str:
    return "" if not words or is_junk(words) else words


def _make_findable(record: Record, values: dict[Field, list[str]]) -> None:
    """Set what searching and sorting read. The site has keywords of its own, for its producer's names and its seeds."""
    name = folded(record.name)
    record.sort_name = (name.lstrip("\"'“‘«([¡¿#@ ") or name)[:300]
    texts = [record.title, record.alternative_title, record.abstract, record.publisher, *record.places]
    texts += [entry["name"] for entry in record.names]
    texts += [text for subject in record.subjects for _kind, text in subject["parts"]]
    texts += [text for chosen in values.values() for text in chosen]
    record.keywords = folded(" ".join(dict.fromkeys(texts)))
