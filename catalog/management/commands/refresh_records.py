from argparse import ArgumentParser
from typing import Any

from catalog.records.refresh import refresh_all
from collection.commands import add_collection_argument, find_collection
from core.commands import ArchiveCommand, counted


class Command(ArchiveCommand):
    help = "Rebuild a collection's records and their drill search data. Cataloguers' edits are kept."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_collection_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"Refreshed {counted(refresh_all(find_collection(options['collection'])), 'record')}.")
