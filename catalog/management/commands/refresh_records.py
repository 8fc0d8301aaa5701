from argparse import ArgumentParser
from typing import Any

from catalog.records.refresh import refresh_all
from collection.commands import add_collection_argument, find_collection
from core.commands import ArchiveCommand, counted


class Command(ArchiveCommand):
    help = "Work out a collection's records afresh, with all that the drill search reads. Cataloguers' edits stay."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_collection_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"Refreshed {counted(refresh_all(find_collection(options['collection'])), 'record')}.")
