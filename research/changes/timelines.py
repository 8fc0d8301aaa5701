"""Working out a site's changes from its versions.

A version that is closed between two open ones must leave no trace. So each page's versions are gone through once for
each audience, without those that are closed to it. What closes a whole page, or its latest versions, leaves no gap to
bridge: that is left to the access decision, which is asked of both ends whenever a change is shown.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet, Subquery, TextField, Value
from django.utils.text import Truncator

from access.models import Level, Span
from access.policy.decision import none_of
from access.policy.rules import per_capture_rules, spans_over
from acquisition.models import Capture
from collection.models import Site
from core.batches import batches
from core.db.id_lists import among
from core.jobs import stopping
from crawler.content.differences import NEW, OLD, SAME, Run, words_on
from research.changes.comparisons import passages_between
from research.changes.coverage import Coverage
from research.models import CaptureSummary, Change, Version, Wording

AUDIENCES: dict[int, str] = {
    Level.PUBLIC: "for_public",
    Level.READING_ROOM: "for_reading_room",
    Level.STAFF: "for_staff",
}
DATED = Q(since__isnull=False) | Q(before__isnull=False)  # of spans
BATCH = 200  # pages
EXCERPT_PASSAGES = 3
EXCERPT_LETTERS = 200  # of one run
_COMPLETE = (Wording.Basis.PLAIN, Wording.Basis.RENDERED)


class Sight(NamedTuple):
    """A page as one capture found it. With no version, the capture was whole and lacked it."""

    at: datetime
    capture: int
    version: Version | None = None

    @property
    def wording(self) -> int | None:
        return self.version.wording_id if self.version else None

    @property
    def basis(self) -> str | None:
        return getattr(self.version, "basis", None)


class Step(NamedTuple):
    kind: str
    old: Sight
    new: Sight
    is_of_scripts: bool = False


class Measure(NamedTuple):
    words_added: int
    words_removed: int
    title: str
    excerpt: list[list[Run]]


def steps_of(versions: list[Version], wholes: list[Sight], lacks: Callable[[Sight, Sight], bool]) -> Iterator[Step]:
    """Yield a page's steps, given its versions and the site's whole captures, both oldest first.

    `lacks` says whether a whole capture shows the absence of the page that another sight has.
    """
    last = None
    complete = None  # the last sight that told what scripts add, if only partial ones have followed it
    for version in [*versions, None]:
        sight = version and Sight(version.at, version.capture_id, version)
        start = bisect_right(wholes, last.at, key=_time) if last else 0
        between = wholes[start : bisect_left(wholes, sight.at, key=_time) if sight else None]
        if last and last.wording:
            gone = next((whole for whole in between if lacks(whole, last)), None)
            gone = gone or (sight if sight and not sight.wording else None)
            if gone:
                yield Step(Change.Kind.REMOVED, last, gone)
                last = gone
                complete = None
        if sight and sight.wording:
            if last and last.wording:
                if last.wording != sight.wording:
                    yield Step(Change.Kind.REWRITTEN, last, sight)
                if last.basis == Wording.Basis.PARTIAL and sight.basis in _COMPLETE:
                    yield from _steps_of_scripts(complete, sight)
            elif absent := next((whole for whole in reversed(between) if lacks(whole, sight)), last):
                yield Step(Change.Kind.ADDED, absent, sight)
            else:
                yield Step(Change.Kind.FIRST, Sight(sight.at, sight.capture), sight)
            if sight.basis != Wording.Basis.PARTIAL:
                complete = sight if sight.basis in _COMPLETE else None
        last = sight


def _steps_of_scripts(earlier: Sight | None, sight: Sight) -> Iterator[Step]:
    """Yield the step in what scripts add, which passes over the captures that no browser rendered."""
    if not earlier:
        yield Step(Change.Kind.FIRST, Sight(sight.at, sight.capture), sight, is_of_scripts=True)
    elif earlier.wording != sight.wording:
        yield Step(Change.Kind.REWRITTEN, earlier, sight, is_of_scripts=True)


def work_out(site: Site, since: datetime) -> bool:
    """Bring a site's changes up to date from a time on. Return False if the worker was stopped first."""
    timeline = _Timeline(site, since)
    for pages in batches(sorted(timeline.pages()), BATCH):
        if stopping.is_set():
            return False
        timeline.store(pages)
    return True


