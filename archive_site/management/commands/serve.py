from argparse import ArgumentParser
from typing import Any

from archive_site.runtime.server import add_address_arguments, listen, serve
from core.commands import ArchiveCommand


class Command(ArchiveCommand):
    help = "Run the archive: web server, workers and scheduler."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        with listen(options["host"], options["port"]) as listener:
            serve(listener)
