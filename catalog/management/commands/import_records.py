from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from catalog.sheets.columns import FIELDS
from catalog.sheets.plan import carry_out, plan_sheet
from catalog.sheets.uploads import shown
from collection.commands import add_collection_argument, find_collection, read_list
from collection.seedlists.reader import MAX_BYTES
from core.commands import ArchiveCommand


class Command(ArchiveCommand):
    help = "Change records from a spreadsheet that `export records` made."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        add_collection_argument(parser)
        parser.add_argument("--dry-run", action="store_true", help="list the changes, and make none")
        parser.add_argument("--replace", action="store_true", help="also replace what has changed since the export")
        parser.add_argument("--encoding", default="", help="the encoding if not UTF-8, such as windows-1252")

    def handle(self, *args: Any, **options: Any) -> None:
        collection = find_collection(options["collection"])
        plan = plan_sheet(collection, read_list(options["file"], MAX_BYTES), options["encoding"])
        for change, _record, before, after in shown(collection, plan.changes):
            line = f"Record {change.record}, {FIELDS[change.field]}: “{'; '.join(before)}” to “{'; '.join(after)}”"
            if change.is_clash and not options["replace"]:
                self.stderr.write(f"{line} is left out, since it has been changed here too. --replace takes it.")
            else:
                self.stdout.write(line)
        for problem in plan.problems:
            self.stderr.write(str(problem))
        if plan.unread:
            self.stderr.write(f"Columns that are not read: {', '.join(plan.unread)}.")
        if plan.rows and sum(not problem.column for problem in plan.problems) == plan.rows:
            raise CommandError("No row is of a record in this collection.")
        changes = plan.chosen(options["replace"])
        self.stdout.write(plan.summary(changes) if options["dry_run"] else str(carry_out(collection, changes, None)))
