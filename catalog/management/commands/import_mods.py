from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from catalog.records.mods_import import Importer, count_records
from collection.commands import add_collection_argument, find_collection
from collection.schema.values import Schema
from core.commands import ArchiveCommand


class Command(ArchiveCommand):
    help = "Make sites and draft records from other archives' MODS records."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a MODS file, or a folder of them")
        add_collection_argument(parser)
        parser.add_argument("--type", metavar="NAME", help="the producer type of the new sites")
        parser.add_argument("--publish", action="store_true", help="change published records at once, with no review")

    def handle(self, *args: Any, **options: Any) -> None:
        collection = find_collection(options["collection"])
        kind = Schema(collection).producer_type(options["type"]) if options["type"] else None
        importer = Importer(collection, None, kind, publish=options["publish"])
        paths = [path for given in options["files"] for path in _files_in(given)]
        total = 0
        try:
            for path in paths:
                with path.open("rb") as file:
                    total += count_records(str(path), file)
            with self.progress("Importing", total) as progress:
                for path in paths:
                    with path.open("rb") as file:
                        importer.read(path.name, file, progress)
        except OSError as error:
            raise CommandError(f"{path} cannot be read ({error.strerror or error}).") from None
        report = importer.report
        for remark in [*report.remarks, *report.waiting, *report.rejected]:
            self.stderr.write(f"{remark.file}, record {remark.record}: {remark.reason}")
        if len(report.rejected) == report.records:
            raise CommandError(str(report))
        self.stdout.write(str(report))


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if found := sorted(path.rglob("*.[xX][mM][lL]")):
        return found
    raise CommandError(f"{path} is a folder with no .xml file in it.")
