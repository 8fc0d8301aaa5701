import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from collection.commands import ArchiveCommand, add_collection_argument, counted, find_collection
from collection.seedlists.importing import import_seeds


class Command(ArchiveCommand):
    help = "Nominate the sites in a list."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        add_collection_argument(parser)
        parser.add_argument("--approve", action="store_true", help="approve the sites too")
        parser.add_argument("--dry-run", action="store_true", help="report what would happen, and store nothing")
        parser.add_argument("--json", action="store_true", help="print the report as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        collection, path, dry_run = find_collection(options["collection"]), options["file"], options["dry_run"]
        try:
            with path.open("rb") as file:
                report = import_seeds(collection, file, path.name, None, approved=options["approve"], dry_run=dry_run)
        except OSError as error:
            raise CommandError(f"{path} cannot be read ({error.strerror}). Check the file's name.") from None
        summary = (
            f"{counted(report.rows, 'row')}: {report.new:,} new, {counted(report.duplicates, 'duplicate')}, "
            f"{len(report.rejected):,} rejected.{' Nothing was stored.' if dry_run else ''}"
        )
        if options["json"]:
            self.stdout.write(json.dumps(report.to_json()))
        else:
            for rejection in report.rejected:
                self.stderr.write(f"Row {rejection.row}: {rejection.reason}")
        if report.rejected and len(report.rejected) == report.rows:
            raise CommandError(summary)
        if not options["json"]:
            self.stdout.write(summary)
