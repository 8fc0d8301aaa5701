"""Taking captured pages into the index, and texts that nothing holds any more out of it.

A page is waiting as long as it has no `TextCopy`, or an outdated one. New pages are looked for among the latest
resources, so patches, imports and a rebuilt resource index need not announce themselves. An earlier page is read again
because its copy is outdated.
"""

import logging
import time
import zlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from hashlib import blake2b

from django.db import IntegrityError, transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Greatest, Least
from django.utils import timezone

from acquisition.content import may_be_rendered
from acquisition.models import Capture, Resource, SweepMark, WarcFile
from acquisition.sweeps import position_of
from catalog.fulltext.extraction import FEED_NAME, FEED_TYPES, KINDS, UNTYPED, Content, content_of, kind_of
from catalog.fulltext.inflections import language_of
from catalog.fulltext.quotations import quoting_closed
from catalog.fulltext.words import spaced
from catalog.models import Text, TextCopy, Unrendered, Words
from core.batches import batches
from core.db.id_lists import among, ids_of
from core.db.writers import insert
from crawler.shortages import raise_if_shortage

BATCH = 200
BATCH_SECONDS = 0.5  # of reading, after which the batch is stored and captures get their turn
LOOK_BACK = 20_000  # resources; transactions do not commit in the order of their ids
CHECKS_TAKE = timedelta(seconds=10)
_LOOKED_AT = "text frontier"

log = logging.getLogger(__name__)


@dataclass
class _Page:
    resource: Resource
    site: int
    collection: int
    maybe_rendered: bool
    text: int | None = None  # if its payload is known
    words: Words | None = None  # or else
    kind: str = ""
    language: str = ""
    digest: str = ""
    fingerprint: str = ""


def readable() -> QuerySet[Resource]:
    has_text = Q(mime__in=(*KINDS, "")) | Q(mime__in=UNTYPED, url__iendswith=".pdf")
    has_text |= Q(mime__in=FEED_TYPES) | Q(mime__in=(*UNTYPED, "text/plain"), url__iregex=FEED_NAME)
    return Resource.objects.filter(has_text, status=200, method="GET", is_orphan=False, url__startswith="http")


def waiting(after: int = 0) -> QuerySet[Resource]:
    # Without a bound of its own, PostgreSQL would read the copies from their beginning.
    copies = TextCopy.objects.filter(pk=OuterRef("pk"), pk__gt=after, is_outdated=False)
    return _safe_to_read().filter(~Exists(copies), pk__gt=after)


def _safe_to_read() -> QuerySet[Resource]:
    """Return the readable resources, less those of a file from which something is yet to be cut out."""
    return readable().exclude(file__in=WarcFile.objects.filter(awaits_erasure=True))


def frontier() -> int:
    """Return the id of the resource after which new pages are looked for."""
    last_page = TextCopy.objects.aggregate(last=Max("pk", default=0))["last"]
    return max(last_page, position_of(_LOOKED_AT)) - LOOK_BACK


def newest_resource() -> int:
    return Resource.objects.aggregate(last=Max("pk", default=0))["last"]


def note_looked_at(last: int) -> None:
    """Move the frontier past a long run of resources without text, such as an import of pictures."""
    if last - frontier() > 2 * LOOK_BACK:
        SweepMark(_LOOKED_AT, position=last).save()


def queue_missed(resources: QuerySet[Resource]) -> None:
    """Give an outdated copy to each of these readable resources that the frontier has left behind without one."""
    missed = resources.filter(pk__lte=frontier())
    for ids in batches(ids_of(missed), 5000):
        copied = ids_of(TextCopy.objects.filter(pk__in=among(ids)))
        lacking = Resource.objects.filter(pk__in=among(set(ids) - set(copied))).only("key", "at")
        copies = [copy_of(resource, None) for resource in lacking]
        for copy in copies:
            copy.is_outdated = True
        with suppress(IntegrityError):  # one was deleted meanwhile, and a later review takes the rest
            TextCopy.objects.bulk_create(copies, BATCH, ignore_conflicts=True)


def captures_need_the_machine() -> bool:
    now = timezone.now()
    due = Q(state=Capture.State.WAITING) & (Q(not_before=None) | Q(not_before__lte=now))
    if Capture.objects.filter(due | Q(state=Capture.State.INDEXING)).exists():
        return True
    newest = Capture.objects.filter(state=Capture.State.FINISHED).order_by("-pk").values_list("finished_at", flat=True)
    return any(at and at > now - CHECKS_TAKE for at in newest[:50])


