"""A resource as a line of CDXJ."""

import json
from collections.abc import Iterable, Iterator

from django.db.models import Q

from access.policy.decision import PUBLIC, Viewer, visible_resources
from access.policy.listings import shown_homes
from access.replay.links import timestamp
from acquisition.models import Capture, Resource
from collection.models import Collection
from core.batches import batches
from core.db.id_lists import among
from core.db.walks import ids_in_order

FIELDS = ("urlkey", "timestamp", "url", "mime", "status", "digest", "length", "offset", "filename")

REVISIT = "warc/revisit"
NO_MIME = "unk"
NO_STATUS = "-"
SHA1 = "sha1:"  # which a line leaves out

Line = dict[str, str]

_COLUMNS = ("key", "at", "url", "mime", "status", "digest", "length", "offset", "file__name", "method")
_COLUMNS_OF_REVISIT = ("original_id", "is_orphan")


def lines_with_ids(ids: Iterable[int]) -> Iterator[tuple[int, Line]]:
    """Yield these resources' ids and lines, in the same order. No cursor stays open while the caller waits."""
    for batch in batches(ids, 1000):
        rows = Resource.objects.filter(pk__in=among(batch)).values_list("pk", *_COLUMNS, *_COLUMNS_OF_REVISIT)
        lines = {row[0]: _line(row[1:]) for row in rows}
        yield from ((pk, lines[pk]) for pk in batch if pk in lines)


def lines_of(ids: Iterable[int]) -> Iterator[Line]:
    return (line for _pk, line in lines_with_ids(ids))


def _line(row: tuple) -> Line:
    key, at, url, mime, status, digest, length, offset, name, method, original, is_orphan = row
    mime = REVISIT if original or is_orphan else mime or NO_MIME
    values = (key, timestamp(at), url, mime, status or NO_STATUS, digest.removeprefix(SHA1), length, offset)
    line = dict(zip(FIELDS, (*map(str, values), name.rpartition("/")[2]), strict=True))
    return line if method == "GET" else line | {"method": method}


def as_cdxj(line: Line) -> str:
    rest = {name: value for name, value in line.items() if name not in FIELDS[:2]}
    return f"{line['urlkey']} {line['timestamp']} {json.dumps(rest)}\n"


def in_blocks(texts: Iterable[str]) -> Iterator[str]:
    return map("".join, batches(texts, 500))


def collection_cdxj(collection: Collection) -> Iterator[str]:
    """Yield the collection's index for staff. It has no test captures, and of listed sites only what is public."""
    captures = Capture.objects.filter(site__collection=collection, state=Capture.State.FINISHED, is_test=False)
    wanted = Q(capture__in=captures)
    if homes := shown_homes(collection, Viewer(staff_of=frozenset([collection.pk]))):
        wanted |= Q(pk__in=visible_resources(PUBLIC).filter(capture__site__in=among(homes)).values("pk"))
    ids = ids_in_order(Resource.objects.filter(wanted).order_by("key", "at", "pk"))
    yield from in_blocks(map(as_cdxj, lines_of(ids)))
