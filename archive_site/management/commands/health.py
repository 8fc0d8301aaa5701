import json
from argparse import ArgumentParser
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.management import CommandError
from django.urls import reverse

from acquisition.worker.presence import QUEUES, SCHEDULER, live_workers, name_prefix
from archive_site import environment, health
from core.commands import ArchiveCommand


class Command(ArchiveCommand):
    help = "Check that the archive is working, or one of its processes on this machine."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("process", nargs="?", choices=["web", *QUEUES, SCHEDULER])
        parser.add_argument("--port", type=int, default=environment.DEFAULT_PORT, help="for web (default: %(default)s)")

    def handle(self, *args: Any, **options: Any) -> None:
        process = options["process"]
        if not process:
            failing = [name for name, works in health.checks().items() if not works]
        elif process == "web":
            failing = [] if _web_answers(options["port"]) else [process]
        else:
            failing = [] if live_workers().filter(name__startswith=name_prefix(process)).exists() else [process]
        if failing:
            raise CommandError(f"Not working: {', '.join(failing)}.")
        self.stdout.write("All is well.")


def _web_answers(port: int) -> bool:
    """Return whether the web server reaches the database. It serves pages even while the workers are down."""
    try:
        with closing(HTTPConnection("127.0.0.1", port, timeout=10)) as server:
            server.request("GET", reverse("health"), headers={"Host": urlsplit(settings.APP_URL).netloc})
            return json.load(server.getresponse())["database"]
    except (OSError, OverflowError, HTTPException, ValueError):
        return False
