from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from core.commands import ArchiveCommand, counted
from core.languages import upkeep
from core.languages.catalogues import code_of


class Command(ArchiveCommand):
    help = "Check the translations, or write the file with which to add or correct one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--write", metavar="CODE", help="write CODE.po in the present folder, to be filled in")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["write"] is not None:
            self._write(options["write"])
            return
        faults = upkeep.faults()
        for line in [*upkeep.standings(), *faults]:
            self.stdout.write(str(line))
        if faults:
            raise CommandError(f"Found {counted(len(faults), 'fault')}.")

    def _write(self, name: str) -> None:
        code = code_of(name)
        if not code:
            raise CommandError("Give the code of a language other than English, such as de or pt-br.", returncode=2)
        path = Path(f"{code}.po")
        content = upkeep.file_to_fill_in(code)
        try:
            with path.open("xb") as file:
                file.write(content)
        except OSError as error:
            raise CommandError(f"{path} was not written: {error.strerror}.") from None
        self.stdout.write(f"Wrote {path}. Fill it in, and put it in the folder {settings.LANGUAGES_DIR}.")
