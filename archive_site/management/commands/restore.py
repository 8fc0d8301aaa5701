from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from archive_site import environment
from archive_site.runtime.startup import bring_database_up_to_date
from core.commands import ArchiveCommand, counted
from core.web.pieces import moment
from preservation.backups.bags import read_manifest
from preservation.backups.restore import restore_files, take_up_work
from preservation.backups.restore_lock import restoring


class Command(ArchiveCommand):
    help = "Restore a backup into a new data folder, or with PostgreSQL into an empty database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("backup", type=Path, metavar="FOLDER", help="a folder made by `gleanery backup`")

    def handle(self, *args: Any, **options: Any) -> None:
        checksums = read_manifest(options["backup"])
        with restoring():
            with self.progress("Restoring", len(checksums)) as advance_to:
                damaged = restore_files(options["backup"], checksums, advance_to)
            settings.SECRET_KEY = environment.secret_key()  # the backup's, in place of the new folder's
            bring_database_up_to_date()
            stores, reclosed = take_up_work(options["backup"], set(checksums) - set(damaged))
        for name in damaged:
            self.stderr.write(f"Damaged or missing in the backup: {name}")
        for store, problem in stores.problems.items():
            self.stderr.write(f"{store}: {problem} Reconnect it before you capture again.")
        for line in (line for each in reclosed for line in each.lines):
            self.stdout.write(f"Closed again: {line}")
        if reclosed:
            self.stdout.write(f"The list of what is closed dates from {moment(max(each.as_of for each in reclosed))}.")
        else:
            self.stdout.write("No later list of what is closed was found. Close again whatever was closed since.")
        summary = f"Restored {counted(len(checksums) - len(damaged), 'file')} to {settings.DATA_DIR}"
        if damaged:
            raise CommandError(f"{summary}, but not {len(damaged):,}. `gleanery verify` repairs from the replicas.")
        self.stdout.write(f"{summary}. You can start Gleanery now.")
