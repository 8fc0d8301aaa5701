"""The --collection option of the commands."""

from argparse import ArgumentParser

from django.core.management import CommandError

from collection.models import Collection


def add_collection_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--collection", required=True, metavar="SLUG", help="the collection's short name")


def find_collection(slug: str) -> Collection:
    if collection := Collection.objects.filter(slug=slug).first():
        return collection
    others = ", ".join(Collection.objects.values_list("slug", flat=True)[:20])
    advice = f"Choose one of: {others}." if others else "Make it with `gleanery create_collection`."
    raise CommandError(f"There is no collection “{slug}”. {advice}")
