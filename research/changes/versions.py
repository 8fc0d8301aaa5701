"""Reading each capture's pages once, and again when the capture has become another."""

import logging
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.db.models import Exists, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from acquisition.content import may_be_rendered
from acquisition.models import Capture, Resource
from catalog.fulltext.quotations import quoting_closed
from catalog.models import Unrendered
from core.batches import batches
from core.db.id_lists import among, ids_of
from core.jobs import stopping
from crawler.shortages import raise_if_shortage
from crawler.surt import url_key
from crawler.warc.reader import DamagedRecordError
from qa.models import Check
from qa.models.checks import Code
from research.changes.additions import Shown
from research.changes.coverage import NOT_THERE, coverage_of
from research.changes.pages import OwnPages, checksum_of, page_number
from research.changes.wordings import read_wording
from research.models import CaptureSummary, StaleSite, Version, Wording

BEGINNING = datetime(1, 1, 2, tzinfo=UTC)
BATCH = 50  # pages
RETRY_AFTER = timedelta(hours=1)
MOVED = (301, 308)
_TYPES = ("text/html", "application/xhtml+xml", "application/pdf", "application/x-pdf")
_STANDING = ("site", "state", "is_test", "withheld", "staff_only", "url_count", "captured_at", "has_renderings")
# With these findings, a capture may have ended well and yet not have seen the site's links.
_UNSOUND = {Code.BLOCKED, Code.NEEDS_BROWSER, Code.SIGN_IN_FAILED, Code.SIGN_IN_UNCONFIRMED, Code.STEP_FAILED}

log = logging.getLogger(__name__)


def notice(captures: QuerySet[Capture]) -> None:
    """Make those of these captures due that are new, or differ from what they were."""
    ended = captures.exclude(state__in=Capture.UNDER_WAY).annotate(
        is_unrendered=Exists(Unrendered.objects.filter(pk=OuterRef("pk")))
    )
    now = timezone.now()
    for ids in batches(ids_of(ended)):
        known = dict(CaptureSummary.objects.filter(pk__in=ids).values_list("pk", "standing"))
        sound = _sound_among(ids)
        due = []
        for pk, *facts in ended.filter(pk__in=ids).values_list("pk", "is_unrendered", *_STANDING):
            standing = checksum_of(facts, pk in sound)
            if known.get(pk) != standing:
                due.append(CaptureSummary(capture_id=pk, standing=standing, due_at=now))
        CaptureSummary.objects.bulk_create(
            due, update_conflicts=True, unique_fields=["capture"], update_fields=["standing", "due_at"]
        )


def make_due(capture_ids: Iterable[int]) -> None:
    CaptureSummary.objects.filter(pk__in=among(capture_ids)).update(due_at=timezone.now())


def next_due() -> CaptureSummary | None:
    """Return the capture to read next. What has just come goes before an upgrade's backlog, taken oldest first."""
    due = CaptureSummary.objects.filter(due_at__isnull=False, due_at__lte=timezone.now())
    return due.select_related("capture__site").defer("reached", "missed").order_by("-due_at", "pk").first()


def read_capture(summary: CaptureSummary) -> None:
    """Bring a capture's versions and summary up to date, and mark its site as stale from then on."""
    capture = summary.capture
    versions = Version.objects.filter(capture=capture)
    with transaction.atomic():
        _mark_stale(capture)
        versions.exclude(site=capture.site_id).update(site=capture.site_id)
    is_finished = capture.state == Capture.State.FINISHED
    is_quoting = Unrendered.objects.filter(pk=capture.pk).exists
    with_renderings = may_be_rendered(capture) and not (is_quoting() or quoting_closed({capture.pk}))
    if with_renderings != summary.with_renderings:
        with transaction.atomic():
            drop(versions)
            CaptureSummary.objects.filter(pk=summary.pk).update(with_renderings=with_renderings)
    drop(versions.filter(is_rendered=True, wording__basis=Wording.Basis.PARTIAL))  # a rendering may be readable by now
    wanted = _pages_of(capture) if is_finished else set()
    held = set(ids_of(versions))
    drop(versions.filter(pk__in=among(held - wanted)))
    reader = _Reader(capture, with_renderings)
    for ids in batches(sorted(wanted - held), BATCH):
        if stopping.is_set():
            return
        reader.read(ids)
    coverage = coverage_of(capture, is_sound=bool(_sound_among([capture.pk]))) if is_finished else {"is_whole": False}
    with transaction.atomic():
        CaptureSummary.objects.filter(pk=summary.pk).update(**coverage)
        again = timezone.now() + RETRY_AFTER if reader.must_retry else None
        CaptureSummary.objects.filter(pk=summary.pk, due_at=summary.due_at).update(due_at=again)
        _mark_stale(capture)


@transaction.atomic
def drop(versions: QuerySet[Version]) -> None:
    """Delete versions, the changes that rest on them, and the wordings that nothing else holds."""
    firsts = list(versions.values_list("site").annotate(Min("at")))
    if firsts:
        StaleSite.objects.bulk_create(StaleSite(site_id=site, since=at) for site, at in firsts)
        wordings = ids_of(versions.exclude(wording=None), "wording")
        versions.delete()
        forget(Wording.objects.filter(pk__in=among(wordings)))


