from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.utils.translation import gettext as _

from collection.audit.log import Kind, record
from collection.models import AuditEntry
from core.atomic_write import draft_of
from core.commands import ArchiveCommand
from core.web.spreadsheets import csv_text
from dashboard.audit.entries import EntryFilters, spreadsheet


class Command(ArchiveCommand):
    help = "Write the audit log as CSV, oldest first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--since", metavar="YYYY-MM-DD", help="the first day")
        parser.add_argument("--until", metavar="YYYY-MM-DD", help="the last day")
        parser.add_argument("--person", metavar="NAME", help="only what this user name did")
        parser.add_argument("--kind", choices=Kind.values, metavar="KIND", help=", ".join(Kind.values))
        parser.add_argument("--collection", metavar="SLUG", help="the collection's short name")
        parser.add_argument("--text", dest="q", metavar="TEXT", help="only entries that hold this text")
        parser.add_argument("--out", type=Path, metavar="PATH", help="a file, in place of standard output")

    def handle(self, *args: Any, **options: Any) -> None:
        filters = EntryFilters(options, AuditEntry.objects.order_by("pk"))
        if not filters.is_valid():
            problems = (f"--{'text' if name == 'q' else name}: {errors[0]}" for name, errors in filters.errors.items())
            raise CommandError(" ".join(problems))
        out = options["out"]
        record(Kind.EXPORT, "exported", _("Exported the audit log"), out.resolve() if out else "")
        parts = csv_text(spreadsheet(filters.qs))
        if not out:
            next(parts)  # the mark for Excel would only trouble the next program in a pipe
            for part in parts:
                self.stdout.write(part, ending="")
            return
        try:
            with draft_of(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
                file.writelines(parts)
        except OSError as error:
            raise CommandError(f"{out} was not written ({error.strerror}). Give --out another path.") from None
        self.stdout.write(f"Wrote {out} ({out.stat().st_size:,} bytes).")
