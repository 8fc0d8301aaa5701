from argparse import ArgumentParser
from typing import Any

from catalog.drafting import refresh_all
from collection.commands import ArchiveCommand, add_collection_argument, counted, find_collection


class Command(ArchiveCommand):
    help = "Work out a collection's records afresh, with all that the drill search reads. Cataloguers' edits stay."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_collection_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"Refreshed {counted(refresh_all(find_collection(options['collection'])), 'record')}.")
