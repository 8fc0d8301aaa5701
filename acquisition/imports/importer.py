"""Running an import: claim it, unpack it, read it, give its records to sites and captures, and report."""

import shutil
import time
from contextlib import ExitStack, closing
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import Error, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.agents.captures import DeliveredSessions
from acquisition.agents.matching import DeliveryMatcher
from acquisition.agents.overdue import being_imported
from acquisition.imports.containers import ArchivePart, parts_of
from acquisition.imports.matching import Matcher
from acquisition.imports.rows import link_revisits, resource_for
from acquisition.imports.scan import Scan, best_scan
from acquisition.imports.sessions import Sessions, describe_capture
from acquisition.models import Capture, RecordSpan, Resource, WarcFile, WarcImport
from acquisition.signals import import_finished
from acquisition.warc_files import stored_name
from core.batches import batches

LEASE = timedelta(minutes=10)
MAX_ATTEMPTS = 3


class _ClaimLostError(Exception):
    """This process stalled, and another has taken over."""


def unclaimed() -> QuerySet[WarcImport]:
    """One crawl's deliveries are read in turn, or two workers would each make a capture of the same site."""
    earlier = being_imported().filter(crawl=OuterRef("crawl"), pk__lt=OuterRef("pk"))
    lapsed = Q(state=WarcImport.State.RUNNING, lease_until__lt=timezone.now())
    return WarcImport.objects.filter(Q(state=WarcImport.State.WAITING) | lapsed, ~Exists(earlier))


def run_import(source: WarcImport) -> None:
    """Does nothing if another process is at it. Read the result from the database."""
    mine = unclaimed().filter(pk=source.pk, attempt=source.attempt)
    source.attempt += 1
    if mine.update(state=WarcImport.State.RUNNING, attempt=source.attempt, lease_until=timezone.now() + LEASE):
        run = _Run(source)
        try:
            run.run()
        except _ClaimLostError:
            return
        except (OSError, Error, KeyboardInterrupt):  # not the file's fault, so the next sweep tries again
            run.keep_claim(state=WarcImport.State.WAITING)
            raise


class _Run:
    def __init__(self, source: WarcImport) -> None:
        self._source, self._collection = source, source.collection
        self._whole = ArchivePart(
            settings.CAPTURES_DIR / source.stored_as, source.size, source.md5, source.sha1, source.sha256
        )
        self._folder = self._whole.path.parent / f"attempt-{source.attempt}"
        self._problems: list[str] = []
        self._unmatched = 0
        self._renewed = time.monotonic()

    def run(self) -> None:
        self._undo_earlier_attempt()
        try:
            if self._source.attempt > MAX_ATTEMPTS:
                raise ValidationError(_("It was interrupted %d times. Check the server's log and disk.") % MAX_ATTEMPTS)
            with ExitStack() as scans:
                self._load([scans.enter_context(closing(self._scan(part))) for part in self._new_parts()])
        except ValidationError as error:
            self._undo_earlier_attempt()
            problems = [*self._problems, *error.messages]
            self.keep_claim(state=WarcImport.State.FAILED, problems=problems, unmatched_count=self._unmatched)
            shutil.rmtree(self._whole.path.parent, ignore_errors=True)

    def keep_claim(self, **changes: Any) -> None:
        ours = WarcImport.objects.filter(pk=self._source.pk, attempt=self._source.attempt)
        if not ours.update(lease_until=timezone.now() + LEASE, **changes):
            raise _ClaimLostError
        self._renewed = time.monotonic()

    def _heartbeat(self) -> None:
        if time.monotonic() - self._renewed > 10:
            self.keep_claim()

    def _new_parts(self) -> list[ArchivePart]:
        """A WACZ may hold files that came earlier by themselves, or the other way round."""
        new: dict[str, ArchivePart] = {}
        for part in parts_of(self._whole, self._folder):
            self._heartbeat()
            if not WarcFile.objects.of(self._collection).filter(sha256=part.sha256).exists():
                new.setdefault(part.sha256, part)
        if not new:
            raise ValidationError(_("The collection has all of its WARC files already."))
        return list(new.values())

    def _scan(self, part: ArchivePart) -> Scan:
        scan = best_scan(part, self._folder, self._heartbeat)
        self._problems += scan.problems()
        return scan

    def _sorters(self) -> tuple[Matcher | DeliveryMatcher, Sessions]:
        """What gives records to sites, and to captures."""
        if crawl := self._source.crawl:
            return DeliveryMatcher(self._source, crawl), DeliveredSessions(self._source, crawl)
        return Matcher(self._collection), Sessions(self._source)

    def _load(self, scans: list[Scan]) -> None:
        (matcher, sessions), count, new_sites = self._sorters(), 0, 0
        mended: set[int] = set()
        for scan in (scan for scan in scans if scan.count):
            matcher.survey(scan)
            with transaction.atomic():
                self.keep_claim()
                new_sites += matcher.add_sites(self._source.name, self._source.uploaded_by)
                details = scan.part._asdict()
                file = self._source.files.create(name=stored_name(details.pop("path")), **details)
            count += self._index(scan, file, matcher, sessions)
            mended |= link_revisits(self._collection, file.pk, scan)
        self._problems += matcher.problems()
        if not count and self._problems:
            raise ValidationError(_("That leaves no archived web page or file, so nothing of it is kept."))
        if not count:
            raise ValidationError(
                _("It holds no archived web page or file. Is it a WARC, ARC or WACZ file, and is it whole?")
            )
        with transaction.atomic():
            results = {"record_count": count, "new_site_count": new_sites, "problems": self._problems}
            self.keep_claim(state=WarcImport.State.FINISHED, unmatched_count=self._unmatched, **results)
            sessions.finish()
            for batch in batches(mended - sessions.capture_ids):  # their front pages may have been orphans until now
                for capture in Capture.objects.filter(pk__in=batch, state=Capture.State.FINISHED, attempt=0):
                    describe_capture(capture)
            import_finished.send(WarcImport, source=self._source)

    def _index(self, scan: Scan, file: WarcFile, matcher: Matcher | DeliveryMatcher, sessions: Sessions) -> int:
        count, current = 0, -1
        for batch in batches(matcher.owners(scan), 2000):
            with transaction.atomic():
                self.keep_claim()
                rows, spans = [], []
                for record, site_id in batch:
                    if (capture_id := site_id and sessions.capture_for(site_id, record.at)) != current:
                        spans.append(
                            RecordSpan(file=file, offset=record.offset, capture_id=(current := capture_id) or None)
                        )
                    if capture_id:
                        rows.append(resource_for(record, file.pk, capture_id))
                self._unmatched += len(batch) - len(rows)
                RecordSpan.objects.bulk_create(spans)
                count += len(Resource.objects.bulk_create(rows))
        return count

    @transaction.atomic
    def _undo_earlier_attempt(self) -> None:
        self.keep_claim()
        rows = Resource.objects.filter(file__source=self._source)
        Resource.objects.filter(original__in=rows).update(original=None, is_orphan=True)
        rows.delete()
        self._source.files.all().delete()
        self._source.captures.filter(state=Capture.State.INDEXING).delete()
        self._source.captures.clear()
        for folder in self._whole.path.parent.glob("attempt-*"):
            shutil.rmtree(folder, ignore_errors=True)
