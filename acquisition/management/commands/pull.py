import os
import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.core.management import CommandError
from django.template.defaultfilters import filesizeformat

from acquisition.imports.reports import held_captures, problems_of, reloaded, summary_of
from acquisition.models import Pull, PulledFile
from acquisition.pulls import orders
from acquisition.pulls.runner import pull_now
from acquisition.pulls.server import Login
from collection.commands import add_collection_argument, find_collection
from collection.lifecycle import create_collection
from collection.models import Collection
from collection.sites.listings import belonging_to
from core.commands import ArchiveCommand, counted

PASSWORD = "GLEANERY_PULL_PASSWORD"
TOKEN = "GLEANERY_PULL_TOKEN"


class Command(ArchiveCommand):
    help = "Copy and import a collection's files from a WASAPI server, such as Archive-It."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("url", metavar="URL", help=f"the server, such as {orders.ARCHIVE_IT}")
        add_collection_argument(parser)
        parser.add_argument("--remote-collection", default="", metavar="ID", help="its number on the server")
        parser.add_argument("--create", action="store_true", help="make the collection here, if there is none")
        parser.add_argument(
            "--user",
            default="",
            metavar="NAME",
            help=f"your name on the server. The password is asked for, or is {PASSWORD}. Or set {TOKEN} instead",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        url = orders.list_url(options["url"], options["remote_collection"])
        slug = options["collection"]
        is_new = options["create"] and not Collection.objects.filter(slug=slug).exists()
        collection = None if is_new else find_collection(slug)
        login = _login(options["user"])
        pull = orders.pull_of(collection or create_collection(slug), url)
        skipped = pull.files.filter(state=PulledFile.State.SKIPPED)
        known = set(skipped.values_list("pk", flat=True))
        outcome = pull_now(pull, login, self._report)
        for row in skipped.all():
            if row.pk not in known:
                self.stderr.write(f"{row}: left out. {row.problem}")
        if held := held_captures().filter(belonging_to(pull.collection, "site__")).count():
            self.stdout.write(f"Withheld until you release them under Captures › Import: {counted(held, 'capture')}.")
        for problem in outcome.problems:
            self.stderr.write(problem)
        totals: Any = orders.with_counts(Pull.objects.all()).get(pk=pull.pk)
        summary = f"Imported {counted(outcome.imported, 'new file')}"
        if totals.listed_count:
            summary += f"; the collection has {totals.imported_count:,} of the server's {totals.listed_count:,}"
        if not outcome.is_complete:
            raise CommandError(f"{summary}. The pull is incomplete: run it again, and it carries on.")
        self.stdout.write(f"{summary}.")

    def _report(self, row: PulledFile, done: int, total: int) -> None:
        label = f"{done:,}/{total:,} {row}"
        if row.state == PulledFile.State.IMPORTED and row.source:
            source = reloaded(row.source)
            self.stdout.write(f"{label} ({filesizeformat(row.size or 0)}): {summary_of(source)}.")
            for problem in filter(None, [row.problem, *problems_of(source)]):
                self.stderr.write(f"  {problem}")
        elif row.state == PulledFile.State.IMPORTED:
            self.stdout.write(f"{label}: the collection has all of it already.")
        else:
            self.stderr.write(f"{label}: {row.get_state_display().lower()}. {row.problem}")
        self.stdout.flush()


def _login(username: str) -> Login:
    """Return the login. Its secret is never an argument, which other users of the machine could read."""
    if not username:
        if os.environ.get(PASSWORD) and not os.environ.get(TOKEN):
            raise CommandError(f"{PASSWORD} is set. Give the name that goes with it, as --user NAME.")
        return orders.checked_login(token=os.environ.get(TOKEN, ""))
    password = os.environ.get(PASSWORD, "")
    if not password and not sys.stdin.isatty():
        raise CommandError(f"There is no terminal at which to ask for the password. Put it in {PASSWORD}.")
    return orders.checked_login(username, password or getpass(f"Password for {username}: "))
