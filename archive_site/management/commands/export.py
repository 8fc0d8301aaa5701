import errno
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.utils.translation import gettext as _

from acquisition.building import explained
from acquisition.models import Capture
from catalog.records.description import count_not_public
from collection.audit.log import Kind, record
from collection.commands import add_collection_argument, find_collection
from collection.models import Collection
from collection.sites.listings import belonging_to
from core.atomic_write import draft_of
from core.commands import ArchiveCommand, counted
from dashboard.exports import FORMATS, report_xlsx
from dashboard.forms import PeriodForm
from dashboard.reports.periods import PRESETS, Period
from preservation.models.packages import Package
from preservation.packages.formats import KINDS, note_package, omission, write_package
from preservation.packages.selection import Selection
from preservation.packages.targets import Progress
from research.datasets.command import export_dataset, format_of, selection_for
from research.models import Dataset

DATASETS = Dataset.Kind.values
TRIES = 3
FIRST_PAUSE = 2  # seconds
MAX_PAUSE = 600


class Command(ArchiveCommand):
    help = "Write a collection's data or a dataset to a file, or a package of a collection, site or capture."

    def add_arguments(self, parser: ArgumentParser) -> None:
        names = [*FORMATS, *map(str, KINDS), *DATASETS]
        parser.add_argument("format", choices=names, metavar="FORMAT", help=", ".join(names))
        add_collection_argument(parser)
        parser.add_argument("--out", required=True, type=Path, metavar="PATH", help="a folder for bagit and mets")
        parser.add_argument(
            "--tries", type=int, default=TRIES, metavar="N", help="if the disk is full or a store is unreachable"
        )
        packages = parser.add_argument_group(f"for packages ({', '.join(KINDS)})")
        packages.add_argument("--site", type=int, metavar="ID", help="one site, by the number in its page's address")
        packages.add_argument("--capture", type=int, metavar="ID", help="one capture, by its number")
        packages.add_argument("--for-partners", action="store_true", help="only what the public may see")
        datasets = parser.add_argument_group(
            f"for datasets ({', '.join(DATASETS)}), which are CSV unless --out ends in .parquet or .graphml"
        )
        datasets.add_argument("--search", default="", metavar="WORDS", help="only the pages that this search finds")
        datasets.add_argument("--narrow", default="", metavar="QUERY", help="more of a search, such as since=2026")
        datasets.add_argument("--with-closed", action="store_true", help="also what the public may not see")
        report = parser.add_argument_group("for report, which otherwise runs from the collection's beginning")
        report.add_argument("--period", choices=PRESETS, metavar="NAME", help=", ".join(PRESETS))
        report.add_argument("--since", metavar="YYYY-MM-DD", help="the first day")
        report.add_argument("--until", metavar="YYYY-MM-DD", help="the last day")

    def handle(self, *args: Any, **options: Any) -> None:
        collection = find_collection(options["collection"])
        name = options["format"]
        out = Path(options["out"])
        is_narrowed = options["site"] is not None or options["capture"] is not None or options["for_partners"]
        if is_narrowed and name not in KINDS:
            raise CommandError(f"--site, --capture and --for-partners go with {', '.join(KINDS)}, not with {name}.")
        if name not in DATASETS and (options["search"] or options["narrow"] or options["with_closed"]):
            raise CommandError(f"--search, --narrow and --with-closed go with {', '.join(DATASETS)}, not with {name}.")
        if options["tries"] < 1:
            raise CommandError("--tries must be 1 or more.")
        period = _period(collection, options)
        record(Kind.EXPORT, "exported", _("Export begun: %s") % name, out.absolute(), collection)
        try:
            if name in KINDS:
                self._retry(lambda: self._package(_selection(collection, options), name, out), options["tries"])
            elif name in DATASETS:
                self._retry(lambda: self._dataset(collection, name, out, options), options["tries"])
            elif period:
                self._retry(lambda: self._file(report_xlsx(collection, period), out), options["tries"])
            else:
                self._retry(lambda: self._file(FORMATS[name].content(collection), out), options["tries"])
        except OSError as error:
            advice = "Make room, or give --out another path" if error.errno == errno.ENOSPC else "Try again"
            cause = ": ".join(str(part) for part in (error.strerror or error, error.filename) if part)
            raise CommandError(f"{out} was not written ({cause}). {explained(error)} {advice}.") from None
        except KeyboardInterrupt:
            raise CommandError(f"Interrupted: {out} was not written.", returncode=130) from None
        if f"{name}-public" in FORMATS and (count := count_not_public(collection)):
            held = f"It holds {counted(count, 'record')} that the public cannot see yet."
            self.stderr.write(f"{held} For a public catalogue, export {name}-public.")

    def _retry(self, write: Callable[[], None], tries: int) -> None:
        pause = FIRST_PAUSE
        for _earlier in range(tries - 1):
            try:
                return write()
            except (FileNotFoundError, PermissionError, BrokenPipeError):  # waiting fixes none of these
                raise
            except OSError as error:
                self.stderr.write(f"{explained(error)} Trying again in {counted(pause, 'second')}.")
            time.sleep(pause)
            pause = min(3 * pause, MAX_PAUSE)
        return write()

    def _file(self, content: Iterable[str | bytes], out: Path) -> None:
        with draft_of(out) as draft, draft.open("wb") as file:
            for part in content:
                file.write(part.encode() if isinstance(part, str) else part)
        self.stdout.write(f"Wrote {out} ({out.stat().st_size:,} bytes).")

    def _dataset(self, collection: Collection, kind: str, out: Path, options: dict[str, Any]) -> None:
        with draft_of(out) as draft, self.progress("Writing", 100) as show:
            selection = selection_for(
                collection, options["search"], options["narrow"], with_closed=options["with_closed"], progress=show
            )
            rows = export_dataset(selection, kind, format_of(out), draft)
        unit = "edge" if format_of(out) == Dataset.Format.GRAPHML else "row"
        self.stdout.write(f"Wrote {out}: {counted(rows, unit)} ({out.stat().st_size:,} bytes).")
        if selection.unread_count:
            self.stderr.write(f"Left out {counted(selection.unread_count, 'page')} that could not be read.")
        if not rows and not options["with_closed"]:
            self.stderr.write("A dataset holds only what the public may see. --with-closed adds the rest.")

    def _package(self, selection: Selection, kind: str, out: Path) -> None:
        with draft_of(out, is_folder=KINDS[kind].is_folder) as draft, self.progress("Writing", 100) as show:
            write_package(selection, kind, draft, Progress(show))
            size = sum(path.stat().st_size for path in (draft, *draft.rglob("*")) if path.is_file())
        note_package(selection, kind, None)
        written = selection.without_listed() if kind == Package.Format.METS else selection
        held = f"{counted(len(written.capture_ids), 'capture')} of {counted(len(written.by_site), 'site')}"
        self.stdout.write(f"Wrote {out}: {held} ({size:,} bytes).")
        if lacking := omission(selection, kind):
            self.stderr.write(lacking)


def _period(collection: Collection, options: dict[str, Any]) -> Period | None:
    form = PeriodForm(options)
    if not form.has_changed():
        return None
    if options["format"] != "report":
        raise CommandError(f"--period, --since and --until go with report, not with {options['format']}.")
    if not form.is_valid():
        raise CommandError(" ".join(f"--{name}: {errors[0]}" for name, errors in form.errors.items()))
    return form.period_for([collection])


def _selection(collection: Collection, options: dict[str, Any]) -> Selection:
    site = capture = None
    if options["site"] is not None:
        site = collection.sites.filter(pk=options["site"]).first()
        if not site:
            raise CommandError(f"“{collection.slug}” has no site {options['site']}.")
    if options["capture"] is not None:
        captures = site.home.captures.all() if site else Capture.objects.filter(belonging_to(collection, "site__"))
        capture = captures.filter(pk=options["capture"]).first()
        if not capture:
            raise CommandError(f"“{site or collection.slug}” has no capture {options['capture']}.")
    return Selection(collection, site, capture, options["for_partners"])
