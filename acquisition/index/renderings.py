"""Texts and screenshots that other tools rendered. They are read only by way of their page, whose access they share."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, timedelta
from typing import Any

from django.db.models import F, Q

from acquisition.content import Location, RecordReader
from acquisition.models import Capture, ImportedRendering, Resource, WarcFile, WarcImport
from acquisition.signals import resources_changed
from core.batches import batches
from core.db.writers import update
from crawler.content.renderings import LISTED_TEXT, PICTURES, TEXTS, kind_of, page_of
from crawler.shortages import raise_if_shortage
from crawler.surt import url_key
from crawler.warc.reader import Aside, payload_of, reporting_damage

# How far in time a rendering may be from its page: one of another import, and one that came with it.
NEAR = timedelta(minutes=30)
NEAR_IN_ONE_IMPORT = timedelta(days=1)
MAX_REDIRECTS = 5
MAX_READ = 6  # records of one page
MAX_TEXT_BYTES = 5 << 20
MAX_PICTURE_BYTES = 30 << 20


def note_renderings(file: WarcFile, asides: Iterable[Aside]) -> None:
    """List a file's renderings, in place of those that were listed. `attach_renderings` finds their pages."""
    file.renderings.all().delete()
    for batch in batches(each for each in asides if each.kind == "rendering"):
        rows = []
        for each in batch:
            key = url_key(page_of(each.target))
            if at := each.at or _first_time(file, key):
                place = {"file": file, "offset": each.offset, "length": each.length}
                rows.append(ImportedRendering(kind=kind_of(each.target), key=key, at=at, **place))
        ImportedRendering.objects.bulk_create(rows)


def attach_renderings(source: WarcImport) -> None:
    """Give their pages to an import's renderings, and to the collection's earlier ones that may show its pages."""
    rows = ImportedRendering.objects.filter(file__source__collection=source.collection_id)
    rows = rows.filter(file__source__crawl=source.crawl_id)  # an agent must not put words into other captures
    if not rows.exists():
        return
    ids = rows.values_list("pk", flat=True)
    keys = Resource.objects.filter(file__source=source).values("key")
    redirected = Resource.objects.filter(capture__in=source.captures.all()).exclude(redirect="").values("key")
    wanted = {*ids.filter(file__source=source), *ids.filter(key__in=keys), *ids.filter(page=None, key__in=redirected)}
    for some in batches(sorted(wanted), 400):
        _attach(source, list(rows.filter(pk__in=some).annotate(source_id=F("file__source"))))


def imported_text(page: Resource) -> tuple[str, str]:
    """Return the title and text that another tool's browser found in a page. Either may be empty."""
    title = ""
    lines: dict[str, None] = {}
    for row, content in _read(page, TEXTS, MAX_TEXT_BYTES):
        text = content.decode(errors="replace")
        if row.kind == LISTED_TEXT:
            title, text = _listed(text)
        lines |= dict.fromkeys(text.splitlines())
    return title, "\n".join(lines)


def imported_pictures(page: Resource) -> Iterator[tuple[bytes, datetime]]:
    """Yield the screenshots that another tool took of a page, each with its time, and the most fitting first."""
    return ((content, row.at) for row, content in _read(page, PICTURES, MAX_PICTURE_BYTES))


def announce(page_ids: Iterable[int | None]) -> None:
    """Have the pages with these ids read again."""
    for ids in batches(set(filter(None, page_ids))):
        resources_changed.send(Resource, resource_ids=ids)


def _first_time(file: WarcFile, key: str) -> datetime | None:
    rows = Resource.objects.filter(key=key, file__source=file.source_id).order_by("at")
    return rows.values_list("at", flat=True).first()


def _attach(source: WarcImport, renderings: list[Any]) -> None:
    imported = Q(file__source__collection=source.collection_id, file__source__crawl=source.crawl_id)
    rows = Resource.objects.filter(imported, method="GET", capture__state=Capture.State.FINISHED)
    rows = rows.filter(status__lt=400).annotate(source_id=F("file__source"))
    by_key = defaultdict(list)
    for row in rows.filter(key__in={each.key for each in renderings}):
        by_key[row.key].append(row)
    moved = []
    page_ids = []
    captures_by_source = defaultdict(set)
    for each in renderings:
        near = [row for row in by_key[each.key] if _is_near(each, row)]
        nearest = min(near, key=lambda row: (row.source_id != each.source_id, abs(row.at - each.at)), default=None)
        page = _landing(nearest) if nearest else None
        if page and page.pk != each.page_id:
            page_ids += [each.page_id, page.pk]
            each.page_id = page.pk
            moved.append(each)
            captures_by_source[each.source_id].add(page.capture_id)
    update(moved, ["page"])
    for source_id, capture_ids in captures_by_source.items():
        # An erasure cuts the screenshots and texts out of the files of its captures' imports.
        WarcImport.objects.get(pk=source_id).captures.add(*capture_ids)
        Capture.objects.filter(pk__in=capture_ids).update(has_renderings=True)
    announce(page_ids)


def _is_near(rendering: Any, row: Any) -> bool:
    return abs(row.at - rendering.at) <= (NEAR_IN_ONE_IMPORT if row.source_id == rendering.source_id else NEAR)


def _landing(row: Resource) -> Resource | None:
    """Return the page to which a row leads in its capture. A rendering bears the address that was asked for."""
    seen = set()
    for _hop in range(MAX_REDIRECTS + 1):
        if not row.redirect:
            return row
        seen.add(row.pk)
        targets = Resource.objects.filter(key=url_key(row.redirect), capture=row.capture_id, method="GET")
        gaps = {each: (bool(each.redirect), abs(each.at - row.at)) for each in targets.exclude(pk__in=seen)}
        if not gaps:
            break
        row = min(gaps, key=gaps.__getitem__)
    return None


def _read(page: Resource, kinds: tuple[str, ...], max_bytes: int) -> Iterator[tuple[ImportedRendering, bytes]]:
    rows = page.renderings.filter(kind__in=kinds, file__awaits_erasure=False)  # it may show what was erased
    best = sorted(rows, key=lambda row: (abs(row.at - page.at) > NEAR, kinds.index(row.kind), abs(row.at - page.at)))
    with closing(RecordReader()) as reader:
        for row in best[:MAX_READ]:
            try:
                with reporting_damage():
                    record = reader.open(Location(row.file_id, row.offset, row.length))
                    content = payload_of(record).read(max_bytes)
            except OSError as error:  # the page itself will do
                raise_if_shortage(error)
                continue
            target = record.rec_headers.get_header("WARC-Target-URI", "")
            if kind_of(target) == row.kind and url_key(page_of(target)) == row.key:  # or it has moved meanwhile
                yield row, content


def _listed(content: str) -> tuple[str, str]:
    try:
        entry = json.loads(content)
        return str(entry["title"]), str(entry["text"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return "", ""
