"""A fictional archive for benchmarks/datasets.py, in real WARC files. Django must be set up first."""

import html
import random
from datetime import timedelta

from django.conf import settings
from django.db import connection, transaction

from acquisition.models import Capture, Resource, WarcFile
from benchmarks.search_data import START, add_records, launched_collection, paragraphs
from catalog.fulltext.indexer import index_all as index_all
from collection.models import Collection, Site
from core.db.writers import insert
from crawler import outlinks
from crawler.surt import url_key
from crawler.warc.records import Record, digest_of
from research.changes.tasks import catch_up as catch_up
from research.models import CaptureLinks

SITES = 20
PAGES_A_SITE = 250
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n"


def add_captures(count: int) -> None:
    """Capture each site until it has so many captures."""
    if not Collection.objects.exists():
        add_records(launched_collection(), SITES)
    prose = [html.escape(text) for text in paragraphs()]
    for site in Site.objects.order_by("pk"):
        for number in range(site.captures.count(), count):
            _add_capture(site, number, prose)
    CaptureLinks.objects.all().delete()  # so that each size reads all of its links
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")


@transaction.atomic
def _add_capture(site: Site, number: int, prose: list[str]) -> None:
    at = START + timedelta(days=7 * number)
    capture = Capture.objects.create(site=site, state="finished", crawl_settings={}, captured_at=at, entry_url=site.url)
    file = WarcFile.objects.create(capture=capture, name=f"{capture.pk}.warc.gz", size=0)
    rows = []
    lines = []
    with (settings.CAPTURES_DIR / file.name).open("wb") as out:
        for page in range(PAGES_A_SITE):
            url = f"{site.url}{page or ''}"
            body, links = _page(url, (number + page) // 3, prose)
            offset = out.tell()
            headers = [("WARC-Target-URI", url), ("WARC-Date", f"{at:%Y-%m-%dT%H:%M:%SZ}")]
            length = out.write(
                Record.of("response", headers, "application/http; msgtype=response", HEAD + body).member()
            )
            place = {"capture": capture, "file": file, "offset": offset, "length": length}
            facts = {"status": 200, "mime": "text/html", "size": len(body), "digest": digest_of(body)}
            rows.append(Resource(url=url, key=url_key(url), at=at, **place, **facts))
            lines.append(outlinks.line_of(outlinks.Document(url, "text/html", links, [], [])))
    insert(rows)
    if site.pk % 2:
        capture.folder.mkdir(parents=True)
        (capture.folder / outlinks.FILE_NAME).write_text("".join(lines))


def _page(url: str, edition: int, prose: list[str]) -> tuple[bytes, list[outlinks.Anchor]]:
    """Return a page of about 200 words, and its links. Its last paragraph differs from edition to edition."""
    chance = random.Random(url)
    texts = [*chance.choices(prose, k=3), random.Random(f"{url} {edition}").choice(prose)]
    links = [outlinks.Anchor(f"http://s{chance.randrange(10 * SITES)}.example/", "Elsewhere") for _ in range(5)]
    anchors = "".join(f"<li><a href={link.url}>{link.text}</a>" for link in links)
    start = f"<title>{url}</title><script src=/app.js></script><nav><a href=/>Home</a></nav>"
    return f"{start}<p>{'<p>'.join(texts)}<ul>{anchors}</ul>".encode(), links
