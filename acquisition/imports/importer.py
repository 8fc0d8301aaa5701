"""Running an import: claim it, unpack it, read it, give its records to sites and captures, and report."""

import logging
import shutil
from contextlib import closing, suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import Error, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from acquisition.agents.captures import DeliveredSessions
from acquisition.agents.matching import DeliveryMatcher
from acquisition.agents.overdue import being_imported
from acquisition.external.files import at_hand
from acquisition.imports.containers import Unpacker, refusing_growth
from acquisition.imports.copies import ArchivePart
from acquisition.imports.matching import Matcher
from acquisition.imports.room import lacks_room, no_room_message, reserve
from acquisition.imports.rows import store_rows
from acquisition.imports.scan import Scan, Spool, best_scan
from acquisition.imports.sessions import Sessions, describe_capture
from acquisition.index.renderings import attach_renderings, note_renderings
from acquisition.index.revisits import link_revisits
from acquisition.models import Capture, RecordSpan, Resource, WarcFile, WarcImport
from acquisition.signals import import_finished
from acquisition.warc_files import stored_name
from acquisition.worker import disk_space
from core.batches import batches
from core.jobs import drain
from core.leases import Lease, LeaseLostError, RetryPolicy, same_attempt
from crawler.warc.checksums import Checksums
from crawler.warc.limits import Allowance

LEASE = Lease(timedelta(minutes=10))
RETRY = RetryPolicy(max_tries=3)

_ALL_KNOWN = "all-known"

log = logging.getLogger(__name__)


def run_waiting_imports() -> None:
    try:
        drain(next_import, run_import)
    except (OSError, Error) as error:
        if not lacks_room(error):
            raise
        log.warning("An import waits, because the disk is full.")