def index_all() -> None:
    after: int | None = 0
    while after is not None:
        after = index_batch(after)
        while tend_index():
            pass


def tend_index() -> bool:
    """Do a piece of the index's upkeep, such as rebuilding it after an upgrade. Return whether there may be more."""
    from catalog.fulltext.index import copies, segments

    copies.pack(spared=2)
    return segments.tend()


def pack_copies() -> None:
    from catalog.fulltext.index import copies

    copies.pack()


def index_batch(after: int) -> int | None:
    """Index a few waiting resources with ids above `after`. Return the last of them, or None if none was waiting."""
    return _index(list(waiting(after).order_by("pk").values_list("pk", flat=True)[:BATCH]))


def index_outdated_batch(after: int) -> int | None:
    """Do as `index_batch`, for the resources whose copies are outdated. They may lie anywhere in the table."""
    outdated = TextCopy.objects.filter(is_outdated=True, pk__gt=after).order_by("pk").values_list("pk", flat=True)
    ids = list(outdated[:BATCH])
    if not ids:
        return None
    safe = sorted(ids_of(_safe_to_read().filter(pk__in=ids)))
    formerly_held = ids_of(TextCopy.objects.filter(pk__in=safe).exclude(text=None), "text")
    last = _index(safe)
    forget(Text.objects.filter(pk__in=formerly_held))
    return last or ids[-1]


def _index(ids: list[int]) -> int | None:
    if not ids:
        return None
    pages = _read(_pages(ids))
    try:
        _store(pages)
    except IntegrityError:
        log.info("Pages were deleted, or indexed elsewhere, while they were read. The next run takes the rest.")
    return pages[-1].resource.pk if pages else ids[-1]


def forget(texts: QuerySet[Text], *of_copies: Q) -> int:
    """Delete those of these texts that no resource holds any more. `clear_leftovers` must follow.

    `of_copies` are true of all their copies, and spare PostgreSQL reading the others.
    """
    unheld = texts.filter(~Exists(TextCopy.objects.filter(*of_copies, text=OuterRef("pk"))))
    ids = ids_of(unheld)
    for batch in batches(ids, BATCH):
        unheld.filter(pk__in=batch).delete()
    return len(ids)


def unindex(resources: QuerySet[Resource]) -> int:
    """Make these resources wait to be read again, and return how many texts went. `clear_leftovers` must follow."""
    copies = TextCopy.objects.filter(pk__in=among(ids_of(resources)))
    texts = Text.objects.filter(pk__in=among(ids_of(copies.exclude(text=None), "text")))
    copies.update(text=None, is_outdated=True)
    return forget(texts)


def drop_renderings(capture_ids: set[int]) -> set[int]:
    """Take out what a browser showed in these captures. Return those for which that had not been done yet."""
    if not capture_ids:
        return set()
    with transaction.atomic():
        new = capture_ids - set(ids_of(Unrendered.objects.all()))
        unindex(pages_of(new))
        Unrendered.objects.bulk_create([Unrendered(capture_id=pk) for pk in new], ignore_conflicts=True)
    return new


@transaction.atomic
def restore_renderings(capture_ids: set[int]) -> None:
    """Have these captures' pages read again, as a browser showed them if that quotes nothing closed by then."""
    unindex(pages_of(capture_ids))
    Unrendered.objects.filter(pk__in=among(list(capture_ids))).delete()


def pages_of(capture_ids: set[int]) -> QuerySet[Resource]:
    return Resource.objects.filter(capture__in=among(list(capture_ids)), mime__contains="html")


def clear_leftovers() -> None:
    from catalog.fulltext.index import segments

    segments.clear_leftovers()


def _pages(ids: list[int]) -> list[_Page]:
    rows = list(Resource.objects.filter(pk__in=ids).select_related("file", "original__file").order_by("pk"))
    owners = Capture.objects.select_related("site").only("has_renderings", "crawl_settings", "site__collection")
    captures = owners.in_bulk({row.capture_id for row in rows})
    rendered = {pk for pk, capture in captures.items() if may_be_rendered(capture)}
    drop_renderings(quoting_closed(rendered))
    rendered -= set(Unrendered.objects.filter(pk__in=rendered).values_list("pk", flat=True))
    return [
        _Page(row, its.site_id, its.site.collection_id, its.pk in rendered and kind_of(row) == Text.Kind.HTML)
        for row in rows
        if (its := captures.get(row.capture_id))
    ]


