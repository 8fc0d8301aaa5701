"""Fictional archives for benchmarks/search.py, written straight to the database. Django must be set up first."""

import random
import zlib
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.db import connection, transaction
from selectolax.lexbor import LexborHTMLParser

from access.models import EntryPage, Thumbnail, ThumbnailPart
from access.policy.permissions import record_answer
from access.policy.takedowns import take_down
from acquisition.models import Capture, Resource, WarcFile
from catalog.fulltext.index import copies, postings, segments, triggers
from catalog.fulltext.indexer import copy_of
from catalog.fulltext.words import spaced, tidy
from catalog.models import Record, Text, TextCopy, Words
from catalog.records.derived_fields import Owner, findable
from collection.lifecycle import create_collection
from collection.models import Collection, FieldValue, Producer, Site
from collection.sites.states import set_published
from core.batches import batches
from core.db.id_lists import ids_of
from core.db.writers import insert, insert_rows
from crawler.surt import url_key

MANUALS = [Path("/usr/share/doc/python3.11/html/library"), Path("/usr/share/doc/postgresql-doc-15/html")]
SYLLABLES = [start + vowel for start in "bcdfghjklmnprstvwz" for vowel in "aeiou"]
START = datetime(2026, 1, 5, tzinfo=UTC)
PAGES_A_SITE, CAPTURES = 100, 3
TEXTS_A_SEGMENT = 6400
LOGO = "logo.png"

chance = random.Random(1)


def build(what: str, size: int) -> None:
    if Collection.objects.exists():
        raise SystemExit("This archive was left half built. Remove its folder.")
    if what == "drill":
        add_surroundings(add_records(launched_collection(), size))
    else:
        triggers.remove(plan=True)  # they would write a note for every copy, where one for each block will do
        add_pages(launched_collection(), size, paragraphs())
        triggers.install()
    follow_upgrade()


def follow_upgrade() -> None:
    """Do what a worker and the database soon would. Starting has migrated a kept archive."""
    index_pages()
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")


def print_prose() -> None:
    print(*paragraphs(), sep="\n")


def launched_collection() -> Collection:
    collection = create_collection("vote", "Benchmark Election", template="election")
    collection.launched_at = START
    collection.save()
    return collection


@transaction.atomic
def add_records(collection: Collection, count: int) -> list[Site]:
    """Four in five are candidates, the type with the most facets."""
    types = list(collection.producer_types.prefetch_related("fields__vocabulary__terms"))
    first, names = Site.objects.count(), [_name() for _ in range(count)]
    producers = [
        Producer(collection=collection, name=name, type=types[0] if chance.random() < 0.8 else chance.choice(types[1:]))
        for name in names
    ]
    insert(producers)
    sites = [
        Site(collection=collection, producer=one, url=f"http://s{n}.example/", state="approved", published_at=START)
        for n, one in enumerate(producers, first)
    ]
    insert(sites)
    terms = {
        kind.pk: [(f, list(f.vocabulary.terms.all())) for f in kind.fields.all() if f.vocabulary and f.is_facet]
        for kind in types
    }
    district, values, records = types[0].fields.get(key="district"), [], []
    for site in sites:
        chosen = [(field, chance.choice(choices)) for field, choices in terms[site.producer.type_id]]
        values += [(field.pk, site.producer_id, term.pk, "") for field, term in chosen]
        texts = {field: [term.label] for field, term in chosen}
        if site.producer.type == types[0]:
            texts[district] = [str(chance.randint(1, 50))]
            values.append((district.pk, site.producer_id, None, *texts[district]))
        records.append(record := _record(site, [term.label for _field, term in chosen]))
        vars(record).update(findable(vars(record), texts, Owner.of(site), record.years))
    insert_rows(FieldValue(), ["field", "producer", "term", "text"], values)
    insert(records)
    return sites


