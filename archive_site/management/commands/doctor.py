import json
import os
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from archive_site.doctor import databases, languages, machine, network, storage
from archive_site.doctor.findings import Examination, Finding, Level, problem
from core.commands import ArchiveCommand, counted
from core.server_connections import quoted
from crawler.urls import BadUrlError, parse_seed

Check = Callable[[Examination], Iterator[Finding]]

# In this order, since each may use what an earlier one has learnt.
CHECKS: dict[str, Check] = {
    "data folder": storage.check_data_folder,
    "database": databases.check_database,
    "redis": databases.check_redis,
    "workers": databases.check_workers,
    "stores": storage.check_stores,
    "browser": machine.check_browser,
    "proxy": network.check_proxy,
    "mail": network.check_sending,
    "mailbox": network.check_mailbox,
    "sign-on": network.check_sign_on,
    "addresses": network.check_addresses,
    "languages": languages.check_languages,
    "clock": machine.check_clock,
}


class Command(ArchiveCommand):
    help = "Check the browser, mail, proxy, stores, clock and database, and say how to mend them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--url", default="", help="a site to ask for as a capture would, to try the way out")
        parser.add_argument("--json", action="store_true", help="print a line of JSON for each finding")

    def handle(self, *args: Any, **options: Any) -> None:
        # Root may do what the archive's user may not, and a refresh token that it stored would lock that user out.
        if os.geteuid() == 0 and settings.DATA_DIR.exists() and settings.DATA_DIR.stat().st_uid:
            raise CommandError(f"Run this as the user who owns {settings.DATA_DIR}, and not as root.")
        try:
            examination = Examination(parse_seed(options["url"]) if options["url"] else "")
        except BadUrlError as error:
            raise CommandError(str(error), returncode=2) from None
        problems = 0
        for name, check in CHECKS.items():
            for level, text in _findings(check, examination):
                problems += level == Level.PROBLEM
                line = {"check": name, "level": level, "text": text}
                mark = level.upper() if level == Level.PROBLEM else level
                self.stdout.write(json.dumps(line) if options["json"] else f"{mark:<9}{name:<13}{text}")
                self.stdout.flush()
        if problems:
            raise CommandError(f"Found {counted(problems, 'problem')}.")
        if not options["json"]:
            self.stdout.write("Found no problems.")


def _findings(check: Check, examination: Examination) -> Iterator[Finding]:
    try:
        yield from check(examination)
    except Exception as error:  # a broken installation can provoke anything, and the other checks are still wanted
        yield problem(f"This could not be checked ({type(error).__name__}: {quoted(error)}).")
