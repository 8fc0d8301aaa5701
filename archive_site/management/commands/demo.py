from argparse import ArgumentParser
from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from archive_site.runtime.server import add_address_arguments, listen, serve
from core.commands import ArchiveCommand
from demo.archive import build_archive
from demo.staff import accounts_to_try
from demo.web import fictional_web


class Command(ArchiveCommand):
    help = "Build a small fictional archive in a folder of its own, and run it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        with listen(options["host"], options["port"]) as listener, ExitStack() as running:
            try:
                sites = running.enter_context(fictional_web())
            except OSError as error:
                raise CommandError(
                    f"The fictional sites cannot be served ({error.strerror}). Is the demo running already? "
                    f"If not, delete {settings.DATA_DIR} to start afresh."
                ) from None
            build_archive(sites, self.stdout.write)
            self.stdout.write(accounts_to_try())
            serve(listener)