@transaction.atomic
def add_surroundings(sites: list[Site]) -> None:
    """What the access decision has to look through: drafts, two pictured captures of each site, and takedowns."""
    collection = sites[0].collection
    drafts = add_records(collection, len(sites) // 10)
    set_published([site.pk for site in drafts], None)
    Record.objects.filter(site__published_at=None).update(state="draft")
    keys = [url_key(site.url) for site in sites]
    for at in START - timedelta(days=30), START:
        pattern = Capture(state="finished", crawl_settings={}, captured_at=at)
        captures = insert_rows(pattern, ["site"], [(site.pk,) for site in sites])
        files = insert_rows(WarcFile(size=0), ["capture", "name"], [(pk, f"{pk}.warc.gz") for pk in captures])
        logo = Resource(at=at, status=200, mime="image/png", size=0, offset=0, length=0)
        rows = zip(captures, files, (site.url + LOGO for site in sites), (key + LOGO for key in keys), strict=True)
        logos = insert_rows(logo, ["capture", "file", "url", "key"], list(rows))
        insert_rows(EntryPage(), ["capture", "key", "opening_key"], list(zip(captures, keys, keys, strict=True)))
        insert_rows(Thumbnail(due_at=None, done_at=at, image=bytes(100)), ["capture"], [(pk,) for pk in captures])
        insert_rows(ThumbnailPart(), ["thumbnail", "resource"], list(zip(captures, logos, strict=True)))
    for site in sites[:: len(sites) // 10]:
        take_down(collection, None, url=site.url + LOGO, reason="A benchmark")


def _name() -> str:
    return ", ".join("".join(chance.choices(SYLLABLES, k=length)).title() for length in (3, 2))


def _record(site: Site, labels: list[str]) -> Record:
    name, at = site.producer.name, START - timedelta(seconds=chance.randrange(10**8))
    title = f"{name}, {' '.join(labels)} candidate, 2026."
    abstract = f"Web site promoting the candidacy of {title} Includes a biography, issue positions and press releases."
    headings = [["Elections", *labels[-1:]], [*labels[:1], "Elections"], labels[1:] or ["Politics"]]
    return Record(
        site=site,
        state="published",
        title=title,
        alternative_title=title,
        abstract=abstract,
        names=[{"name": name, "kind": "personal", "role": "creator"}],
        subjects=[{"parts": [["topic", part] for part in parts], "scheme": "lcsh"} for parts in headings],
        language=chance.choice(["eng"] * 8 + ["spa", "fre"]),
        first_captured=at,
        last_captured=START,
        years=list(range(at.year, START.year + 1)),
        stale=False,
    )


def paragraphs() -> list[str]:
    files = (file for folder in MANUALS for file in sorted(folder.glob("*.html")))
    texts = (tidy(node.text()) for file in files for node in LexborHTMLParser(file.read_bytes()).css("p"))
    return [text for text in texts if 100 < len(text) < 1500]


def add_pages(collection: Collection, count: int, prose: list[str]) -> None:
    """Each has about 400 words, and was captured three times. One site in ten is closed, wholly or in part."""
    passages = [(text, spaced(text)) for text in prose]
    sites = add_records(collection, count // PAGES_A_SITE)
    for batch in batches(sites, 50):
        with transaction.atomic():
            for site in batch:
                _add_site(site, passages)
    record_answer([site.pk for site in sites[::20]], "refused", None)
    for site in sites[10::20]:
        take_down(collection, None, url=site.url + "1/", extent="prefix", reason="A benchmark")


def index_pages() -> None:
    """Index at one go, into segments of the size at which merging leaves them. All the prose is English."""
    for ids in batches(sorted(ids_of(Text.objects.filter(segment=None))), TEXTS_A_SEGMENT):
        rows = Words.objects.filter(pk__gte=ids[0], pk__lte=ids[-1]).values_list("pk", "title", "body")
        with transaction.atomic():
            segments.add([postings.Source(pk, "eng", title, body) for pk, title, body in rows])
    copies.pack()


def _add_site(site: Site, passages: list[tuple[str, str]]) -> None:
    times = [START + timedelta(days=30 * number) for number in range(CAPTURES)]
    owner = {"site": site, "collection_id": site.collection_id, "first_at": times[0], "last_at": times[-1]}
    owner["language"] = "eng"
    texts = [Text(kind="html" if n % 10 else "pdf", fingerprint=f"{n:032}", **owner) for n in range(PAGES_A_SITE)]
    insert(texts)
    rows = []
    for text in texts:
        written, words = zip(*chance.choices(passages, k=chance.randint(3, 17)), strict=True)
        title, body = " ".join(written[0].split()[:7]), " ".join(written)
        whole = " " + " ".join(part.strip() for part in words) + " "
        rows.append((text.pk, spaced(title), whole, title, zlib.compress(body.encode(), 1)))
    insert_rows(Words(), ["text", "title", "body", "written_title", "written_body"], rows)
    pages = [Resource(url=(url := f"{site.url}{n % 7}/{n}"), key=url_key(url), at=START) for n in range(PAGES_A_SITE)]
    patterns = [copy_of(page, text.pk) for page, text in zip(pages, texts, strict=True)]
    for at in times:
        capture = Capture.objects.create(site=site, state="finished", crawl_settings={}, captured_at=at)
        file = WarcFile.objects.create(capture=capture, name=f"{capture.pk}.warc.gz", size=0)
        pattern = Resource(capture=capture, file=file, at=at, status=200, mime="text/html", size=0, offset=0, length=0)
        ids = insert_rows(pattern, ["url", "key"], [(page.url, page.key) for page in pages])
        held = [(pk, copy.text_id, copy.page, copy.depth) for pk, copy in zip(ids, patterns, strict=True)]
        insert_rows(TextCopy(at=at), ["resource", "text", "page", "depth"], held)