def forget(wordings: QuerySet[Wording]) -> None:
    """Delete those of these wordings that no version holds."""
    unheld = wordings.filter(~Exists(Version.objects.filter(wording=OuterRef("pk"))))
    for ids in batches(ids_of(unheld)):
        unheld.filter(pk__in=ids).only("pk").delete()


def _mark_stale(capture: Capture) -> None:
    firsts = Version.objects.filter(capture=capture).values_list("site").annotate(Min("at"))
    marks = {capture.site_id: capture.at} | {site: min(at, capture.at) for site, at in firsts}
    StaleSite.objects.bulk_create(StaleSite(site_id=site, since=at) for site, at in marks.items())


def _sound_among(capture_ids: list[int]) -> set[int]:
    checked = Check.objects.filter(pk__in=capture_ids, checked_at__isnull=False).values_list("pk", "codes")
    return {pk for pk, codes in checked if _UNSOUND.isdisjoint(codes.split(";"))}


def _pages_of(capture: Capture) -> set[int]:
    """Return, for each page, the resource that says the most: its text, or else that it is not there."""
    telling = Q(status=200, mime__in=_TYPES) | Q(status__in=(*NOT_THERE, *MOVED))
    rows = capture.resources.filter(telling, method="GET", is_orphan=False, url__startswith="http")
    best = {}
    for pk, key, status, redirect in rows.order_by("-status", "-url", "pk").values_list(
        "pk", "key", "status", "redirect"
    ):
        stays = status in MOVED and (not redirect or url_key(redirect) == key)  # as from http to https
        if not stays and not key.endswith(")/robots.txt"):
            best[key] = pk
    return set(best.values())


class _Reader:
    def __init__(self, capture: Capture, with_renderings: bool) -> None:
        self._capture = capture
        self._with_renderings = with_renderings
        self._own = OwnPages(capture)
        self._shown = Shown(capture)
        self.must_retry = False

    def read(self, ids: list[int]) -> None:
        """Store a version for each of these resources. A payload that the page has had before is not read again."""
        resources = list(Resource.objects.filter(pk__in=ids).select_related("file", "original__file"))
        sources = {each.pk: checksum_of(self._capture.site_id, each.key, each.digest) for each in resources}
        stored = Wording.objects.filter(source__in=sources.values())
        known = {wording.source: wording for wording in stored.only("source", "basis")}
        versions = []
        fresh = []
        for resource in resources:
            version = self._version_of(resource)
            if resource.status != 200:
                versions.append(version)
                continue
            source = sources[resource.pk]
            wording = self._wording_of(resource, source, known.get(source) if resource.digest else None, version)
            if wording and wording.pk:
                version.wording_id = wording.pk
                versions.append(version)
            elif wording:
                fresh.append((version, wording))
        with transaction.atomic():
            Wording.objects.bulk_create(
                {wording.checksum: wording for _version, wording in fresh}.values(),
                update_conflicts=True,
                unique_fields=["checksum"],
                update_fields=["source"],
            )
            stored = Wording.objects.filter(checksum__in=[wording.checksum for _version, wording in fresh])
            numbers = dict(stored.values_list("checksum", "pk"))
            for version, wording in fresh:
                version.wording_id = numbers[wording.checksum]
                versions.append(version)
            if any(wording.scripted for _version, wording in fresh) and self._awaits_erasure(ids):
                self.must_retry = True  # an erasure came while they were read, and a browser may have shown its words
                transaction.set_rollback(True)
            else:
                Version.objects.bulk_create(versions)

    def _awaits_erasure(self, ids: list[int]) -> bool:
        return Resource.objects.filter(pk__in=ids, file__awaits_erasure=True).exists()

    def _version_of(self, resource: Resource) -> Version:
        return Version(
            resource_id=resource.pk,
            capture_id=self._capture.pk,
            site_id=self._capture.site_id,
            page=page_number(resource.key),
            key=resource.key,
            url=resource.url,
            at=resource.at,
            is_own=resource.url in self._own,
            is_rendered=False,
        )

    def _wording_of(self, resource: Resource, source: str, known: Wording | None, version: Version) -> Wording | None:
        """Return the wording that its payload is known to give, unless a browser may add to that, or else a new one."""
        if known and known.basis == Wording.Basis.PLAIN:
            return known
        wording = known
        try:
            rendering = self._shown.of(resource) if self._with_renderings and "html" in resource.mime else None
            if rendering or not known:
                wording, version.is_rendered = read_wording(resource, source, rendering)
        except Exception as error:  # one bad page must not stop the rest
            raise_if_shortage(error)
            log.warning("The changes of %s cannot be worked out: %r", resource.url, error)
            self.must_retry |= isinstance(error, OSError) and not isinstance(error, DamagedRecordError)
            return None
        is_incomplete = not wording or wording.basis == Wording.Basis.PARTIAL
        if is_incomplete and self._with_renderings and resource.file.awaits_erasure:  # no rendering is read till then
            version.is_rendered = self.must_retry = True
        return wording
