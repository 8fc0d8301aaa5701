"""Cutting a site's imported records into captures: one for each crawl job, or else for each spell of activity."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Count, Max, Min, Q, Sum
from django.utils.translation import gettext as _

from acquisition.captures.sign_ins import MARKS
from acquisition.imports.grouping import GAP, Session, remarks_on
from acquisition.imports.jobs import Job, job_of, run_of
from acquisition.imports.scan import Scan
from acquisition.models import Capture, JobPart, RecordSpan, Resource, WarcImport
from acquisition.signals import captures_finished
from collection.audit.log import Kind, record_on_sites
from collection.models import Collection, Site
from collection.timeline import note
from core.batches import batches
from core.web.pieces import moment
from crawler.surt import url_key
from crawler.warc.reader import Aside, Found


@dataclass
class _Part:
    """The records between one warcinfo record and the next: as a rule, a whole file."""

    job: Job | None
    opened_at: datetime
    since: datetime | None = None  # the run of its job began then, and the next run at `until`, if we know of others
    until: datetime | None = None
    sessions: dict[tuple[int, bool], Session] = field(default_factory=dict)  # each site's latest

    @property
    def patience(self) -> timedelta:
        return self.job.patience if self.job else GAP

    def takes(self, session: Session, at: datetime) -> bool:
        """Return whether a session is near enough, and of the same run of the same job, or both know of none."""
        if session.distance(at) > self.patience:
            return False
        if not self.job:
            return not session.files
        return any(
            job == self.job.key and (not self.since or at >= self.since) and (not self.until or at < self.until)
            for job, at in session.files
        )


class Sessions:
    """Assigns records to captures. A crawl often spans several files, so they may join those of earlier imports."""

    def __init__(self, source: WarcImport) -> None:
        self._source = source
        self._by_site: dict[tuple[int, bool], list[Session]] = {}  # and by whether they signed in
        self._marked: set[int] = set()
        self._infos: Iterator[Aside] = iter(())
        self._next_info: Aside | None = None
        self._part: _Part | None = None
        self._begun: list[tuple[tuple[int, bool], _Part, Session]] = []  # the new captures of jobs
        self._finished = WarcImport.objects.filter(collection=source.collection_id, state=WarcImport.State.FINISHED)
        self._finished_count = self._finished.count()
        self.capture_ids: set[int] = set()

    def begin(self, scan: Scan) -> None:
        """Turn to the next file."""
        self._file = scan.part
        self._infos = (each for each in scan.asides() if each.kind == "warcinfo")
        self._next_info = next(self._infos, None)
        self._part = None

    def capture_for(self, site_id: int, record: Found) -> int:
        """Return a record's capture. One that takes a record which was made signed in is for staff only."""
        capture_id = self._find(site_id, record)
        if record.is_signed_in and capture_id not in self._marked:
            self._marked.add(capture_id)
            Capture.objects.filter(pk=capture_id).update(**MARKS)
        if capture_id not in self.capture_ids:
            self.capture_ids.add(capture_id)
            self._source.captures.add(capture_id)
        return capture_id

    def catch_up(self) -> None:
        """Join the captures that other imports made of the same jobs meanwhile. Call it in the last transaction."""
        if not self._begun:
            return
        Collection.objects.select_for_update(no_key=True).get(pk=self._source.collection_id)  # so they finish in turn
        if self._finished.count() == self._finished_count:
            return
        for key, part, session in self._begun:
            twins = (each for each in self._earlier(*key) if part.takes(each, session.first) and each.may_grow)
            if twin := next(twins, None):
                for model in (Resource, RecordSpan, JobPart):
                    model.objects.filter(capture=session.capture_id).update(capture=twin.capture_id)
                Capture.objects.filter(pk=session.capture_id).delete()
                self._source.captures.add(twin.capture_id)
                session.is_new = False
                session.first = min(session.first, twin.first)

    def finish(self) -> None:
        """End the captures. Call this inside the transaction that finishes the import."""
        withheld = {each.capture_id for own in self._by_site.values() for each in own if each.has_deleted_twin}
        for captures in batches(self._source.captures.select_related("site"), 100):
            for capture in captures:
                _describe(capture)
            captures_finished.send(Capture, captures=captures)
            for capture in captures:
                details = {"date": f"{capture.captured_at:%Y-%m-%d}", "name": self._source}
                text = _("Capture of %(date)s imported from %(name)s") % details
                note([capture.site_id], self._source.uploaded_by, "capture-imported", text)
                if capture.pk in withheld:
                    text = _("The capture of %s is withheld: another part of its crawl was deleted.")
                    text %= moment(capture.at)
                    record_on_sites([capture.site_id], Kind.ACCESS, "withheld", text, self._source.uploaded_by)
                    note([capture.site_id], None, "withheld", text)

    def remarks(self) -> list[str]:
        """Return sentences on what was joined and what was split."""
        return remarks_on((site_id, sessions) for (site_id, _signed_in), sessions in self._by_site.items())

    def _find(self, site_id: int, record: Found) -> int:
        part = self._part
        if not part or (self._next_info and self._next_info.offset < record.offset):
            part = self._part = self._next_part(record)
        key = (site_id, record.is_signed_in)
        session = part.sessions.get(key)
        if not session or session.distance(record.at) > part.patience:
            session = part.sessions[key] = self._session_for(key, part, record.at)
        session.take(record.at)
        return session.capture_id

    def _next_part(self, record: Found) -> _Part:
        info = None
        while self._next_info and self._next_info.offset < record.offset:
            info = self._next_info
            self._next_info = next(self._infos, None)
        package = (
            (f"{self._source.sha256} {self._file.package}"[:250], self._file.package) if self._file.package else None
        )
        job = job_of(info, self._file.path.name, self._source.crawl_number, package)
        part = _Part(job, (info and info.at) or record.at)
        if job and job.serial is not None:
            known = JobPart.objects.filter(
                source__collection=self._source.collection_id, job=job.key, writer=job.writer
            )
            files = set(known.exclude(serial=None).values_list("opened_at", "serial"))
            run = run_of(files, (part.opened_at, job.serial))
            part.since = run[0][0] if any(file < run[0] for file in files) else None
            part.until = min((file[0] for file in files if file > run[-1]), default=None)
        return part

    def _session_for(self, key: tuple[int, bool], part: _Part, at: datetime) -> Session:
        if key not in self._by_site:
            self._by_site[key] = self._earlier(*key)
        sessions = self._by_site[key]
        job = part.job
        near = [each for each in sessions if part.takes(each, at)]
        session = min((each for each in near if each.may_grow), key=lambda each: each.distance(at), default=None)
        if not session:
            is_unwanted = any(each.is_deleted for each in near)
            session = Session(self._new(key[0], withheld=is_unwanted), at, at, is_new=True)
            session.has_open_twin = any(each.is_open for each in near)
            session.has_deleted_twin = is_unwanted
            sessions.append(session)
            if job:
                self._begun.append((key, part, session))
        session.part_count += 1
        if job:
            session.label = job.label
            session.files.add((job.key, part.opened_at))
            details = {"job": job.key, "writer": job.writer, "serial": job.serial, "opened_at": part.opened_at}
            self._source.job_parts.create(capture_id=session.capture_id, **details)
        return session

    def _earlier(self, site_id: int, signed_in: bool) -> list[Session]:
        states = (Capture.State.FINISHED, Capture.State.DELETED)
        earlier = Capture.objects.filter(site=site_id, attempt=0, state__in=states, staff_only=signed_in)
        earlier = earlier.exclude(imports__crawl__isnull=False)
        is_listed = not Site.objects.filter(pk=site_id, collection=self._source.collection_id).exists()
        if is_listed:  # a file must not add to what another collection has imported
            earlier = earlier.filter(pk__in=self._finished.values("captures"))
        open_ids: set[int] = set()
        if self._source.holds_captures or is_listed:  # what joined a capture that may be open would show at once
            launched = Q(site__collection__launched_at__isnull=False)
            launched |= Q(site__producer__type__launched_at__isnull=False)
            may_be_open = earlier.filter(launched, site__published_at__isnull=False, withheld=False)
            may_be_open = may_be_open.filter(state=Capture.State.FINISHED)
            open_ids = set(may_be_open.values_list("pk", flat=True))
        files = defaultdict(set)
        for pk, job, at in JobPart.objects.filter(capture__site=site_id).values_list("capture", "job", "opened_at"):
            files[pk].add((job, at))
        spans = earlier.values_list("pk", "started_at", "finished_at", "state")
        return [
            Session(pk, first, last, files[pk], is_open=pk in open_ids, is_deleted=state == Capture.State.DELETED)
            for pk, first, last, state in spans
            if first and last
        ]

    def _new(self, site_id: int, withheld: bool = False) -> int:
        details = {"state": Capture.State.INDEXING, "requested_by": self._source.uploaded_by, "withheld": withheld}
        return Capture.objects.create(site_id=site_id, crawl_settings={}, **details).pk