def _time(sight: Sight) -> datetime:
    return sight.at


class _Timeline:
    def __init__(self, site: Site, since: datetime) -> None:
        self._site = site
        self._since = since
        self._versions = Version.objects.filter(site=site)
        self._changes = Change.objects.filter(site=site)
        finished = Capture.objects.filter(site=site, state=Capture.State.FINISHED)
        judged = finished.annotate(is_open=none_of(per_capture_rules("").values()))
        self._is_open = dict(judged.values_list("pk", "is_open"))
        # As a value and not a filter, or PostgreSQL may read every site's summaries.
        is_whole = Subquery(CaptureSummary.objects.filter(pk=OuterRef("pk")).values("is_whole"))
        dated = finished.exclude(captured_at=None).values_list("captured_at", "pk", is_whole)
        self._wholes = sorted(Sight(at, pk) for at, pk, whole in dated if whole and pk in self._is_open)
        self._open_wholes = [each for each in self._wholes if self._is_open[each.capture]]
        self._coverage = Coverage()
        self._has_dated_spans = Span.objects.filter(DATED).exists()
        self._measure = lru_cache(1000)(_measure)

    def pages(self) -> set[int]:
        """Return the pages whose changes may differ. A whole capture bears on those that it lacks, too."""
        any_may_be_gone = self._wholes and self._wholes[-1].at >= self._since
        changes = self._changes if any_may_be_gone else self._changes.filter(at__gte=self._since)
        versions = self._versions.filter(at__gte=self._since)
        return {page for rows in (changes, versions) for page in rows.values_list("page", flat=True).distinct()}

    def store(self, pages: list[int]) -> None:
        stored = self._changes.filter(page__in=pages, at__gte=self._since)
        outdated = {_identity(change): change for change in stored.defer("excerpt", "title", "url", "key")}
        fresh = []
        for page, versions in self._histories(pages).items():
            for step, audiences in self._steps(page, versions).items():
                change = self._change_for(step, audiences)
                if outdated.pop(_identity(change), None):
                    continue
                measure = self._measure(step.old.wording, step.new.wording, step.is_of_scripts)
                may_be_empty = step.kind == Change.Kind.REWRITTEN or step.is_of_scripts
                if not may_be_empty or measure.words_added or measure.words_removed:
                    change.words_added, change.words_removed, change.title, change.excerpt = measure
                    fresh.append(change)
        if outdated or fresh:
            with transaction.atomic():
                Change.objects.filter(pk__in=among(change.pk for change in outdated.values())).delete()
                Change.objects.bulk_create(fresh, 200)

    def _histories(self, pages: list[int]) -> dict[int, list[Version]]:
        """Return each page's versions from the last that everyone may see before the time, or else all of them."""
        rows: QuerySet = self._versions.filter(page__in=pages)
        lasts = dict(rows.filter(at__lt=self._since).values_list("page").annotate(Max("at")))
        is_covered = Exists(spans_over(OuterRef("key")).filter(DATED)) if self._has_dated_spans else Value(False)
        basis = Subquery(Wording.objects.filter(pk=OuterRef("wording")).values("basis"))
        rows = rows.annotate(is_covered=is_covered, basis=basis)
        found = [*rows.filter(at__gte=self._since)]
        starts = [each for each in rows.filter(at__in=set(lasts.values())) if lasts.get(each.page) == each.at]
        doubtful = {each.page for each in starts if each.is_covered or not self._is_open.get(each.capture_id)}
        completed = {each.page for each in found if each.basis in _COMPLETE}
        doubtful |= {each.page for each in starts if each.basis == Wording.Basis.PARTIAL and each.page in completed}
        found += [each for each in starts if each.page not in doubtful]
        found += rows.filter(page__in=doubtful, at__lt=self._since)
        histories = defaultdict(list)
        for version in sorted(found, key=lambda each: (each.at, each.capture_id)):
            if version.capture_id in self._is_open:
                histories[version.page].append(version)
        return histories

    def _steps(self, page: int, versions: list[Version]) -> dict[Step, list[str]]:
        """Return a page's steps from the time on, each with the audiences for which it holds."""
        spans = []
        if versions[0].is_covered:  # type: ignore[attr-defined]
            spans = list(spans_over(Value(versions[0].key, TextField())).filter(DATED))
        holders = {version.capture_id for version in versions}

        def lacks(whole: Sight, sight: Sight) -> bool:
            return whole.capture not in holders and self._coverage.lacks(whole.capture, page, sight.capture)

        found = defaultdict(list)
        for level, audience in AUDIENCES.items():
            seen = versions
            wholes = self._wholes
            if level != Level.STAFF:
                closing = [span for span in spans if span.level < level]
                seen = [each for each in versions if self._is_open[each.capture_id] and _is_outside(each.at, closing)]
                wholes = self._open_wholes
                if closing:
                    wholes = [each for each in wholes if _is_outside(each.at, closing)]
            for step in steps_of(seen, wholes, lacks):
                if step.new.at >= self._since:
                    found[step].append(audience)
        return found

    def _change_for(self, step: Step, audiences: list[str]) -> Change:
        versions = [sight.version for sight in (step.new, step.old) if sight.version]
        shown = next(version for version in versions if version.wording_id)
        return Change(
            collection_id=self._site.collection_id,
            site_id=self._site.pk,
            page=shown.page,
            key=shown.key,
            url=shown.url,
            kind=step.kind,
            old=step.old.version,
            old_capture_id=step.old.capture,
            old_at=step.old.at,
            new=step.new.version,
            capture_id=step.new.capture,
            at=step.new.at,
            is_own=shown.is_own,
            is_rendered=any(version.is_rendered for version in versions),
            is_of_scripts=step.is_of_scripts,
            **dict.fromkeys(audiences, True),
        )


