import os
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from core.commands import ArchiveCommand
from crawler.browser import chromium, installation

DECLINED = "browser-declined"  # a file in the data folder
LOSS = "Without a browser, captures lack whatever a page's scripts add: often its pictures, its films or all its text."


class Command(ArchiveCommand):
    help = "Check that a browser for capturing starts, and download Chromium if there is none."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--offer", action="store_true", help="ask first, and never fail (`make run` does this)")

    def handle(self, *args: Any, **options: Any) -> None:
        missing = installation.try_browsers()
        if options["offer"]:
            self._offer(missing)
            return
        if missing and _download_may_help():
            missing = _download()
        if missing:
            raise CommandError(missing)
        self.stdout.write(f"Gleanery captures with the browser at {chromium.program()}.")

    def _offer(self, missing: str) -> None:
        declined = settings.DATA_DIR / DECLINED
        if missing and _download_may_help() and sys.stdin.isatty() and not declined.exists():
            self.stdout.write(f"Gleanery found no Chrome, Chromium or Edge that starts.\n{LOSS}")
            try:
                answer = input("Download Chromium now (about 120 MB)? [Y/n] ")
            except EOFError:
                answer = "no"
            except KeyboardInterrupt:
                sys.exit("")
            if answer.strip().lower() in ("", "y", "yes"):
                missing = _download()
            else:
                declined.touch()
        if missing:
            self.stdout.write(f"{missing}\n{LOSS}")


def _download_may_help() -> bool:
    return bool(chromium.max_browsers()) and not os.environ.get(chromium.VARIABLE) and not any(chromium.downloaded())


def _download() -> str:
    """Download a browser, and return what is still missing."""
    is_done = installation.download(settings.NETWORK_GUARD.proxy)
    missing = installation.try_browsers()
    if missing and not is_done:
        return f"The download failed, and the lines above say why. {missing}"
    return missing
