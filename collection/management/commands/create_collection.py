from argparse import ArgumentParser
from typing import Any

from collection.commands import ArchiveCommand
from collection.lifecycle import create_collection
from collection.models import Collection
from collection.setups import TEMPLATES


class Command(ArchiveCommand):
    help = "Create a collection."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="SLUG", help="its short name, used in web addresses")
        parser.add_argument("--title", default="", help="default: made from the short name")
        parser.add_argument("--template", choices=TEMPLATES, default="blank", help="default: blank")
        parser.add_argument("--policy", choices=Collection.Policy.values, default="open", help="default: open")

    def handle(self, *args: Any, **options: Any) -> None:
        template, policy = options["template"], options["policy"]
        collection = create_collection(options["slug"], options["title"], template=template, policy=policy)
        self.stdout.write(f"Created “{collection}” ({collection.slug}): {template} template, {policy} policy.")