def _is_outside(at: datetime, spans: list[Span]) -> bool:
    return all((span.since and at < span.since) or (span.before and at >= span.before) for span in spans)


def _identity(change: Change) -> tuple:
    ends = (change.old_id, change.old_capture_id, change.old_at, change.new_id, change.capture_id, change.at)
    audiences = (getattr(change, name) for name in AUDIENCES.values())
    return (change.page, str(change.kind), change.is_of_scripts, *ends, *audiences)


def _measure(old_id: int | None, new_id: int | None, of_scripts: bool) -> Measure:
    """Compare two wordings. Raises Wording.DoesNotExist if one has just been erased."""
    old, new = (Wording.objects.defer("words", "scripted_words").get(pk=pk) if pk else None for pk in (old_id, new_id))
    changed = [passage for passage in passages_between(old, new, of_scripts=of_scripts) if passage.is_changed]
    title = next(wording.title for wording in (new, old) if wording)
    shown = changed if old and new else [passage for passage in changed if passage.runs[0].text != title]
    excerpt = [_shortened(passage.runs) for passage in shown[:EXCERPT_PASSAGES]]
    return Measure(words_on(NEW, changed), words_on(OLD, changed), title, excerpt)


def _shortened(runs: list[Run]) -> list[Run]:
    """Return the start of a passage, in which words that stayed take little room."""
    kept = []
    for side, text in runs[:12]:
        if side == SAME and len(text) > EXCERPT_LETTERS:
            text = f"{text[:60].rpartition(' ')[0]} … {text[-60:].partition(' ')[2]}"
        kept.append(Run(side, Truncator(text).chars(EXCERPT_LETTERS)))
    return kept
