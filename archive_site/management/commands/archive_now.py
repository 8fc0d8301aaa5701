import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from acquisition.models import Capture
from archive_site.runtime.wait_for_captures import wait_for_captures
from collection.commands import find_collection
from core.commands import ArchiveCommand, counted
from dashboard.archive_now.batches import archive_now
from dashboard.archive_now.pasted import MAX_CHARACTERS, read_addresses
from dashboard.archive_now.progress import State, entries_of


class Command(ArchiveCommand):
    help = "Capture pages or sites now, and print an unlisted link to them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("addresses", nargs="+", metavar="ADDRESS", help="or - to read them from standard input")
        parser.add_argument("--collection", metavar="SLUG", help="for new sites; by default, archived-pages")

    def handle(self, *args: Any, **options: Any) -> None:
        texts = [sys.stdin.read(MAX_CHARACTERS + 1) if each == "-" else each for each in options["addresses"]]
        collection = find_collection(options["collection"]) if options["collection"] else None
        link = archive_now(read_addresses("\n".join(texts)), collection, None)
        self.stdout.write(link.address)
        self.stdout.flush()
        ids = set(link.pages.exclude(capture=None).values_list("capture", flat=True))
        with self.progress("Capturing", len(ids)) as advance_to:
            wait_for_captures(Capture.objects.filter(pk__in=ids), ids, advance_to)
        entries = entries_of(link, None)
        missing = [entry for entry in entries if entry.state not in (State.SHARED, State.PUBLIC)]
        for entry in missing:
            self.stderr.write(" ".join(filter(None, [entry.page.url, f"{entry.badge}.", entry.why])))
        summary = f"The link shows {len(entries) - len(missing):,} of {counted(len(entries), 'page')}."
        if len(missing) == len(entries):
            raise CommandError(summary)
        self.stderr.write(summary, style_func=str)
