from argparse import ArgumentParser
from typing import Any

from catalog.records.publication import publish_collection
from collection.commands import add_collection_argument, find_collection
from core.commands import ArchiveCommand


class Command(ArchiveCommand):
    help = "Publish a collection's draft records, and launch it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_collection_argument(parser)
        parser.add_argument(
            "--despite-findings",
            action="store_true",
            help="also publish drafts whose capture is not the site, such as a sign-in page",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        collection = find_collection(options["collection"])
        result = publish_collection(collection, None, despite_findings=options["despite_findings"])
        self.stdout.write(result.counts)
        for line in result.listed:
            self.stdout.write(line)
        for item in result.warnings:
            self.stdout.write(f"Warning: {item}")
        for item in result.left_out:
            self.stdout.write(f"Left out: {item}")
        if any(item.caution.is_not_the_site for item in result.left_out):
            self.stdout.write("Review those with a finding under Quality, or add --despite-findings.")
