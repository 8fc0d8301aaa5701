"""Filling records from their nominations and their captured pages, around what cataloguers have written."""

import logging
from collections.abc import Iterable
from contextlib import closing

from django.db import transaction
from django.db.models import F, Max, QuerySet
from django.utils import timezone

from acquisition.models import Capture, Resource
from acquisition.records import Archived
from catalog.languages import code_for_tag
from catalog.models import Record
from collection.batches import batches
from collection.inserts import insert
from collection.models import Field, Site
from collection.text import folded, printable
from collection.values import values_of
from crawler.bodies import first_bytes
from crawler.keys import url_key
from crawler.pages import Description, describe

HEAD_BYTES = 256 * 1024
_JUNK_TITLES = {"", "home", "home page", "homepage", "index", "untitled", "untitled document", "welcome", "index of /"}

log = logging.getLogger(__name__)


def draft_records(site_ids: Iterable[int]) -> None:
    """Give each of these sites a draft, unless it has a record."""
    for batch in batches(site_ids):
        wanting = Site.objects.filter(pk__in=batch, record=None).order_by("pk")
        sites = list(wanting.select_related("producer").only("url", "producer__name"))
        values = values_of(sites)
        records = [Record(site=site, title=str(site)[:500], stale=False) for site in sites]
        for record in records:
            make_findable(record, values[record.site_id])
        insert(records)


def refresh_stale(records: QuerySet[Record]) -> None:
    """Take in what the entry page of each site's latest capture says of itself."""
    for batch in batches(list(records.filter(stale=True).values_list("pk", flat=True)), 100):
        Record.objects.filter(pk__in=batch).update(stale=False)  # first: a capture that ends meanwhile marks it again
        try:
            _refresh(batch)
        except BaseException:
            Record.objects.filter(pk__in=batch).update(stale=True)
            raise


def make_findable(record: Record, values: dict[Field, list[str]]) -> None:
    """Set what searching and sorting read. The site has keywords of its own, for its names and seeds."""
    record.sort_name = folded(record.name)[:300]
    texts = [record.title, record.alternative_title, record.abstract]
    record.keywords = folded(" ".join([*texts, *(text for chosen in values.values() for text in chosen)]))


def _refresh(ids: list[int]) -> None:
    pages = _entry_pages(ids)  # reads files, so it stays outside the transaction
    with transaction.atomic():
        locked = Record.objects.select_for_update(of=["self"]).filter(pk__in=ids).order_by("pk")
        records = list(locked.select_related("site__producer"))
        values = values_of(record.site for record in records)
        for record in records:
            _take_suggestions(record, pages.get(record.site_id, Description("", "", "")))
            make_findable(record, values[record.site_id])
            record.updated_at = timezone.now()
            record.save(update_fields=["title", "abstract", "language", "sort_name", "keywords", "updated_at"])


def _take_suggestions(record: Record, page: Description) -> None:
    suggestions = {
        "title": (str(record.site) if folded(page.title) in _JUNK_TITLES else page.title)[:500],
        "abstract": page.description[:2000],
        "language": code_for_tag(page.language),
    }
    for name, text in suggestions.items():
        if name not in record.edited and (text := printable(text).strip()):
            setattr(record, name, text)


def _entry_pages(record_ids: list[int]) -> dict[int, Description]:
    usable = Capture.objects.filter(
        site__record__in=record_ids, state=Capture.State.FINISHED, is_test=False, withheld=False
    )
    latest = Capture.objects.filter(pk__in=usable.values("site").annotate(latest=Max("pk")).values("latest"))
    keys = [url_key(url) for url in latest.values_list("entry_url", flat=True)]
    entries = Resource.objects.filter(
        key__in=keys, capture__in=latest, url=F("capture__entry_url"), mime__contains="html"
    )
    pages = {}
    for resource in entries.select_related("capture", "file", "original__file"):
        try:
            with closing(Archived(resource)) as archived:
                head = first_bytes(iter(archived), HEAD_BYTES)
                pages[resource.capture.site_id] = describe(archived.header("content-type"), head)
        except OSError as error:
            log.warning("The entry page of %s cannot be read: %s", resource.capture, error)
    return pages