def next_import() -> WarcImport | None:
    """Return the import whose turn it is. One that has filled the disk waits until there is room to unpack it."""
    room = max(disk_space.free_bytes() - disk_space.FULL_BYTES, 0) if settings.CAPTURES_DIR.exists() else 0
    return _unclaimed().filter(Q(put_off_count=0) | Q(size__lt=room // 2)).order_by("pk").first()


def run_import(source: WarcImport) -> None:
    """Run an import, unless another process is running it. Read the result from the database."""
    is_claimed = False
    try:
        with reserve():
            is_claimed = LEASE.claim_attempt(_unclaimed(), source, state=WarcImport.State.RUNNING, problems=[])
            if is_claimed:
                with at_hand(source), suppress(LeaseLostError):
                    _Run(source).run()
    except (OSError, Error, KeyboardInterrupt) as error:  # not the file's fault, so the periodic job tries again
        if is_claimed:
            changes: dict[str, Any] = {"state": WarcImport.State.WAITING}
            if lacks_room(error):
                changes |= {"put_off_count": source.put_off_count + 1, "problems": [no_room_message()]}
            LEASE.release(same_attempt(source), **changes)
        raise


def no_pages_message() -> str:
    return _("It holds no archived web page or file. Is it a complete WARC, ARC or WACZ file?")


def _unclaimed() -> QuerySet[WarcImport]:
    """Return the imports that may start. A crawl's deliveries go in turn, or two would each capture the same site."""
    earlier = being_imported().filter(crawl=OuterRef("crawl"), pk__lt=OuterRef("pk"))
    under_way = WarcImport.objects.filter(state__in=[WarcImport.State.WAITING, WarcImport.State.RUNNING])
    return LEASE.free(under_way.filter(~Exists(earlier)))


class _Run:
    def __init__(self, source: WarcImport) -> None:
        self._source = source
        self._collection = source.collection
        path = settings.CAPTURES_DIR / source.stored_as
        self._whole = ArchivePart(path, source.size, source.md5, source.sha1, source.sha256)
        self._folder = self._whole.path.parent / f"attempt-{source.attempt}"
        self._allowance = Allowance(source.size)  # for all of a package's files together
        self._problems: list[str] = []
        self._known: list[str] = []
        self._unmatched = 0
        self._held = same_attempt(source)
        self._heartbeat = LEASE.heartbeat(self._held)

    def run(self) -> None:
        self._undo_earlier_attempt()
        try:
            if not RETRY.allows(self._source.attempt - self._source.put_off_count):
                message = _("It was interrupted %d times. Check the server's log and disk.")
                raise ValidationError(message % RETRY.max_tries)
            with refusing_growth(), closing(Spool(self._whole.path.parent)) as spool:
                self._load(self._scans(spool))
        except ValidationError as error:
            self._undo_earlier_attempt()
            results = {"problems": [*self._problems, *error.messages], "unmatched_count": self._unmatched}
            results["known_files"] = self._known if error.code == _ALL_KNOWN else []
            LEASE.finish(self._held, state=WarcImport.State.FAILED, **results)
            shutil.rmtree(self._whole.path.parent, ignore_errors=True)

    def _scans(self, spool: Spool) -> list[Scan]:
        try:
            return [self._scan(part, spool) for part in self._new_parts()]
        except OSError:
            shutil.rmtree(self._folder, ignore_errors=True)  # it may be what has filled the disk
            raise

    def _new_parts(self) -> list[ArchivePart]:
        """Return the WARC files that the collection lacks. One in a WACZ may have come earlier by itself."""
        new: dict[str, ArchivePart] = {}
        unpacker = Unpacker(self._whole, self._folder, self._heartbeat)
        for part in unpacker.parts():
            if WarcFile.objects.of(self._collection).filter(sha256=part.sha256).exists():
                self._known.append(part.sha256)
            else:
                new.setdefault(part.sha256, part)
        self._problems += unpacker.problems()
        if self._known and not new and not self._problems:
            raise ValidationError(_("The collection has all of its WARC files already."), _ALL_KNOWN)
        return list(new.values())

    def _scan(self, part: ArchivePart, spool: Spool) -> Scan:
        scan = best_scan(part, self._folder, spool, self._heartbeat, self._allowance)
        self._problems += scan.problems()
        return scan

    def _sorters(self) -> tuple[Matcher | DeliveryMatcher, Sessions]:
        """Return the objects that assign records to sites and to captures."""
        if crawl := self._source.crawl:
            return DeliveryMatcher(self._source, crawl), DeliveredSessions(self._source, crawl)
        return Matcher(self._collection), Sessions(self._source)

    def _load(self, scans: list[Scan]) -> None:
        matcher, sessions = self._sorters()
        count = new_sites = 0
        repaired: set[int] = set()
        for scan in (scan for scan in scans if scan.count or scan.rendering_count):
            matcher.survey(scan)
            with transaction.atomic():
                LEASE.renew(self._held)
                new_sites += matcher.add_sites(self._source.name, self._source.uploaded_by)
                sums = {name: getattr(scan.part, name) for name in Checksums._fields}
                file = self._source.files.create(name=stored_name(scan.part.path), **sums)
            count += self._index(scan, file, matcher, sessions)
            if scan.rendering_count:
                note_renderings(file, scan.asides())
            repaired |= link_revisits(self._collection, file.pk, scan)
        self._problems += matcher.problems()
        is_empty = not count and not any(scan.rendering_count for scan in scans)
        if is_empty and self._problems:
            raise ValidationError(_("That leaves no archived web page or file, so nothing of it is kept."))
        if is_empty:
            raise ValidationError(no_pages_message())
        with transaction.atomic():
            sessions.catch_up()
            results = {"record_count": count, "new_site_count": new_sites, "problems": self._problems}
            results |= {"known_files": self._known, "remarks": sessions.remarks()}
            LEASE.finish(self._held, state=WarcImport.State.FINISHED, unmatched_count=self._unmatched, **results)
            sessions.finish()
            for batch in batches(repaired - sessions.capture_ids):  # their front pages may have been orphans until now
                for capture in Capture.objects.filter(pk__in=batch, state=Capture.State.FINISHED, attempt=0):
                    describe_capture(capture)
            attach_renderings(self._source)
            import_finished.send(WarcImport, source=self._source)

    def _index(self, scan: Scan, file: WarcFile, matcher: Matcher | DeliveryMatcher, sessions: Sessions) -> int:
        count = 0
        current = -1
        sessions.begin(scan)
        for batch in batches(matcher.owners(scan), 2000):
            with transaction.atomic():
                LEASE.renew(self._held)
                rows, spans = [], []
                for record, site_id in batch:
                    capture_id = site_id and sessions.capture_for(site_id, record)
                    if capture_id != current:
                        current = capture_id
                        spans.append(RecordSpan(file=file, offset=record.offset, capture_id=capture_id or None))
                    if capture_id:
                        rows.append((record, capture_id))
                self._unmatched += len(batch) - len(rows)
                RecordSpan.objects.bulk_create(spans)
                store_rows(file.pk, rows)
                count += len(rows)
        return count

    @transaction.atomic
    def _undo_earlier_attempt(self) -> None:
        LEASE.renew(self._held)
        rows = Resource.objects.filter(file__source=self._source)
        Resource.objects.filter(original__in=rows).update(original=None, is_orphan=True)
        rows.delete()
        self._source.files.all().delete()
        self._source.captures.filter(state=Capture.State.INDEXING).delete()
        self._source.captures.clear()
        self._source.job_parts.all().delete()
        for folder in self._whole.path.parent.glob("attempt-*"):
            shutil.rmtree(folder, ignore_errors=True)
