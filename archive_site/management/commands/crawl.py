import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from core.commands import ArchiveCommand
from crawler import cli


class Command(ArchiveCommand):
    """The crawl command, for `help` and `call_command`.

    A terminal goes straight from archive_site.cli to the crawler.
    """

    help = cli.HELP

    def add_arguments(self, parser: ArgumentParser) -> None:
        cli.add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if status := cli.crawl(Namespace(**options)):
            sys.exit(status)
