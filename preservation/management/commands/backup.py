from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.template.defaultfilters import filesizeformat

from acquisition.models import ExternalFile, WarcImport
from core.commands import ArchiveCommand, counted
from preservation.backups.backup import back_up, count_files


class Command(ArchiveCommand):
    help = "Copy the whole archive to a new folder, even while it runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="a new folder, on another disk")
        parser.add_argument("--skip-store", action="store_true", help="leave out files that moved to GLEANERY_STORE")

    def handle(self, *args: Any, **options: Any) -> None:
        with self.progress("Copying", count_files()) as advance_to:
            backup, faults = back_up(options["out"], whole=not options["skip_store"], advance=advance_to)
        for name in faults:
            self.stderr.write(f"No whole copy is in reach: {name}")
        if external := ExternalFile.objects.filter(is_used=True, source__state=WarcImport.State.FINISHED).count():
            self.stdout.write(f"Left out {counted(external, 'file')} in GLEANERY_EXTERNAL. Back those up yourself.")
        summary = f"Backed up {counted(backup.file_count, 'file')} ({filesizeformat(backup.size)}) to {backup.path}"
        if faults:
            raise CommandError(f"{summary}; {len(faults):,} could not be had whole. Run `gleanery verify`.")
        self.stdout.write(f"{summary}.")
