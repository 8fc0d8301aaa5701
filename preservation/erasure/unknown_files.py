"""Searching each store for files that the database does not know.

A capture that broke off leaves some. So does restoring a backup, since the stores keep all that came after it.
"""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import PurePosixPath
from typing import IO
from zlib import error as zlib_error

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.imports.containers import MAX_DEPTH
from acquisition.imports.names import is_package_name
from acquisition.models import Capture, Patch, WarcFile, WarcImport
from crawler.content.renderings import PICTURES, TEXTS
from crawler.files import PARTIAL_SUFFIX
from crawler.warc import zstd
from crawler.warc.limits import Allowance, GrowthError
from crawler.warc.reader import Found
from preservation.erasure.built_links import rendered_in
from preservation.erasure.coverage import Cover
from preservation.erasure.index_removal import note_erased
from preservation.erasure.leftovers import scrub_lists
from preservation.erasure.shared_payloads import own_copy
from preservation.erasure.unindexed import Search
from preservation.erasure.warc_rewrite import Cuts, RecordPosition, Swap, copy_range
from preservation.models import Erasure, Removal, Store, StoredFile
from preservation.stores.copies import scratch_file
from preservation.stores.folders import Folder, capture_id_of
from preservation.stores.registry import StoreRegistry, stores_locked

IMPORTS = "imports"


def ask_for_searches(erasure: Erasure) -> None:
    """Have every store that was ever used searched, however long it is out of reach."""
    for store in Store.objects.ours():
        Removal.objects.update_or_create({"done_at": None}, store=store, erasure=erasure, name=Removal.STRAYS)


def search_stores(stores: StoreRegistry) -> None:
    asked = Removal.objects.filter(name=Removal.STRAYS, done_at=None, store__in=stores.all)
    for removal in list(asked.select_related("store", "erasure").order_by("pk")):
        if not removal.erasure or not stores.answers(removal.store):
            continue
        try:
            with scratch_file() as payloads:
                _StoreSearch(stores, removal.store, removal.erasure, payloads).run()
        except OSError as error:
            stores.failed(removal.store, error)
            continue
        if stores.answers(removal.store, afresh=True):  # a disk that has gone away seems to be empty
            asked.filter(pk=removal.pk).update(done_at=timezone.now())


