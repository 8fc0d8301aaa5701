"""Filling records from their nominations and their captured pages, around what cataloguers have written."""

import logging
from collections.abc import Iterable
from contextlib import closing

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from access.decision import PUBLIC, quotable_captures
from acquisition.models import Capture, Resource
from acquisition.records import Archived
from catalog.languages import code_for_tag
from catalog.models import Record
from catalog.signals import records_changed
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
_NO_PAGE = Description("", "", "")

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
        records_changed.send(Record, record_ids=[record.pk for record in records])


def refresh_stale(records: QuerySet[Record]) -> None:
    """Take in what the entry page of each site's newest open capture says of itself."""
    for batch in batches(list(records.filter(stale=True).values_list("pk", flat=True)), 100):
        Record.objects.filter(pk__in=batch).update(stale=False)  # first: a capture that ends meanwhile marks it again
        try:
            _refresh(batch)
        except BaseException:
            Record.objects.filter(pk__in=batch).update(stale=True)
            raise


def make_findable(record: Record, values: dict[Field, list[str]]) -> None:
    """Set what searching and sorting read. The site has keywords of its own, for its names and seeds."""
    name = record.site.producer.name
    record.names = [{"name": name, "kind": "", "role": ""}] if name else []
    record.sort_name = folded(record.name)[:300]
    texts = [record.title, record.alternative_title, record.abstract]
    record.keywords = folded(" ".join([*texts, *(text for chosen in values.values() for text in chosen)]))


def follow_access(records: QuerySet[Record]) -> int:
    """Drop at once the words of pages that have closed. Returns how many records now wait for another page's."""
    _forget_closed(records)
    newest = Coalesce(_newest(quotable_captures(PUBLIC)), 0)
    behind = records.alias(newest=newest).exclude(newest=Coalesce("source", 0))
    return Record.objects.filter(pk__in=behind.values("pk")).update(stale=True)


def front_page_of(site: Site) -> Description | None:
    """What the newest capture says, open or not. For staff alone."""
    newest = Record.objects.filter(site=site).values_list(_newest(_kept()), flat=True)
    return next(iter(_entry_pages(list(newest)).values()), None)


def _refresh(ids: list[int]) -> None:
    chosen = Record.objects.filter(pk__in=ids)
    rows = list(chosen.values_list("pk", _newest(quotable_captures(PUBLIC)), _newest(_kept())))
    pages = _entry_pages([source or kept for _pk, source, kept in rows])  # reads files, so outside the transaction
    sources = {pk: (source, pages.get(source or kept, _NO_PAGE)) for pk, source, kept in rows}
    with transaction.atomic():
        _rewrite(chosen, sources)
        _forget_closed(chosen)  # one may have closed while the files were read


@transaction.atomic
def _forget_closed(records: QuerySet[Record]) -> None:
    is_open = Exists(quotable_captures(PUBLIC).filter(pk=OuterRef("source")))
    for batch in batches(list(records.exclude(source=None).exclude(is_open).values_list("pk", flat=True))):
        _rewrite(Record.objects.filter(pk__in=batch), dict.fromkeys(batch, (None, _NO_PAGE)))


def _rewrite(chosen: QuerySet[Record], sources: dict[int, tuple[int | None, Description]]) -> None:
    records = list(chosen.select_for_update(of=["self"]).order_by("pk").select_related("site__producer"))
    values = values_of(record.site for record in records)
    for record in records:
        record.source_id, page = sources[record.pk]
        _take_suggestions(record, page)
        make_findable(record, values[record.site_id])
        record.updated_at = timezone.now()
        record.save(update_fields=["source", *Record.DESCRIPTIVE, "sort_name", "keywords", "updated_at"])
    records_changed.send(Record, record_ids=[record.pk for record in records])


def _take_suggestions(record: Record, page: Description) -> None:
    """A closed page gives its language, and none of its words."""
    words = page if record.source_id else _NO_PAGE
    title = printable(words.title).strip()
    suggestions = {
        "title": (str(record.site) if folded(title) in _JUNK_TITLES else title)[:500],
        "abstract": printable(words.description[:2000]).strip(),
        "language": code_for_tag(page.language) or record.language,
    }
    for name, text in suggestions.items():
        if name not in record.edited:
            setattr(record, name, text)


def _kept() -> QuerySet[Capture]:
    return Capture.objects.filter(state=Capture.State.FINISHED, is_test=False, withheld=False)


def _newest(captures: QuerySet[Capture]) -> Subquery:
    """An expression on Record. By date, since an import can bring an old capture late."""
    own = captures.filter(site=OuterRef("site"), captured_at__isnull=False)
    return Subquery(own.order_by("-captured_at", "-pk").values("pk")[:1])


def _entry_pages(capture_ids: list[int]) -> dict[int, Description]:
    captures = Capture.objects.filter(pk__in=[pk for pk in capture_ids if pk])
    keys = [url_key(url) for url in captures.values_list("entry_url", flat=True)]
    entries = Resource.objects.filter(
        key__in=keys, capture__in=captures, url=F("capture__entry_url"), mime__contains="html", is_orphan=False
    )
    pages = {}
    for resource in entries.select_related("capture", "file", "original__file"):
        try:
            with closing(Archived(resource)) as archived:
                head = first_bytes(iter(archived), HEAD_BYTES)
                pages[resource.capture_id] = describe(archived.header("content-type"), head)
        except OSError as error:
            log.warning("The entry page of %s cannot be read: %s", resource.capture, error)
    return pages
