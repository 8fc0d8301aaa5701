"""Where else erased content lies: a capture's lists of links, an import as it came, and copies of the database."""

import gzip
import json
import zipfile
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.db.models import F, Q

from acquisition.models import Resource, WarcFile
from acquisition.patches.orders import folders_of
from acquisition.warc_files import open_best
from collection.models import Collection
from crawler import index, outlinks
from crawler.files import read_lines
from preservation.backups.upgrades import upgrade_backups
from preservation.erasure.built_links import DAMAGE, rendered_in, sent_links
from preservation.models import Erasure, StoredFile
from preservation.stores.copies import sha256_of
from preservation.stores.folders import written_whole


def scrub_capture(warc: WarcFile, urls: set[str], rendered: list[Resource]) -> None:
    """Take erased URLs out of a capture's lists. Leave the `rendered` pages only the links that they were sent with."""
    if warc.capture:
        own = (settings.CAPTURES_DIR / warc.name).parent
        for folder in {own, *warc.capture.folder.parent.glob("*/")}:
            # A patch's pages are in its own files. An attempt that was given up has none that can be read.
            pages = {page.url: page for page in rendered} if folder == own else {}
            is_left = folder != own and folder not in folders_of(warc.capture)
            scrub_lists(folder, urls, dict.fromkeys(rendered_in(folder)) if is_left else pages)


def scrub_lists(folder: Path, urls: set[str], rendered: Mapping[str, Resource | None]) -> None:
    def of_links(line: str) -> str:
        url, mime, _anchors, requisites, _guesses = json.loads(line)
        if url in urls:  # it quotes the page's text
            return ""
        if url not in rendered:
            return line
        page = rendered[url]
        return outlinks.line_of(outlinks.Document(url, mime, sent_links(page) if page else [], requisites, []))

    _rewrite(folder / outlinks.FILE_NAME, of_links)
    _rewrite(folder / index.FILE_NAME, lambda line: "" if json.loads(line)["url"] in urls else line)


def _rewrite(plain: Path, changed: Callable[[str], str]) -> None:
    path = plain if plain.exists() else Path(f"{plain}.gz")
    if path.exists():
        try:
            with written_whole(path) as file, nullcontext(file) if path == plain else gzip.open(file, "wb", 6) as out:
                for line in read_lines(plain):
                    out.write(changed(line).encode())
        except DAMAGE:  # it must not hold up the order, and all that it says is in the WARC files too
            path.unlink()


def originals_holding(warc: WarcFile) -> list[StoredFile]:
    """Return the uploaded imports that hold this file's content. They go whole: what was indexed is in WARC files."""
    originals = StoredFile.objects.filter(kind=StoredFile.Kind.ORIGINAL).exclude(source=None)
    collection = Collection.objects.filter(
        Q(warc_imports__files=warc) if warc.source_id else Q(sites__captures__files=warc)
    )
    return [
        each
        for each in originals.filter(source__collection__in=collection).annotate(known=F("source__known_files"))
        if each.source_id == warc.source_id or warc.sha256 in each.known or _has_member(each, warc)
    ]


def _has_member(original: StoredFile, warc: WarcFile) -> bool:
    """Return whether a package holds this file. One that 0.1.0 imported has no list of `known_files`."""
    try:
        with open_best(original.name) as content, zipfile.ZipFile(content) as package:
            alike = (member for member in package.infolist() if member.file_size == warc.size)
            return any(sha256_of(package.open(member)) == warc.sha256 for member in alike)
    except (zipfile.BadZipFile, FileNotFoundError):
        return False


def clear_database_copies(erasure: Erasure) -> int:
    """Delete the copies from before upgrades that may hold erased text, and return their number."""
    made = {path: datetime.fromtimestamp(path.stat().st_mtime, UTC) for path in upgrade_backups()}
    holding = [path for path, at in made.items() if erasure.records.filter(at__lt=at, erased_at__gt=at).exists()]
    for path in holding:
        path.unlink(missing_ok=True)
    return len(holding)
