import json
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.db.models import Q, QuerySet

from acquisition.models import WarcFile
from collection.commands import find_collection
from core.commands import ArchiveCommand, counted
from preservation.models import Copy, StoredFile
from preservation.stores.audit import audit_copy, made_copies, repair_all
from preservation.stores.damage_mail import repair_status
from preservation.stores.registry import StoreRegistry
from preservation.stores.rounds import conclude, prepare


class Command(ArchiveCommand):
    help = "Check every stored file in every store, and repair from good copies."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--collection", metavar="SLUG", help="check only this collection's files")
        parser.add_argument("--no-repair", action="store_true", help="only name what is damaged or missing")
        parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        files = _files_of(options["collection"])
        stores = StoreRegistry()
        prepare(stores)
        ids = list(made_copies(stores).filter(file__in=files).order_by("file", "store").values_list("pk", flat=True))
        checked, bad = 0, []
        with self.progress("Checking", len(ids)) as advance_to:
            for done, pk in enumerate(ids, 1):
                if copy := audit_copy(stores, pk):
                    checked += 1
                    if copy.state in Copy.BAD:
                        bad.append(copy)
                advance_to(done)
        if not options["no_repair"]:
            repair_all(stores, among=files)
            conclude(stores)
        left = set(made_copies(stores).filter(state__in=Copy.BAD).values_list("pk", flat=True))
        repaired = sum(copy.pk not in left for copy in bad)
        if options["json"]:
            damage = [
                {"file": c.file.name, "store": c.store.address, "state": c.state, "repaired": c.pk not in left}
                for c in bad
            ]
            failing = [{"store": store.address, "problem": problem} for store, problem in stores.problems.items()]
            report = {"files": files.count(), "checked": checked, "damage": damage, "stores": failing}
            self.stdout.write(json.dumps(report))
        else:
            for copy in bad:
                result = repair_status(stores, copy.file.name, copy.store.address)
                self.stdout.write(f"{copy.get_state_display()}: {copy.file} ({copy.store}). {result}")
            for store, problem in stores.problems.items():
                self.stdout.write(f"{store}: {problem}")
        summary = f"Checked {checked:,} cop{'y' if checked == 1 else 'ies'} of {counted(files.count(), 'file')}: "
        summary += f"{len(bad):,} damaged or missing, {repaired:,} repaired" if bad else "none is damaged"
        if stores.problems:
            summary += f"; {counted(len(stores.problems), 'store')} could not be used"
        if bad or stores.problems:
            raise CommandError(f"{summary}.")
        if not options["json"]:
            self.stdout.write(f"{summary}.")


def _files_of(slug: str | None) -> QuerySet[StoredFile]:
    if not slug:
        return StoredFile.objects.all()
    collection = find_collection(slug)
    warcs = WarcFile.objects.of(collection)
    return StoredFile.objects.filter(
        Q(warc__in=warcs) | Q(source__collection=collection) | Q(capture__site__collection=collection)
    )
