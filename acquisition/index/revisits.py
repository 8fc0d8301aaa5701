"""Linking imported revisits to their originals.

A digest proves that the revisit's own address sent that payload, so the link holds whatever becomes of the original.
A name alone proves nothing. Such a link keeps its `Reference`, and is undone while it would open what is closed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet

from acquisition.index.originals import WITHOUT_HEADERS, Finder, held_by, with_owners
from acquisition.models import Reference, Resource, WarcImport
from acquisition.signals import resources_changed
from collection.models import Collection
from core.batches import batches
from core.db.writers import update
from core.text import printable
from crawler.surt import url_key
from crawler.warc.digests import canonical
from crawler.warc.reader import Found

Bar = Callable[[], Q]

_AT_ONCE = 400
_LINKED = ("original", "is_orphan", "size", "digest", "status", "mime", "redirect")
_bars: list[Bar] = []


def register_bar(bar: Bar) -> None:
    """Register a function that returns a test of Reference: the revisit would open the record that it names."""
    if bar not in _bars:
        _bars.append(bar)


def orphans_in(collection: Collection) -> QuerySet[Resource]:
    return Resource.objects.filter(held_by(collection), is_orphan=True)


def link_revisits(collection: Collection, file_id: int, records: Iterable[Found]) -> set[int]:
    """Link the revisits among a file's records, and the collection's earlier ones that mean any of its records.

    Returns the ids of the captures that gained by it.
    """
    finder = Finder(collection)
    gained: set[int] = set()
    for references in _references_in(file_id, records):
        gained |= _link(finder, references, are_new=True)
    # The index has other orphans too: those of earlier releases, and those whose originals were lost.
    others = orphans_in(collection).filter(reference=None).exclude(file__source__state=WarcImport.State.RUNNING)
    for ids in batches(list(others.values_list("pk", flat=True)), _AT_ONCE):
        rows = with_owners(Resource.objects.filter(pk__in=ids))
        gained |= _link(finder, [_reference(row) for row in rows], are_new=True)
    waiting = Reference.objects.filter(held_by(collection, "resource__"))
    waiting = waiting.filter(Q(resource__is_orphan=True) | Q(resource__original__isnull=False))
    rows = Resource.objects.filter(file=file_id, is_orphan=False)
    meant = _meaning(waiting.exclude(resource__file=file_id), rows)
    meant |= _meaning(waiting.filter(resource__file=file_id, named=None), rows.exclude(original=None))
    while meant:
        following = set()
        for ids in batches(sorted(meant), _AT_ONCE):
            unlinked = set(Resource.objects.filter(pk__in=ids, is_orphan=True).values_list("pk", flat=True))
            gained |= _link(finder, _loaded(Reference.objects.filter(pk__in=ids)), are_new=False)
            linked = Resource.objects.filter(pk__in=unlinked, is_orphan=False)
            following |= _meaning(waiting.filter(named=None), linked)  # a revisit may name another revisit
        meant = following
    return gained


@transaction.atomic
def review(references: QuerySet[Reference]) -> set[int]:
    """Link those of these revisits to what they name for which that opens nothing, and unlink the others.

    Returns the ids of the captures that changed.
    """
    references = references.filter(named__isnull=False)
    if not references.exists():
        return set()
    barred = set(references.filter(Q(*(bar() for bar in _bars), _connector=Q.OR)).values_list("pk", flat=True))
    links = references.values_list("pk", "named", "resource__original").iterator(5000)
    changed = set()
    for ids in batches([pk for pk, named, original in links if original != (None if pk in barred else named)]):
        stale = list(Reference.objects.filter(pk__in=ids).select_related("resource", "named"))
        for reference in stale:
            _point(reference, None if reference.pk in barred else reference.named)
        changed |= _store([reference.resource for reference in stale], announce=True)
    return changed


def follow_erasure(resources: list[Resource]) -> None:
    """Unlink what only names these resources from another address, so that it gets no copy of them."""
    elsewhere = Reference.objects.filter(named__in=resources).exclude(resource__key=F("named__key"))
    for references in batches(list(elsewhere.select_related("resource"))):
        for reference in references:
            _point(reference, None)
        _store([reference.resource for reference in references], announce=True)


def _references_in(file_id: int, records: Iterable[Found]) -> Iterator[list[Reference]]:
    for batch in batches((each for each in records if each.kind == "revisit"), _AT_ONCE):
        by_offset = {each.offset: each for each in batch}
        times = (min(each.at for each in batch), max(each.at for each in batch))  # which an index serves
        rows = Resource.objects.filter(file=file_id, at__range=times, offset__in=by_offset, is_orphan=True)
        yield [_reference(row, by_offset[row.offset]) for row in with_owners(rows)]


def _reference(row: Resource, record: Found | None = None) -> Reference:
    reference = Reference(resource=row, url=row.url, key=row.key, digest=canonical(row.digest)[:100], status=row.status)
    if record:
        reference.digest = printable(canonical(record.digest))[:100]
        reference.record_id = record.refers_to_id
        reference.at = record.refers_to_at
        if record.refers_to and record.refers_to != row.url:
            reference.url = record.refers_to
            reference.key = url_key(record.refers_to)
    return reference


def _loaded(references: QuerySet[Reference]) -> list[Reference]:
    loaded = list(references)
    rows = with_owners(Resource.objects.all()).in_bulk([each.pk for each in loaded])
    for each in loaded:
        each.resource = rows[each.pk]
    return loaded


def _meaning(references: QuerySet[Reference], rows: QuerySet[Resource]) -> set[int]:
    """Return the ids of those references that may mean one of these rows."""
    if not references.exists():
        return set()
    ids = references.values_list("pk", flat=True)
    found = {*ids.filter(record_id__in=rows.values("record_id")), *ids.filter(key__in=rows.values("key"))}
    for digests in batches(map(canonical, rows.values_list("digest", flat=True).iterator(5000)), 900):
        found.update(ids.filter(digest__in=digests))
    return found


def _link(finder: Finder, references: Sequence[Reference], *, are_new: bool) -> set[int]:
    choices = finder.find(references)
    proved = []
    unproved = []
    for reference in references:
        choice = choices.get(reference.pk)
        if choice and choice.is_proved:
            _point(reference, choice.original)
            proved.append(reference.resource)
        elif choice or are_new:
            reference.named_id = choice.original.pk if choice else None
            unproved.append(reference)
    with transaction.atomic():
        Reference.objects.filter(pk__in=[each.pk for each in (*proved, *unproved)]).delete()
        Reference.objects.bulk_create(unproved, 100)
        gained = _store(proved, announce=not are_new)
        return gained | review(Reference.objects.filter(pk__in=[each.pk for each in unproved if each.named_id]))


def _point(reference: Reference, original: Any) -> None:
    """Point a revisit's row at an original, or at none, without saving it."""
    row = reference.resource
    row.original_id = original.pk if original else None
    row.is_orphan = not original
    row.size = original.size if original else 0
    # Search and erasures take rows with one digest for copies of one payload.
    row.digest = original.digest if original else reference.digest
    if reference.status in WITHOUT_HEADERS:
        row.status = original.status if original else reference.status
        row.redirect = original.redirect if original else ""
        row.mime = original.mime if original else row.mime


def _store(rows: list[Resource], *, announce: bool) -> set[int]:
    update(rows, _LINKED)
    if rows and announce:
        resources_changed.send(Resource, resource_ids=[row.pk for row in rows])
    return {row.capture_id for row in rows}
