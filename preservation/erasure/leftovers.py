"""Where else erased content lies: a capture's lists of links, an import as it came, and copies of the database."""

import gzip
import json
import zipfile
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import F, Q
from zlib_ng import gzip_ng, zlib_ng

from acquisition.models import WarcFile
from acquisition.warc_files import open_best
from collection.models import Collection
from crawler import index, outlinks
from crawler.files import read_lines
from preservation.backups.upgrades import upgrade_backups
from preservation.models import Erasure, StoredFile
from preservation.stores.copies import sha256_of
from preservation.stores.folders import written_whole

_DAMAGE: Any = (ValueError, LookupError, EOFError, gzip_ng.BadGzipFile, zlib_ng.error)


def scrub_capture(warc: WarcFile, urls: set[str]) -> None:
    if warc.capture:
        for folder in {(settings.CAPTURES_DIR / warc.name).parent, *warc.capture.folder.parent.glob("*/")}:
            scrub_lists(folder, urls)


def scrub_lists(folder: Path, urls: set[str]) -> None:
    _drop_lines(folder / outlinks.FILE_NAME, 0, urls)  # they quote the page's text
    _drop_lines(folder / index.FILE_NAME, "url", urls)


def _drop_lines(plain: Path, url_field: int | str, urls: set[str]) -> None:
    path = plain if plain.exists() else Path(f"{plain}.gz")
    if path.exists():
        try:
            with written_whole(path) as file, nullcontext(file) if path == plain else gzip.open(file, "wb", 6) as out:
                for line in read_lines(plain):
                    if json.loads(line)[url_field] not in urls:
                        out.write(line.encode())
        except _DAMAGE:  # it must not hold up the order, and all that it says is in the WARC files too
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