def _read(pages: list[_Page]) -> list[_Page]:
    """Read and return as many of the pages as there is time for."""
    deadline = time.monotonic() + BATCH_SECONDS
    known = _texts_by("digest", {(page.site, page.resource.digest) for page in pages if page.resource.digest})
    for count, page in enumerate(pages, 1):
        page.digest = "" if page.maybe_rendered else page.resource.digest  # one payload can render as many texts
        page.text = known.get((page.site, page.digest))
        if not page.text:
            try:
                _take(page, content_of(page.resource, maybe_rendered=page.maybe_rendered))
            except Exception as error:  # a damaged record or an absent store must not stop all the pages after it
                raise_if_shortage(error)
                log.warning("The text of %s cannot be read: %r", page.resource.url, error)
        if time.monotonic() > deadline:
            return pages[:count]
    return pages


def _take(page: _Page, content: Content) -> None:
    title, body, page.kind = content
    # Files without text, such as scans, are told apart by their payloads.
    identity = f"{page.kind}\n{title}\n{body or page.resource.digest}"
    page.fingerprint = blake2b(identity.encode(), digest_size=16).hexdigest()
    page.language = language_of(f"{title} {body}")
    page.words = Words(
        title=spaced(title), body=spaced(body), written_title=title, written_body=zlib.compress(body.encode(), 3)
    )


@transaction.atomic
def _store(pages: list[_Page]) -> None:
    from catalog.fulltext.index import postings, segments

    closed_meanwhile = quoting_closed({page.resource.capture_id for page in pages if page.maybe_rendered})
    pages = [page for page in pages if page.resource.capture_id not in closed_meanwhile]
    read = [page for page in pages if page.words]
    known = _texts_by("fingerprint", {(page.site, page.fingerprint) for page in read})
    new = {}
    for page in read:
        key = (page.site, page.fingerprint)
        if pk := known.get(key):
            Text.objects.filter(pk=pk).update(digest=page.digest)
        elif key not in new:
            new[key] = _text_of(page), page.words
    insert([text for text, _words in new.values()])
    for key, (text, words) in new.items():
        known[key] = words.text_id = text.pk  # type: ignore[union-attr]
    Words.objects.bulk_create(words for _text, words in new.values() if words)
    segments.add([postings.Source(t.pk, t.language, words.title, words.body) for t, words in new.values() if words])
    by_capture: dict[int, list[TextCopy]] = defaultdict(list)
    for page in pages:
        by_capture[page.resource.capture_id].append(
            copy_of(page.resource, page.text or known.get((page.site, page.fingerprint)))
        )
    TextCopy.objects.filter(pk__in=[page.resource.pk for page in pages], is_outdated=True).delete()
    TextCopy.objects.bulk_create(copy for copies in by_capture.values() for copy in copies)
    for copies in by_capture.values():
        times = [copy.at for copy in copies]
        Text.objects.filter(pk__in={copy.text_id for copy in copies}).update(
            first_at=Least("first_at", Value(min(times))), last_at=Greatest("last_at", Value(max(times)))
        )


def copy_of(resource: Resource, text: int | None) -> TextCopy:
    path, _, query = resource.key.partition(")/")[2].partition("?")
    page = int.from_bytes(blake2b(resource.key.encode(), digest_size=8).digest(), signed=True)
    depth = bool(path) + path.count("/") + bool(query)
    return TextCopy(resource_id=resource.pk, text_id=text, at=resource.at, page=page, depth=min(depth, 100))


def _text_of(page: _Page) -> Text:
    return Text(
        site_id=page.site,
        collection_id=page.collection,
        kind=page.kind,
        language=page.language,
        first_at=page.resource.at,
        last_at=page.resource.at,
        fingerprint=page.fingerprint,
        digest=page.digest,
    )


def _texts_by(name: str, wanted: set[tuple[int, str]]) -> dict[tuple[int, str], int]:
    sites = {site for site, _value in wanted}
    values = {value for _site, value in wanted}
    rows = Text.objects.filter(site__in=sites, **{f"{name}__in": values}).values_list("site", name, "pk")
    return {(site, value): pk for site, value, pk in rows}
