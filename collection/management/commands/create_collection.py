from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from collection.lifecycle import create_collection
from collection.models import Collection
from collection.setups import TEMPLATES
from core.commands import ArchiveCommand


class Command(ArchiveCommand):
    help = "Create a collection."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="SLUG", help="its short name, used in web addresses")
        parser.add_argument("--title", default="", help="default: made from the short name")
        start = parser.add_mutually_exclusive_group()
        start.add_argument("--template", choices=TEMPLATES, default="blank", help="default: blank")
        start.add_argument("--copy", metavar="SLUG", help="copy the set-up of this collection")
        parser.add_argument(
            "--policy", choices=Collection.Policy.values, default="", help="default: open, or as copied"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        source = Collection.objects.filter(slug=options["copy"]).first()
        if options["copy"] and not source:
            raise CommandError(f"There is no collection “{options['copy']}” to copy.")
        collection = create_collection(
            options["slug"], options["title"], template=options["template"], policy=options["policy"], copy_of=source
        )
        start = f"set-up of {source.slug}" if source else f"{options['template']} template"
        self.stdout.write(f"Created “{collection}” ({collection.slug}): {start}, {collection.policy} policy.")
