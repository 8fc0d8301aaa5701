"""The --collection option of the commands."""

from argparse import ArgumentParser
from pathlib import Path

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


def read_list(path: Path, most_bytes: int) -> bytes:
    """Return a file's content, cut one byte past the limit so that its reader can tell."""
    try:
        with path.open("rb") as file:
            return file.read(most_bytes + 1)
    except OSError as error:
        raise CommandError(f"{path} cannot be read ({error.strerror}). Check the file's name.") from None
