"""Mapping long records, so that a reader can seek in a film without its being read from the start."""

import logging
from contextlib import closing

from django.db import transaction
from django.db.models import Case, Exists, OuterRef, Q, When

from acquisition.content import RecordReader
from acquisition.models import Resource, SeekMap, SeekPoint
from acquisition.models.resources import WORTH_MAPPING
from acquisition.warc_files import has_bad_copy
from core.jobs import stopping
from crawler.warc.seeking import Point

log = logging.getLogger(__name__)


def map_long_records(scope: Q) -> None:
    """Map those of these resources that are long and have no map. What cannot be read now is left for later."""
    # As a CASE, or SQLite would look for them among all the resources that are not revisits.
    is_long = Case(When(WORTH_MAPPING, then=True), default=False)
    unmapped = Resource.objects.filter(scope, is_long).exclude(Exists(SeekMap.objects.filter(pk=OuterRef("pk"))))
    with closing(RecordReader()) as reader:
        for pk in list(unmapped.values_list("pk", flat=True)):
            if stopping.is_set():
                return
            resource = unmapped.filter(pk=pk).select_related("file").first()
            if not resource or has_bad_copy(resource.file.name):
                continue
            try:
                checksums, points = reader.map(reader.locate(resource), resource.size)
            except OSError as error:
                log.warning("%s cannot be read just now (%s). It will be tried again.", resource.file.name, error)
            else:
                _store(resource, checksums, points)


@transaction.atomic
def _store(resource: Resource, checksums: bytes, points: list[Point]) -> None:
    """Store a map, unless the record was erased or moved meanwhile, or another worker was quicker."""
    if not Resource.objects.select_for_update().filter(pk=resource.pk, offset=resource.offset).exists():
        return
    seek_map, is_new = SeekMap.objects.get_or_create(resource=resource, defaults={"checksums": checksums})
    if is_new:
        SeekPoint.objects.bulk_create([SeekPoint(map=seek_map, **point._asdict()) for point in points], 500)
