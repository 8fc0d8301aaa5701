"""Moving imported records to the sites that they would go to if their files were imported today."""

import errno
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from acquisition.captures.deletion import delete_captures
from acquisition.imports.copies import ArchivePart
from acquisition.imports.matching import Matcher
from acquisition.imports.scan import Scan, Spool
from acquisition.imports.sessions import describe_capture
from acquisition.models import Capture, JobPart, RecordSpan, Resource, WarcFile
from acquisition.signals import capture_divided, resources_changed
from acquisition.warc_files import local_copy
from collection.models import Collection, Site
from collection.timeline import Actor, note
from core.batches import batches
from core.db.id_lists import among
from core.web.pieces import moment
from crawler.warc.reader import Found

Shares = dict[int, "array[int]"]  # by site: the ids of the resources that are to go to it


class Survey:
    """Reads the files of some captures again. `shares` holds by capture what other sites would get of it."""

    def __init__(self, collection: Collection, site_of: dict[int, int], unknown_sites: Iterable[int]) -> None:
        """`site_of` gives each capture's site. `unknown_sites` get records only if an import would add them today."""
        self._site_of = site_of
        self._matcher = Matcher(collection, unknown_sites)
        self.shares: dict[int, Shares] = defaultdict(lambda: defaultdict(lambda: array("q")))

    def files(self) -> list[WarcFile]:
        spans = RecordSpan.objects.filter(capture__in=among(self._site_of))
        return list(WarcFile.objects.filter(pk__in=spans.values("file")).select_related("source").order_by("pk"))

    def read(self, file: WarcFile) -> None:
        """Raises OSError."""
        for batch in batches(self._owners(file)):
            owners = {record.offset: site_id for record, site_id in batch}
            times = [record.at for record, _site_id in batch]  # which an index serves
            rows = Resource.objects.filter(file=file, at__range=(min(times), max(times)), offset__in=owners)
            for pk, offset, capture_id in rows.values_list("pk", "offset", "capture"):
                if capture_id in self._site_of and self._site_of[capture_id] != owners[offset]:
                    self.shares[capture_id][owners[offset]].append(pk)
        if not WarcFile.objects.filter(pk=file.pk, name=file.name, awaits_erasure=False).exists():
            raise OSError(errno.EAGAIN, "an erasure is replacing it")

    def _owners(self, file: WarcFile) -> Iterator[tuple[Found, int]]:
        with local_copy(file.name) as path, closing(Spool(path.parent)) as spool:
            scan = Scan(ArchivePart(path, file.size, file.md5, file.sha1, file.sha256), spool, lambda: None)
            self._matcher.survey(scan)
            self._matcher.add_sites(str(file.source), file.source.uploaded_by if file.source else None)
            yield from self._matcher.owners(scan)


def divide(
    capture: Capture, shares: Shares, withheld: bool, joinable: QuerySet[Capture], actor: Actor
) -> list[Capture]:
    """Move records to captures of other sites, and return those. Call it in a transaction.

    A site's share goes to a new capture, or to one of `joinable` that is of the same crawl job and as closed.
    """
    for ids in batches(pk for share in shares.values() for pk in share):
        resources_changed.send(Resource, resource_ids=ids)
    file_ids = list(RecordSpan.objects.filter(capture=capture).values_list("file", flat=True).distinct())
    takers = []
    for site in Site.objects.filter(pk__in=among(shares)).order_by("pk"):
        taker = _taker(capture, site, withheld, joinable)
        for ids in batches(shares[site.pk]):
            Resource.objects.filter(pk__in=ids, capture=capture).update(capture=taker)
        if not taker.resources.exists():  # they were erased meanwhile
            taker.delete()
            continue
        _copy_provenance(capture, taker)
        describe_capture(taker)
        details = {"date": moment(capture.at), "from": capture.site.url, "to": site.url}
        text = _("What the imported capture of %(date)s held of %(to)s was moved to it from %(from)s") % details
        note([capture.site_id, site.pk], actor, "capture-imported", text)
        takers.append(taker)
    for file_id in file_ids:
        _redraw_spans(file_id, [capture, *takers])
    if capture.resources.exists():
        describe_capture(capture)
    else:
        capture.job_parts.all().delete()  # or the job's later files would be taken for unwanted
        delete_captures(Capture.objects.filter(pk=capture.pk), _("All that it held has moved to other sites."), actor)
    capture_divided.send(Capture, capture_ids={capture.pk, *(taker.pk for taker in takers)}, resources=[])
    return takers


def _taker(capture: Capture, site: Site, withheld: bool, joinable: QuerySet[Capture]) -> Capture:
    marks = {"site": site, "withheld": withheld, "signed_in": capture.signed_in, "staff_only": capture.staff_only}
    marks["state"] = Capture.State.FINISHED
    same_file = capture.job_parts.filter(job=OuterRef("job_parts__job"), opened_at=OuterRef("job_parts__opened_at"))
    return joinable.filter(Exists(same_file), **marks).first() or Capture.objects.create(
        crawl_settings={}, requested_by_id=capture.requested_by_id, has_renderings=capture.has_renderings, **marks
    )


def _copy_provenance(capture: Capture, taker: Capture) -> None:
    """Give the taker the imports and crawl jobs of its records, and of their texts and screenshots."""
    sources = set(taker.resources.values_list("file__source", flat=True).distinct())
    rendered = set(taker.resources.exclude(renderings=None).values_list("renderings__file__source", flat=True))
    taker.imports.add(*sources, *rendered)
    if rendered:
        Capture.objects.filter(pk=taker.pk).update(has_renderings=True)
    taker.opening_imports.add(*capture.opening_imports.all())
    known = set(taker.job_parts.values_list("source", "job", "opened_at"))
    JobPart.objects.bulk_create(
        JobPart(capture=taker, **part)
        for part in capture.job_parts.values("source_id", "job", "writer", "serial", "opened_at")
        if part["source_id"] in sources and (part["source_id"], part["job"], part["opened_at"]) not in known
    )


def _redraw_spans(file_id: int, captures: list[Capture]) -> None:
    """Make these captures' spans in a file agree with its index, so that a rebuilt index is sorted in the same way."""
    spans = RecordSpan.objects.filter(file=file_id)
    rows = Resource.objects.filter(file=file_id, capture__in=among(each.pk for each in captures))
    ours = spans.filter(capture__in=among(each.pk for each in captures))
    starts = sorted(ours.values_list("offset", flat=True), reverse=True)
    ours.delete()
    current = None
    new = []
    for offset, capture_id in rows.order_by("offset").values_list("offset", "capture").iterator():
        while starts and starts[-1] <= offset:
            starts.pop()
            current = None  # another capture's records may lie before this one
        if capture_id != current:
            current = capture_id
            new.append(RecordSpan(file_id=file_id, offset=offset, capture_id=capture_id))
    RecordSpan.objects.bulk_create(new, batch_size=500)
