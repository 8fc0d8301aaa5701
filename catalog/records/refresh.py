"""Drafting records, and keeping them in step with their sites, captures and access."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, F, Max, Min, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce, ExtractYear
from django.utils import timezone

from access.policy.decision import PUBLIC, condition, datable_captures, listed, quotable_captures
from acquisition.models import Capture
from catalog.models import Record
from catalog.models.records import UNMERGED
from catalog.records.derived_fields import Composer, locked, store
from catalog.records.front_pages import NO_PAGE, kept_captures, nearest, read_front_pages
from collection.models import Collection, Site
from core.batches import batches
from core.db.id_lists import ids_of
from core.db.writers import insert_rows
from crawler.content.html import Description

_FROM_CAPTURES = ("source", "page_title", "page_description", "page_language")
_DATES = ("first_captured", "last_captured", "years")

Sources = dict[int, tuple[int | None, Description]]  # by record: the open capture, if any, and what its page says


def draft_records(site_ids: Iterable[int]) -> None:
    """Give each of these sites a draft, unless it has a record or is a listing."""
    composer = Composer()
    for batch in batches(site_ids):  # as bare rows, since a long list is approved in one go
        unrecorded = Site.objects.filter(pk__in=batch, record=None, listing_of=None).order_by("pk")
        if drafts := composer.drafts(unrecorded):
            insert_rows(Record(stale=False), list(drafts[0]), [tuple(draft.values()) for draft in drafts])
            recompose(Record.objects.filter(site__in=batch, site__listed__isnull=False), composer)


@transaction.atomic(savepoint=False)
def recompose(records: QuerySet[Record], composer: Composer) -> None:
    """Work out at most a batch of records afresh, without reading any page."""
    if chosen := locked(records):
        composer.compose(chosen)
        store(chosen, ())


def refresh_stale(records: QuerySet[Record]) -> None:
    """Bring stale records up to date. A front page is read only when another capture has become the one to describe."""
    for batch in batches(list(records.filter(stale=True).values_list("pk", flat=True)), 200):
        # First: a capture that ends meanwhile marks it again.
        if not Record.objects.filter(pk__in=batch, stale=True).update(stale=False):
            continue  # another job has done these
        try:
            _refresh(Record.objects.filter(pk__in=batch))
        except BaseException:
            Record.objects.filter(pk__in=batch).update(stale=True)
            raise


def refresh_all(collection: Collection) -> int:
    """Refresh all of a collection's records, and return how many it has."""
    records = Record.objects.filter(site__collection=collection)
    count = records.update(stale=True)
    refresh_stale(records)
    return count


def follow_access(records: QuerySet[Record]) -> int:
    """Drop at once the words of pages that have closed. Return how many records now wait for another page's."""
    follow_conditions(records)
    return _mark_behind(records)


def follow_conditions(records: QuerySet[Record]) -> list[int]:
    """Do the part of `follow_access` that reads few captures. Return the ids of records whose condition changed."""
    _forget_closed(records)
    note_public(records)
    now = Subquery(Site.objects.filter(pk=OuterRef("site")).values_list(condition()))
    moved = ids_of(records.exclude(public_since=None).alias(now=now).exclude(condition=F("now")))
    for batch in batches(moved):
        Record.objects.filter(pk__in=batch).update(condition=now, updated_at=timezone.now())  # for harvesters
    return moved


def _mark_behind(records: QuerySet[Record]) -> int:
    wanted = Coalesce(nearest(quotable_captures(PUBLIC)), 0)
    behind = records.alias(wanted=wanted).exclude(wanted=Coalesce("source", 0))
    return Record.objects.filter(pk__in=behind.values("pk")).update(stale=True)


def note_public(records: QuerySet[Record]) -> None:
    """Note when records first become public. From then on their addresses answer, and harvesters hear of changes."""
    now = timezone.now()
    new = records.filter(listed(PUBLIC, "site__"), UNMERGED, public_since=None)
    new.update(public_since=now, updated_at=now)


@transaction.atomic
def forget_pages(records: QuerySet[Record]) -> None:
    """Drop the words that these records took from a page. They are then due to look for another."""
    for batch in batches(list(records.values_list("pk", flat=True))):
        chosen = Record.objects.filter(pk__in=batch)
        _rewrite(chosen, dict.fromkeys(batch, (None, NO_PAGE)))
        chosen.update(stale=True)


def _forget_closed(records: QuerySet[Record]) -> None:
    quoting = records.exclude(source=None, page_title="", page_description="")
    forget_pages(quoting.exclude(Exists(quotable_captures(PUBLIC).filter(pk=OuterRef("source")))))


def _refresh(chosen: QuerySet[Record]) -> None:
    rows = chosen.values_list(
        "pk", "source", "page_language", nearest(quotable_captures(PUBLIC)), nearest(kept_captures())
    )
    # A closed page gives its language, and none of its words.
    due = {
        pk: (wanted, wanted or kept)
        for pk, source, language, wanted, kept in rows
        if wanted != source or (kept and not wanted and not language)
    }
    pages = read_front_pages(read for _wanted, read in due.values())  # reads files, so outside the transaction
    sources = {pk: (wanted if read in pages else None, pages.get(read, NO_PAGE)) for pk, (wanted, read) in due.items()}
    with transaction.atomic():
        _rewrite(chosen, sources)
        _forget_closed(chosen)  # one may have closed while the files were read


def _rewrite(chosen: QuerySet[Record], sources: Sources) -> None:
    records = locked(chosen)
    years = _years_captured([record.site_id for record in records])
    mute = _parts_of_sites([source for source, _page in sources.values() if source])
    for record in records:
        if record.pk in sources:
            record.source_id, page = sources[record.pk]
            words = page if record.source_id and record.source_id not in mute else NO_PAGE
            record.page_title = words.title
            record.page_description = words.description
            record.page_language = page.language or record.page_language
        own = years[record.site_id]
        record.years = [year for year, _first, _last in own]
        record.first_captured, record.last_captured = (own[0][1], own[-1][2]) if own else (None, None)
    Composer().compose(records)
    store(records, (*_FROM_CAPTURES, *_DATES))


def _parts_of_sites(capture_ids: list[int]) -> set[int]:
    """Return the captures of one page of a site that has others. An article's title is not its newspaper's."""
    pages = Capture.objects.filter(pk__in=capture_ids, is_single_page=True).prefetch_related("site__seeds")
    return {page.pk for page in pages if [seed.url for seed in page.site.seeds.all()] != [page.seed_url]}


def _years_captured(site_ids: list[int]) -> dict[int, list[tuple[int, datetime, datetime]]]:
    """Return, by site, each year in order, with its first and last capture."""
    captures = datable_captures(PUBLIC).filter(site__in=site_ids, captured_at__isnull=False)
    yearly = captures.annotate(year=ExtractYear("captured_at", tzinfo=timezone.get_default_timezone()))
    rows = yearly.values_list("site", "year").annotate(Min("captured_at"), Max("captured_at")).order_by("year")
    found = defaultdict(list)
    for site_id, year, first, last in rows:
        found[site_id].append((year, first, last))
    return found