def describe_capture(capture: Capture, failure: str = "") -> None:
    """Take its times, totals and entry page from its resources, and announce it."""
    _describe(capture, failure)
    captures_finished.send(Capture, captures=[capture])


def _describe(capture: Capture, failure: str = "") -> None:
    totals = capture.resources.aggregate(
        started_at=Min("at"),
        finished_at=Max("at"),
        url_count=Count("pk"),
        byte_count=Sum("size"),
        error_count=Count("pk", filter=Q(status__gte=400)),
    )
    results = totals | {"state": Capture.State.FAILED, "message": failure}
    if not failure:
        entry = _entry_of(capture)
        results |= {"state": Capture.State.FINISHED, "entry_url": entry.url, "captured_at": entry.at}
    Capture.objects.filter(pk=capture.pk).update(**results)
    vars(capture).update(results)


def _entry_of(capture: Capture) -> Resource:
    rows = capture.resources.order_by("at", "pk")
    whole = rows.filter(status=200, is_orphan=False)
    seeds = [url_key(url) for url in capture.site.seeds.values_list("url", flat=True)]
    pages = whole.filter(mime__contains="html", method="GET")
    at_seed = whole.filter(key__in=seeds, method="GET")
    choices = (at_seed, pages, whole.exclude(url__endswith="/robots.txt"), rows.filter(is_orphan=False), rows)
    return next(filter(None, (choice.first() for choice in choices)))
