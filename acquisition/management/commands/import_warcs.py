import hashlib
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.db import Error

from acquisition.imports.folders import contents_of
from acquisition.imports.importer import no_pages_message, run_import
from acquisition.imports.intake import receive, require_open
from acquisition.imports.reports import open_sites_of, problems_of, reloaded, summary_of
from acquisition.imports.room import lacks_room
from acquisition.index.revisits import orphans_in
from acquisition.models import WarcImport
from collection.commands import add_collection_argument, find_collection
from collection.models import Collection
from core.commands import ArchiveCommand, counted

WGET_LOGS = ("-meta.warc.gz", "-meta.warc")


class Command(ArchiveCommand):
    help = "Import WARC, ARC and WACZ files from other tools, or folders of them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a file, or a folder to search")
        add_collection_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        collection = find_collection(options["collection"])
        require_open(collection)
        self._failed_folders = 0
        named = set(options["files"])
        paths = [path for given in options["files"] for path in self._archives_at(given)]
        results = []
        with self.progress("Importing", len(paths)) as advance_to:
            for path in paths:
                results.append(self._import(collection, path, is_named=path in named))
                advance_to(len(results))
        refused = results.count(None)
        added = sum(filter(None, results))
        summary = f"Imported {counted(added, 'record')} from {counted(len(paths) - refused, 'file')}"
        if orphans := orphans_in(collection).count():
            summary += f"; the collection has {counted(orphans, 'orphaned revisit')}"
        if refused:
            summary += f"; {counted(refused, 'file')} refused"
        if self._failed_folders:
            summary += f"; nothing came from {counted(self._failed_folders, 'folder')}"
        if refused or self._failed_folders:
            raise CommandError(f"{summary}.")
        self.stdout.write(f"{summary}.")

    def _archives_at(self, path: Path) -> list[Path]:
        if not path.is_dir():
            return [path]
        contents = contents_of(path)
        found = f"{path}: found {counted(len(contents.archives), 'archive file')}"
        others = f", and passed over {counted(contents.other_count, 'other file')}" if contents.other_count else ""
        self.stdout.write(f"{found}{others}.")
        for file in contents.unfinished:
            self.stderr.write(f"  {file} is left out, as its name says that it is unfinished. Name it to import it.")
        for error in contents.errors:
            self.stderr.write(f"  {error.filename} cannot be read ({error.strerror}).")
        self._failed_folders += len(contents.errors) or not contents.archives
        return contents.archives

    def _import(self, collection: Collection, path: Path, *, is_named: bool) -> int | None:
        """Import a file, and return how many records it added, or None if it was refused."""
        try:
            source = _stored(collection, path)
            if source.state == WarcImport.State.FINISHED:
                self.stdout.write(f"{path}: imported before, as {source}; nothing added.")
                return 0
            run_import(source)
        except (OSError, Error) as error:
            if lacks_room(error):
                advice = "Make room in the data folder, and run the same command to carry on"
                raise CommandError(f"The disk is full, so the import stopped at {path}. {advice}.") from None
            if not isinstance(error, OSError):
                raise
            self.stderr.write(f"{path} cannot be imported ({error.strerror}). Check its name and permissions.")
            return None
        source = reloaded(source)
        is_refused = source.state == WarcImport.State.FAILED
        if is_refused and source.known_files and not is_named:  # as when a crawler leaves both a WACZ and its files
            self.stdout.write(f"{path}: the collection has its WARC files already; nothing added.")
            return 0
        if is_refused and source.problems == [no_pages_message()] and path.name.endswith(WGET_LOGS):
            self.stdout.write(f"{path}: it is wget's log, and holds no pages; nothing added.")
            return 0
        self.stdout.write(f"{path}: {summary_of(source)}.")
        for remark in source.remarks:
            self.stdout.write(f"  {remark}")
        for site in open_sites_of(source):
            self.stdout.write(f"  Readers can see what it adds to {site.url}, since that site is open.")
        for problem in problems_of(source):
            self.stderr.write(f"  {problem}")
        return None if is_refused else source.record_count


def _stored(collection: Collection, path: Path) -> WarcImport:
    """Return a file's import. One that an earlier run has stored needs no room for a second copy."""
    alike = collection.warc_imports.filter(size=path.stat().st_size).exclude(state=WarcImport.State.FAILED)
    with path.open("rb") as file:
        if file.seekable() and alike.exists():
            if known := alike.filter(sha256=hashlib.file_digest(file, "sha256").hexdigest()).first():
                return known
            file.seek(0)
        return receive(collection, file, path.name, None)[0]
