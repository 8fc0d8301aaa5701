from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from acquisition.imports.importer import run_import
from acquisition.imports.intake import receive
from acquisition.imports.reports import open_sites_of, problems_of, reloaded, summary_of
from acquisition.imports.rows import orphans_in
from acquisition.models import WarcImport
from collection.commands import add_collection_argument, find_collection
from collection.models import Collection
from core.commands import ArchiveCommand, counted


class Command(ArchiveCommand):
    help = "Import WARC, ARC and WACZ files from other tools."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        add_collection_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        collection = find_collection(options["collection"])
        paths = options["files"]
        results = []
        with self.progress("Importing", len(paths)) as advance_to:
            for path in paths:
                results.append(self._import(collection, path))
                advance_to(len(results))
        refused = results.count(None)
        added = sum(filter(None, results))
        summary = f"Imported {counted(added, 'record')} from {counted(len(paths) - refused, 'file')}"
        if orphans := orphans_in(collection).count():
            summary += f"; the collection has {counted(orphans, 'orphaned revisit')}"
        if refused:
            raise CommandError(f"{summary}; {counted(refused, 'file')} refused.")
        self.stdout.write(f"{summary}.")

    def _import(self, collection: Collection, path: Path) -> int | None:
        """Import a file, and return how many records it added, or None if it was refused."""
        try:
            with path.open("rb") as file:
                source, _is_new = receive(collection, file, path.name, None)
            if source.state == WarcImport.State.FINISHED:
                self.stdout.write(f"{path}: imported before, as {source}; nothing added.")
                return 0
            run_import(source)
        except OSError as error:
            self.stderr.write(f"{path} cannot be imported ({error.strerror}). Check its name, and the free disk space.")
            return None
        source = reloaded(source)
        self.stdout.write(f"{path}: {summary_of(source)}.")
        for site in open_sites_of(source):
            self.stdout.write(f"  Readers can see what it adds to {site.url}, since that site is open.")
        for problem in problems_of(source):
            self.stderr.write(f"  {problem}")
        return None if source.state == WarcImport.State.FAILED else source.record_count
