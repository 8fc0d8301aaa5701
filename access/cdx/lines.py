"""A resource as a line of CDXJ."""

import json
from collections.abc import Iterable, Iterator

from django.db.models import QuerySet

from access.replay.links import timestamp
from acquisition.models import Capture, Resource
from collection.models import Collection
from core.batches import batches

FIELDS = ("urlkey", "timestamp", "url", "mime", "status", "digest", "length", "offset", "filename")

Line = dict[str, str]


def lines_of(resources: QuerySet[Resource]) -> Iterator[Line]:
    columns = ("key", "at", "url", "mime", "status", "digest", "length", "offset", "file__name", "method")
    rows = resources.values_list(*columns, "original_id", "is_orphan").iterator(2000)
    for key, at, url, mime, status, digest, length, offset, name, method, original, is_orphan in rows:
        if original or is_orphan:
            mime = "warc/revisit"
        values = (key, timestamp(at), url, mime or "unk", status or "-", digest.removeprefix("sha1:"), length, offset)
        line = dict(zip(FIELDS, (*map(str, values), name.rpartition("/")[2]), strict=True))
        yield line if method == "GET" else line | {"method": method}


def as_cdxj(line: Line) -> str:
    rest = {name: value for name, value in line.items() if name not in FIELDS[:2]}
    return f"{line['urlkey']} {line['timestamp']} {json.dumps(rest)}\n"


def in_blocks(texts: Iterable[str]) -> Iterator[str]:
    return map("".join, batches(texts, 500))


def collection_cdxj(collection: Collection) -> Iterator[str]:
    """Return the collection's index for staff. It includes what the public may not see, but no test captures."""
    captures = Capture.objects.filter(site__collection=collection, state=Capture.State.FINISHED, is_test=False)
    return in_blocks(map(as_cdxj, lines_of(Resource.objects.filter(capture__in=captures).order_by("key", "at", "pk"))))
