from argparse import ArgumentParser
from typing import Any

from catalog.records import publish_collection
from collection.commands import ArchiveCommand, add_collection_argument, find_collection


class Command(ArchiveCommand):
    help = "Publish a collection's draft records, and launch it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_collection_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(str(publish_collection(find_collection(options["collection"]), None)))