class _StoreSearch:
    """Clears one store's unknown files of what an erasure covers. Raises OSError."""

    def __init__(self, stores: StoreRegistry, store: Store, erasure: Erasure, payloads: IO[bytes]) -> None:
        self._store = store
        self._storage = stores.storage(store)
        self._is_data_folder = store == stores.data
        self._erasure = erasure
        self._cover = Cover(erasure)
        self._search = Search(erasure)
        self._payloads = payloads  # the responses that were cut, for the revisits in later files
        self._payload_offsets: dict[str, int] = {}

    def run(self) -> None:
        listed = set(StoredFile.objects.values_list("name", flat=True))
        for name in sorted(filter(_may_be_archive, self._storage.names())):
            if name not in listed:
                with stores_locked():
                    if self._is_stray(name):
                        self._clear(name)

    def _is_stray(self, name: str) -> bool:
        removals = self._store.removals.filter(done_at=None)
        if any(rows.filter(name=name).exists() for rows in (StoredFile.objects, WarcFile.objects, removals)):
            return False
        if not self._storage.exists(name) or (self._is_data_folder and self._is_being_written(name)):
            return False
        lifted_at = self._erasure.lifted_at
        return not lifted_at or self._storage.get_modified_time(name) < lifted_at

    def _is_being_written(self, name: str) -> bool:
        """Return whether a capture or import is at work on the file. Such a file meets the order when it is indexed."""
        path = PurePosixPath(name)
        if any(part.endswith(PARTIAL_SUFFIX) for part in path.parts):
            return True
        if path.parts[0] == IMPORTS:
            unread = WarcImport.objects.filter(state__in=[WarcImport.State.WAITING, WarcImport.State.RUNNING])
            is_arriving = self._storage.get_modified_time(name) > self._erasure.ordered_at
            return is_arriving or unread.filter(stored_as__startswith=f"{IMPORTS}/{path.parts[1]}/").exists()
        capture = Capture.objects.filter(pk=capture_id_of(name)).first()
        if not capture:
            return False
        return capture.state in Capture.UNDER_WAY or capture.patches.filter(state__in=Patch.UNDER_WAY).exists()

    def _clear(self, name: str) -> None:
        with self._on_disk(name) as content:
            if name.startswith(f"{IMPORTS}/") and _is_container(content):
                if found := self._covered_in_container(content):
                    self._note(name, found)
                    self._storage.delete(name)  # its WARC files lie beside it
                return
            records = self._search.records_in(content)
            found = self._search.covered(records)
            staying = list(set(records) - set(found))
            self._keep_payloads(content, found)
            with scratch_file() as copies, scratch_file() as replacement:
                swaps = list(self._own_copies(content, staying, copies))
                if not found and not swaps:
                    return
                renderings = (*PICTURES, *TEXTS) if found else ()
                cuts = Cuts(content, _positions(found), _positions(staying), renderings, swaps=swaps)
                cuts.copy(content, replacement)
                if found:
                    self._note(name, found)
                    self._clear_around(name, found)
                self._replace(name, replacement)

    @contextmanager
    def _on_disk(self, name: str) -> Iterator[IO[bytes]]:
        with ExitStack() as files:
            content = files.enter_context(self._storage.open(name))
            if not isinstance(self._storage, Folder):
                fetched = files.enter_context(scratch_file())
                shutil.copyfileobj(content, fetched)
                fetched.seek(0)
                content = fetched
            yield content

    def _covered_in_container(self, content: IO[bytes]) -> list[Found]:
        found: list[Found] = []
        try:
            for records in self._records_within(content, Allowance(content.seek(0, 2)), MAX_DEPTH + 1):
                found += self._search.covered(records)
        except (zipfile.BadZipFile, EOFError, RuntimeError, zlib_error, GrowthError):
            text = _("A damaged ZIP file in the store %s could not be searched to its end.")
            self._erasure.add_remark(text % self._store)
        return found

    def _records_within(self, content: IO[bytes], allowance: Allowance, depth: int) -> Iterator[list[Found]]:
        """Yield the records of each WARC file in a package, in packages that it holds, or in a .zst file."""
        if not depth or not _is_container(content):
            yield self._search.records_in(content)
        elif zstd.is_zstd(_start_of(content)):
            with scratch_file() as plain:
                plain.writelines(block for block in zstd.unpack(content, allowance) if isinstance(block, bytes))
                yield self._search.records_in(plain)
        else:
            with zipfile.ZipFile(content) as package:
                for name in package.namelist():
                    if _may_be_archive(name) or is_package_name(name):
                        allowance.take_bytes(package.getinfo(name).file_size)
                        with package.open(name) as member, scratch_file() as unpacked:
                            shutil.copyfileobj(member, unpacked)
                            yield from self._records_within(unpacked, allowance, depth - 1)

    def _keep_payloads(self, content: IO[bytes], found: list[Found]) -> None:
        for record in found:
            if record.kind != "revisit" and record.size:
                self._payload_offsets[record.digest] = self._payloads.seek(0, 2)
                copy_range(content, record.offset, record.offset + record.length, self._payloads)
                self._payloads.write(b"\r\n\r\n")

    def _own_copies(self, content: IO[bytes], staying: list[Found], copies: IO[bytes]) -> Iterator[Swap]:
        """Yield a response for each revisit whose payload is being erased."""
        uncut = self._erasure.records.exclude(file=None).filter(size__gt=0).select_related("file")
        for record in sorted((each for each in staying if each.kind == "revisit"), key=lambda each: each.offset):
            if record.refers_to and not self._cover.names(record.refers_to, record.refers_to_at or record.at):
                continue
            revisit = (content, record.offset, record.length)
            swap = None
            if record.digest in self._payload_offsets:
                swap = own_copy(*revisit, self._payloads, self._payload_offsets[record.digest], copies)
            for erased in uncut.filter(digest=record.digest):
                if erased.file and not swap:
                    with default_storage.open(erased.file.name) as lender:
                        swap = own_copy(*revisit, lender, erased.offset, copies)
            if swap:
                yield swap

    def _note(self, name: str, found: list[Found]) -> None:
        """Record what was found, once: each store may hold the same file."""
        capture = Capture.objects.filter(pk=capture_id_of(name)).first()
        noted = set(self._erasure.records.values_list("url", "at"))
        new = [each for each in found if (each.url, each.at) not in noted]
        note_erased(self._erasure, [(each, capture.pk if capture else None, None) for each in new])
        text = _("It was also found in %(name)s, in the store %(store)s. That file is not in the index.")
        self._erasure.add_remark(text % {"name": name, "store": self._store})

    def _clear_around(self, name: str, found: list[Found]) -> None:
        """Clear the capture's lists of links, or delete the import that the file was unpacked from."""
        parts = PurePosixPath(name).parts
        if parts[0] == IMPORTS and len(parts) > 3:
            folder = "/".join(parts[:2])
            for original in self._storage.listdir(folder)[1]:
                if self._is_stray(f"{folder}/{original}"):
                    self._storage.delete(f"{folder}/{original}")
        elif self._is_data_folder:
            crawl = (settings.CAPTURES_DIR / name).parent
            scrub_lists(crawl, {each.url for each in found}, dict.fromkeys(rendered_in(crawl)))

    def _replace(self, name: str, content: IO[bytes]) -> None:
        if isinstance(self._storage, Folder):
            self._storage.save(name, File(content))
            return
        # A bucket may keep versions, so the old file is deleted first. The spare guards against a crash meanwhile.
        spare = self._storage.save(f"{name}{PARTIAL_SUFFIX}", File(content))
        self._storage.delete(name)
        self._storage.save(name, File(content))
        self._storage.delete(spare)


def _may_be_archive(name: str) -> bool:
    return name.startswith(f"{IMPORTS}/") or not {".warc", ".arc"}.isdisjoint(PurePosixPath(name.lower()).suffixes)


def _is_container(content: IO[bytes]) -> bool:
    """Return whether a file is one from which records cannot be cut."""
    start = _start_of(content)
    return start == b"PK\x03\x04" or zstd.is_zstd(start)


def _start_of(content: IO[bytes]) -> bytes:
    content.seek(0)
    return content.read(4)


def _positions(records: list[Found]) -> list[RecordPosition]:
    return [RecordPosition(each.offset, each.length, each.url) for each in records]
