from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from archive_site.exports import FORMATS
from collection.commands import ArchiveCommand, add_collection_argument, find_collection


class Command(ArchiveCommand):
    help = "Write a collection's data to a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("format", choices=FORMATS, metavar="FORMAT", help=", ".join(FORMATS))
        add_collection_argument(parser)
        parser.add_argument("--out", required=True, type=Path, metavar="PATH")

    def handle(self, *args: Any, **options: Any) -> None:
        collection, out = find_collection(options["collection"]), options["out"]
        draft = out.with_name(f".{out.name}.part")  # an interrupted export leaves nothing under the final name
        try:
            with draft.open("wb") as file:
                for part in FORMATS[options["format"]].content(collection):
                    file.write(part.encode() if isinstance(part, str) else part)
            draft.replace(out)
        except OSError as error:
            raise CommandError(f"{out} cannot be written ({error.strerror}). Give --out another path.") from None
        finally:
            draft.unlink(missing_ok=True)
        self.stdout.write(f"Wrote {out} ({out.stat().st_size:,} bytes).")
