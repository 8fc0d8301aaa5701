from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.template.defaultfilters import filesizeformat

from acquisition.external.files import locate
from acquisition.external.intake import earlier_import, find_files, receive_in_place
from acquisition.imports.importer import run_import
from acquisition.imports.reports import held_captures, problems_of, reloaded, summary_of
from acquisition.models import WarcImport
from collection.commands import add_collection_argument, find_collection
from collection.models import Collection
from collection.sites.listings import belonging_to
from core.commands import ArchiveCommand, counted


class Command(ArchiveCommand):
    help = "Index WARC, ARC and WACZ files where they lie, on a mounted disk or in S3."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("where", metavar="PLACE", help="a name in GLEANERY_EXTERNAL, or a folder or file in one")
        add_collection_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        collection = find_collection(options["collection"])
        place, paths = find_files(options["where"])
        results = []
        with self.progress("Indexing", len(paths)) as advance_to:
            for path in paths:
                results.append(self._index(collection, place, path))
                advance_to(len(results))
        if held := held_captures().filter(belonging_to(collection, "site__")).count():
            self.stdout.write(f"Withheld until you release them under Captures › Import: {counted(held, 'capture')}.")
        summary = f"Indexed {counted(results.count('new'), 'new file')} in place"
        if known := results.count("known"):
            summary += f"; the collection had {known:,} already"
        if refused := results.count("refused"):
            raise CommandError(f"{summary}; {counted(refused, 'file')} refused.")
        self.stdout.write(f"{summary}.")

    def _index(self, collection: Collection, place: str, path: str) -> str:
        """Index a file, and return whether it was new, known or refused."""
        label = f"{place}/{path}"
        if not label.isprintable() or len(label) > 1000:
            self.stderr.write(f"{label!a} has a name that cannot be stored. Rename it.")
            return "refused"
        try:
            source = earlier_import(collection, place, path) or receive_in_place(collection, place, path)[0]
            if source.state == WarcImport.State.FINISHED:
                return "known"
            run_import(source)
        except OSError as error:
            self.stderr.write(f"{label} cannot be indexed ({error.strerror}).")
            return "refused"
        source = reloaded(source)
        if source.state == WarcImport.State.FAILED and source.known_files:
            return "known"
        self.stdout.write(f"{label}: {summary_of(source)}.")
        if copied := sum(file.size for file in source.files.all() if not locate(file.name)):
            self.stdout.write(f"  It cannot be replayed as it is packed, so {filesizeformat(copied)} were copied here.")
        for problem in problems_of(source):
            self.stderr.write(f"  {problem}")
        return "refused" if source.state == WarcImport.State.FAILED else "new"
