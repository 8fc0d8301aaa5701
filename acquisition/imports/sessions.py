"""Cutting a site's imported records into captures."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Max, Min, Q, Sum
from django.utils.translation import gettext as _

from acquisition.captures.sign_ins import MARKS
from acquisition.imports.scan import Scan
from acquisition.models import Capture, Resource, WarcImport
from acquisition.signals import captures_finished
from collection.timeline import note
from crawler.surt import url_key
from crawler.warc.reader import Found

GAP = timedelta(minutes=30)  # a longer silence begins another capture


@dataclass
class _Session:
    capture_id: int
    first: datetime
    last: datetime


class Sessions:
    """Assigns records to captures. A crawl often spans several files, so they may join those of earlier imports."""

    def __init__(self, source: WarcImport) -> None:
        self._source = source
        self._by_site: dict[tuple[int, bool], list[_Session]] = {}  # and by whether they signed in
        self._marked: set[int] = set()
        self.capture_ids: set[int] = set()

    def begin(self, scan: Scan) -> None:
        """Turn to the next file."""
        self._scan = scan

    def capture_for(self, site_id: int, record: Found) -> int:
        """Return a record's capture. One that takes a record which was made signed in is for staff only."""
        capture_id = self._find(site_id, record.at, signed_in=record.is_signed_in)
        if record.is_signed_in and capture_id not in self._marked:
            self._marked.add(capture_id)
            Capture.objects.filter(pk=capture_id).update(**MARKS)
        if capture_id not in self.capture_ids:
            self.capture_ids.add(capture_id)
            self._source.captures.add(capture_id)
        return capture_id

    def finish(self) -> None:
        """End the captures. Call this inside the transaction that finishes the import."""
        for capture in self._source.captures.select_related("site"):
            describe_capture(capture)
            details = {"date": f"{capture.captured_at:%Y-%m-%d}", "name": self._source}
            text = _("Capture of %(date)s imported from %(name)s") % details
            note([capture.site_id], self._source.uploaded_by, "capture-imported", text)

    def _find(self, site_id: int, at: datetime, *, signed_in: bool) -> int:
        key = (site_id, signed_in)
        if key not in self._by_site:
            earlier = Capture.objects.filter(site=site_id, attempt=0, state=Capture.State.FINISHED)
            earlier = earlier.filter(staff_only=signed_in)
            if self._source.holds_captures:  # what joined a capture that may be open would show at once
                launched = Q(site__collection__launched_at__isnull=False)
                launched |= Q(site__producer__type__launched_at__isnull=False)
                earlier = earlier.exclude(launched, site__published_at__isnull=False, withheld=False)
            spans = earlier.exclude(imports__crawl__isnull=False).values_list("pk", "started_at", "finished_at")
            self._by_site[key] = [_Session(pk, first, last) for pk, first, last in spans if first and last]
        sessions = self._by_site[key]
        found = next((each for each in reversed(sessions) if each.first - at <= GAP and at - each.last <= GAP), None)
        if not found:
            found = _Session(self._new(site_id), at, at)
            sessions.append(found)
        found.first, found.last = min(found.first, at), max(found.last, at)
        return found.capture_id

    def _new(self, site_id: int) -> int:
        details = {"state": Capture.State.INDEXING, "requested_by": self._source.uploaded_by}
        return Capture.objects.create(site_id=site_id, crawl_settings={}, **details).pk


def describe_capture(capture: Capture, failure: str = "") -> None:
    """Take its times, totals and entry page from its resources, and announce it."""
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
    captures_finished.send(Capture, captures=[capture])


def _entry_of(capture: Capture) -> Resource:
    rows = capture.resources.order_by("at", "pk")
    whole = rows.filter(status=200, is_orphan=False)
    seeds = [url_key(url) for url in capture.site.seeds.values_list("url", flat=True)]
    pages = whole.filter(mime__contains="html", method="GET")
    at_seed = whole.filter(key__in=seeds, method="GET")
    choices = (at_seed, pages, whole.exclude(url__endswith="/robots.txt"), rows.filter(is_orphan=False), rows)
    return next(filter(None, (choice.first() for choice in choices)))
