import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from collection.commands import add_collection_argument, find_collection, read_list
from collection.scope_rules.plan import Plan, Verdict
from collection.scope_rules.sheet import MAX_BYTES
from core.commands import ArchiveCommand, counted
from core.encodings import EncodingError
from core.text import printable


class Command(ArchiveCommand):
    help = "Import scope rules, such as Archive-It's, from a sheet: CSV, TSV, xlsx, xls or ods."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        add_collection_argument(parser)
        parser.add_argument("--dry-run", action="store_true", help="report what would happen, and store nothing")
        parser.add_argument("--json", action="store_true", help="print the report as JSON")
        parser.add_argument("--encoding", default="", help="the encoding if not UTF-8, such as windows-1252")

    def handle(self, *args: Any, **given: Any) -> None:
        collection = find_collection(given["collection"])
        path = given["file"]
        try:
            plan = Plan(collection, read_list(path, MAX_BYTES), printable(path.name), given["encoding"])
        except EncodingError as error:
            raise CommandError(f"{error.messages[0]} The option is --encoding NAME.") from None
        if not given["dry_run"]:
            plan.carry_out(None)
        for note in plan.notes:
            self.stderr.write(note, style_func=str)
        counts = plan.counts
        summary = ", ".join(f"{counts[verdict]:,} {str(verdict.label).lower()}" for verdict in Verdict)
        summary = f"{counted(len(plan.outcomes), 'rule')}: {summary}." + " Nothing was stored." * given["dry_run"]
        if given["json"]:
            self.stdout.write(json.dumps(plan.to_json()))
        else:
            for row, verdict, seed, rule, detail in plan.outcomes:
                stream = self.stderr if verdict == Verdict.NOT_KEPT else self.stdout
                label = str(Verdict(verdict).label).lower()
                stream.write(f"Row {row}, {label}: {rule} ({seed or 'whole collection'}). {detail}")
        if counts[Verdict.NOT_KEPT] == len(plan.outcomes):
            raise CommandError(summary)
        if not given["json"]:
            self.stdout.write(summary)
