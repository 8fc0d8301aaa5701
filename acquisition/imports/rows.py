"""Index rows for records that were read from a file."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import F, Q, QuerySet

from acquisition.models import Resource
from collection.models import Collection
from core.batches import batches
from core.db.writers import insert_rows
from core.text import printable
from crawler.surt import url_key
from crawler.warc.reader import NOT_MODIFIED, Found

FIELDS = ("url", "key", "method", "request_digest", "at", "status", "mime", "redirect", "digest", "size", "length")

_OF_THE_RECORD = (*FIELDS, "offset", "is_orphan", "record_id")


def resource_for(record: Found, file_id: int, capture_id: int) -> Resource:
    """Return an unsaved index row. A revisit is an orphan until `link_revisits` has found its original."""
    return Resource(capture_id=capture_id, file_id=file_id, **dict(zip(_OF_THE_RECORD, _values(record), strict=True)))


def store_rows(file_id: int, records: list[tuple[Found, int]]) -> None:
    """Store what `resource_for` would give for each record and capture, without the cost of making objects."""
    rows = [(capture_id, *_values(record)) for record, capture_id in records]
    insert_rows(Resource(file_id=file_id), ("capture", *_OF_THE_RECORD), rows)


def _values(record: Found) -> tuple[Any, ...]:
    """Return the values of `_OF_THE_RECORD`."""
    return (
        record.url,
        url_key(record.url),
        printable(record.method),
        record.request_digest,
        record.at,
        record.status,
        printable(record.mime)[:100],
        record.redirect,
        printable(record.digest)[:100],
        record.size,
        record.length,
        record.offset,
        record.kind == "revisit",
        record.record_id,
    )


def orphans_in(collection: Collection) -> QuerySet[Resource]:
    return Resource.objects.filter(is_orphan=True, capture__site__collection=collection)


def link_revisits(collection: Collection, file_id: int, records: Iterable[Found]) -> set[int]:
    """Give each of the collection's orphans its original, if that is there now. `records` are this file's.

    Only within the collection: a file must not be able to open another collection's content by naming its digest.
    Returns the ids of the captures that gained by it.
    """
    named = {(file_id, each.offset): (each.refers_to, each.refers_to_at) for each in records if each.refers_to}
    rows = Resource.objects.annotate(site_id=F("capture__site"), agent_id=F("file__source__crawl__agent"))
    rows = rows.annotate(signed_in=F("capture__signed_in"))
    holders = rows.filter(capture__site__collection=collection, capture__is_test=False, original=None, is_orphan=False)
    repaired: set[int] = set()
    for ids in batches(list(orphans_in(collection).values_list("pk", flat=True)), 400):
        orphans = list(rows.filter(pk__in=ids))
        unchanged = [row.key for row in orphans if row.status == NOT_MODIFIED]
        offered: dict[str, list[Resource]] = defaultdict(list)
        for row in holders.filter(Q(digest__in={row.digest for row in orphans}) | Q(key__in=unchanged, status=200)):
            offered[row.digest].append(row)
            if row.status == 200:
                offered[row.key].append(row)
        linked = []
        for row in orphans:
            earlier = [other for other in offered[row.key] if other.at <= row.at]
            alike = earlier if row.status == NOT_MODIFIED else offered[row.digest]
            if choices := [other for other in alike if _may_share(row, other)]:
                wanted = named.get((row.file_id, row.offset))
                _link(row, min(choices, key=lambda o: ((o.url, o.at) != wanted, o.key != row.key, abs(o.at - row.at))))
                linked.append(row)
        Resource.objects.bulk_update(linked, ["original", "is_orphan", "size", "status", "mime", "redirect"], 100)
        repaired.update(row.capture_id for row in linked)
    return repaired


def _may_share(one: Any, other: Any) -> bool:
    """Return whether two rows may share a payload. An agent must neither open nor supply another site's content."""
    if other.signed_in and not one.signed_in:  # readers would get what only a member got
        return False
    return one.site_id == other.site_id or one.agent_id == other.agent_id


def _link(row: Resource, original: Resource) -> None:
    row.original = original
    row.is_orphan = False
    row.size = original.size
    if row.status in (0, NOT_MODIFIED):  # it has no headers of its own
        row.status, row.mime, row.redirect = original.status, original.mime, original.redirect
