from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from acquisition.index.rebuild import rebuild_index
from acquisition.models import Capture, WarcFile, WarcImport
from collection.commands import add_collection_argument, find_collection
from core.commands import ArchiveCommand, counted


class Command(ArchiveCommand):
    help = "Rebuild a collection's index from its WARC files."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_collection_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        collection = find_collection(options["collection"])
        settled = WarcFile.objects.of(collection).exclude(capture__state__in=Capture.UNDER_WAY)
        files = list(settled.exclude(source__state=WarcImport.State.RUNNING).order_by("pk"))
        records = faulty = 0
        with self.progress("Reading", len(files)) as advance_to:
            for done, file in enumerate(files, 1):
                try:
                    count, problems = rebuild_index(collection, file)
                    records += count
                except OSError as error:
                    problems = [f"{file.name} cannot be read ({error.strerror}). Its rows are left as they are."]
                    faulty += 1
                for problem in problems:
                    self.stderr.write(problem)
                advance_to(done)
        summary = f"Indexed {counted(records, 'record')} in {counted(len(files) - faulty, 'file')}"
        if faulty:
            raise CommandError(f"{summary}; {faulty:,} could not be read.")
        self.stdout.write(f"{summary}.")
