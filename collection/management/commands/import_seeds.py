import gc
import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from collection.commands import add_collection_argument, find_collection, read_list
from collection.seedlists.entries import place_of
from collection.seedlists.importer import carry_out, preview
from collection.seedlists.options import Options
from collection.seedlists.plan import Plan
from collection.seedlists.reader import MAX_BYTES
from collection.seedlists.report import Report, Verdict
from core.commands import ArchiveCommand, counted
from core.encodings import EncodingError
from core.text import printable


class Command(ArchiveCommand):
    help = "Nominate the sites in a list: CSV, TSV, plain text, xlsx, xls or ods."

    def add_arguments(self, parser: ArgumentParser) -> None:
        def repeatable(flag: str, metavar: str, text: str) -> None:
            parser.add_argument(flag, action="append", default=[], metavar=metavar, help=f"{text} (repeatable)")

        parser.add_argument("file", type=Path, metavar="FILE")
        add_collection_argument(parser)
        parser.add_argument("--approve", action="store_true", help="approve the sites too")
        parser.add_argument("--dry-run", action="store_true", help="report what would happen, and store nothing")
        parser.add_argument("--json", action="store_true", help="print the report as JSON")
        parser.add_argument("--update", action="store_true", help="also update the sites that already exist")
        parser.add_argument("--encoding", default="", help="the encoding if not UTF-8, such as windows-1252")
        repeatable("--sheet", "NAME", "read only this sheet")
        parser.add_argument("--header-row", type=int, metavar="N", help="the row that has the headings; 0 for none")
        repeatable("--map", "COLUMN=PART", "read a column, by heading or letter, as a field, url, name, ignore, ...")
        parser.add_argument("--type", default="", help="the producer type of rows that name none, or `none`")
        parser.add_argument("--frequency", default="", help="the frequency of new sites whose rows name none")
        parser.add_argument("--scope", default="", help="the default scope: file, page, directory, host or domain")
        repeatable("--value", "THEIRS=OURS", "read an unknown term, type or frequency as ours; THEIRS= leaves it empty")
        parser.add_argument("--add-terms", action="store_true", help="add other unknown terms to their vocabularies")
        parser.add_argument("--add-fields", action="store_true", help="keep other columns as fields of the records")

    def handle(self, *args: Any, **given: Any) -> None:
        collection = find_collection(given["collection"])
        path = given["file"]
        content = read_list(path, MAX_BYTES)
        gc.set_threshold(2_000_000)  # a plan is many objects that all stay in use, so sweeping them is wasted
        try:
            plan = Plan(collection, content, printable(path.name), Options.from_flags(given, keep_spellings=True))
        except EncodingError as error:
            raise CommandError(f"{error.messages[0]} The option is --encoding NAME.") from None
        with self.progress("Importing", len(plan.outcomes)) as progress:
            report = preview(plan, None) if given["dry_run"] else carry_out(plan, None, progress)
        for note in report.notes:
            self.stderr.write(note, style_func=str)
        if given["json"]:
            self.stdout.write(json.dumps(report.to_json()))
        else:
            for verdict, stream in ((Verdict.CHANGED, self.stdout), (Verdict.REJECTED, self.stderr)):
                for outcome in report.having(verdict):
                    stream.write(f"Row {place_of(outcome.sheet, outcome.row)}: {outcome.detail}")
            for outcome in report.incomplete:
                row = place_of(outcome.sheet, outcome.row)
                self.stderr.write(f"Row {row}, left out: {outcome.left_out}", style_func=str)
        if any(unknown.meaning is None for unknown in plan.meanings.unknown.values()):
            self.stderr.write("Say what a value means with --value THEIRS=OURS, or use --add-terms.", style_func=str)
        summary = _summary(report) + (" Nothing was stored." if given["dry_run"] else "")
        if report.counts[Verdict.REJECTED] == len(report.outcomes):
            raise CommandError(summary)
        if not given["json"]:
            self.stdout.write(summary)


def _summary(report: Report) -> str:
    counts = report.counts
    parts = [f"{counts[Verdict.NEW]:,} new"]
    if report.without_site:
        parts[0] += f" ({counted(report.without_site, 'producer')} with no site)"
    if report.update or counts[Verdict.CHANGED]:
        parts.append(f"{counts[Verdict.CHANGED]:,} changed")
    parts += [counted(counts[Verdict.DUPLICATE], "duplicate"), f"{counts[Verdict.REJECTED]:,} rejected"]
    return f"{counted(len(report.outcomes), 'row')}: {', '.join(parts)}."
