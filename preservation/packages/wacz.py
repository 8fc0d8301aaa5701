"""WACZ 1.1.1, which ReplayWeb.page, Browsertrix and pywb read."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import closing

from django.utils import timezone
from zlib_ng import gzip_ng

from core.batches import batches
from preservation.mets.markup import SOFTWARE, instant
from preservation.packages.selection import Selection
from preservation.packages.targets import Progress, Target
from preservation.packages.warcs import Warcs, bytes_in
from preservation.structure.graph import HTML

BLOCK_LINES = 1024  # a reader fetches the index a block at a time


def write_wacz(selection: Selection, target: Target, progress: Progress) -> None:
    progress.total = bytes_in(selection)
    with closing(Warcs(selection, target, "archive", takes_arc=False)) as warcs:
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
        at = instant(each.at)
        yield _line(id=f"capture-{each.pk}", url=selection.entry_url_of(each), ts=at, title=str(each.site))


def _other_pages(selection: Selection, progress: Progress) -> Iterator[str]:
    yield _line(format="json-pages-1.0", id="extra-pages", title="Other pages")
    for capture in selection.each_capture():
        pages = selection.resources_of(capture).filter(mime__in=HTML, status=200, method="GET", is_orphan=False)
        others = pages.exclude(url=selection.entry_url_of(capture))
        for pk, url, at in others.order_by("pk").values_list("pk", "url", "at"):
            if pk not in selection.closed:
                yield _line(id=f"page-{pk}", url=url, ts=instant(at))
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
        about |= {"mainPageUrl": selection.entry_url_of(last), "mainPageDate": instant(last.at)}
    made = {"created": instant(timezone.now()), "software": SOFTWARE}
    return {"profile": "data-package", "wacz_version": "1.1.1", **about, **made, "resources": resources}


def _line(**fields: str) -> str:
    return json.dumps(fields) + "\n"
