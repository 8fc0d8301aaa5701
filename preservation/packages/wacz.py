"""WACZ 1.1.1, which ReplayWeb.page, Browsertrix and pywb read."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime

from django.utils import timezone
from zlib_ng import gzip_ng

from acquisition.index import copies
from acquisition.models import Capture
from core.batches import batches
from crawler.surt import url_key
from preservation.mets.markup import SOFTWARE, instant
from preservation.packages.selection import Selection
from preservation.packages.targets import Progress, Target
from preservation.packages.warcs import Warcs, bytes_in
from preservation.structure.graph import HTML

BLOCK_LINES = 1024  # a reader fetches the index a block at a time


def write_wacz(selection: Selection, target: Target, progress: Progress) -> None:
    progress.total = bytes_in(selection)
    with closing(Warcs(selection, target, "archive", for_replay=True)) as warcs:
        warcs.write(progress)
        summary = [f"!meta 0 {json.dumps({'format': 'cdxj-gzip-1.0', 'filename': 'index.cdx.gz'})}\n"]
        target.add("indexes/index.cdx.gz", _blocks(warcs.index_lines(), summary, progress), compress=False)
    target.add("indexes/index.idx", summary)
    target.add("pages/pages.jsonl", _entry_pages(selection))
    target.add("pages/extraPages.jsonl", _other_pages(selection, progress))
    package = target.add("datapackage.json", [json.dumps(_data_package(selection, target), indent=2)])
    digest = {"path": "datapackage.json", "hash": f"sha256:{package.sha256}"}
    target.add("datapackage-digest.json", [json.dumps(digest)])


def _blocks(lines: Iterator[str], summary: list[str], progress: Progress) -> Iterator[bytes]:
    """Yield the index as gzipped blocks, and add a line to `summary` for each."""
    offset = 0
    for batch in batches(lines, BLOCK_LINES):
        block = gzip_ng.compress("".join(batch).encode(), 6, mtime=0)
        place = {"offset": offset, "length": len(block), "digest": f"sha256:{hashlib.sha256(block).hexdigest()}"}
        key, stamp, _fields = batch[0].split(" ", 2)
        summary.append(f"{key} {stamp} {json.dumps(place)}\n")
        offset += len(block)
        progress.advance()
        yield block


def _entry_pages(selection: Selection) -> Iterator[str]:
    yield _line(format="json-pages-1.0", id="pages", title="Entry pages")
    for each in selection.each_capture():
        url = selection.entry_url_of(each)
        yield _line(id=f"capture-{each.pk}", url=url, ts=instant(_opens_at(selection, each)), title=str(each.site))


def _opens_at(selection: Selection, capture: Capture) -> datetime:
    """Return the time of the entry page's last copy, if it was fetched twice."""
    url = selection.entry_url_of(capture)
    rows = selection.resources_of(capture).filter(key=url_key(url), url=url).only(*copies.FIELDS)
    last = copies.superseded(row for row in rows if row.pk not in selection.closed).values()
    return next((row.at for row in last), capture.at)


def _other_pages(selection: Selection, progress: Progress) -> Iterator[str]:
    yield _line(format="json-pages-1.0", id="extra-pages", title="Other pages")
    for capture in selection.each_capture():
        pages = selection.resources_of(capture).filter(mime__in=HTML, status=200, method="GET", is_orphan=False)
        others = pages.exclude(url=selection.entry_url_of(capture))
        rows = [row for row in others.order_by("pk").only(*copies.FIELDS) if row.pk not in selection.closed]
        earlier = copies.superseded(rows)
        for row in rows:
            if row.pk not in earlier:
                yield _line(id=f"page-{row.pk}", url=row.url, ts=instant(row.at))
        progress.advance()


def _data_package(selection: Selection, target: Target) -> dict[str, object]:
    resources = [
        {
            "name": path.rpartition("/")[2].lower().replace("+", "_"),
            "path": path,
            "hash": f"sha256:{written.sha256}",
            "bytes": written.size,
        }
        for path, written in target.written.items()
    ]
    about = {"title": str(selection), "description": selection.collection.description}
    if selection.site:
        *_earlier, last = selection.each_capture()
        about |= {"mainPageUrl": selection.entry_url_of(last), "mainPageDate": instant(_opens_at(selection, last))}
    made = {"created": instant(timezone.now()), "software": SOFTWARE}
    return {"profile": "data-package", "wacz_version": "1.1.1", **about, **made, "resources": resources}


def _line(**fields: str) -> str:
    return json.dumps(fields) + "\n"
