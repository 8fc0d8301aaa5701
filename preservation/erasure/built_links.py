"""Links that a browser may have built from erased data. They lie in a capture's list, and in its metadata records."""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

from zlib_ng import gzip_ng, zlib_ng

from acquisition.content import may_be_rendered, read_body
from acquisition.links.documents import anchors_in
from acquisition.models import Resource, WarcFile
from acquisition.patches.orders import folders_of
from catalog.fulltext.extraction import MAX_HTML_BYTES
from core.batches import batches
from crawler.content.charsets import page_markup
from crawler.log import read_log
from crawler.outlinks import Anchor
from crawler.shortages import raise_if_shortage
from crawler.warc.reader import DamagedRecordError, Records, reporting_damage
from crawler.warc.records import Record, digest_of
from preservation.erasure.warc_rewrite import Swap

DAMAGE: Any = (ValueError, LookupError, EOFError, gzip_ng.BadGzipFile, zlib_ng.error)  # of a capture's lists
_KEPT_HEADERS = ("WARC-Date", "WARC-Target-URI", "WARC-Warcinfo-ID", "WARC-Concurrent-To")


def rendered_in(folder: Path) -> set[str]:
    """Return the URLs of the pages that a crawl rendered, as far as its log can be read."""
    urls = set()
    with suppress(*DAMAGE):
        for line in read_log(folder, "rendered"):
            if "rendered" in line.annotations:
                urls.add(line.url)
    return urls


def rendered_pages(warc: WarcFile) -> list[Resource]:
    """Return the file's resources at the addresses that its capture rendered."""
    if not (warc.capture and may_be_rendered(warc.capture)):
        return []
    urls = {url for folder in folders_of(warc.capture) for url in rendered_in(folder)}
    rows = warc.resources.filter(method="GET").select_related("file", "original__file")
    return [page for some in batches(sorted(urls)) for page in rows.filter(url__in=some)]


def sent_links(page: Resource) -> list[Anchor]:
    """Return the links with which a page was sent, or none if it cannot be read."""
    try:
        return anchors_in(page.url, page_markup(*read_body(page, MAX_HTML_BYTES)))
    except OSError as error:  # it must not hold up the order
        raise_if_shortage(error)
        return []


def without_outlinks(content: IO[bytes], pages: list[Resource], spool: IO[bytes]) -> Iterator[Swap]:
    """For each page's metadata record that names links, append to `spool` one that does not."""
    for page in pages:
        content.seek(page.offset + page.length)
        with suppress(DamagedRecordError), reporting_damage(), closing(Records(content)) as records:
            for record in islice(records, 2):  # the request comes first
                if record.rec_type == "metadata" and record.rec_headers.get_header("WARC-Target-URI") == page.url:
                    offset = records.offset
                    replacement = _without_outlinks(record)
                    records.read_to_end()
                    if replacement:
                        yield Swap(offset, records.offset - offset, spool, spool.seek(0, 2), spool.write(replacement))


def _without_outlinks(record: Any) -> bytes:
    """Return a packed record with this one's other fields, or nothing if it names no links."""
    fields = record.raw_stream.read().splitlines(keepends=True)
    kept = [field for field in fields if not field.startswith(b"outlink:")]
    if kept == fields:
        return b""
    block = b"".join(kept)
    headers = [pair for pair in record.rec_headers.headers if pair[0] in _KEPT_HEADERS]
    headers.append(("WARC-Payload-Digest", digest_of(block)))
    return bytes(Record.of("metadata", headers, record.rec_headers.get_header("Content-Type"), block).member())
