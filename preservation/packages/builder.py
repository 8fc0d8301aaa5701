"""Building the packages that were asked for, one at a time."""

import shutil
from typing import Any

from django.db import transaction

from acquisition.building import Attempt, require_room, unclaimed
from preservation.models.packages import Clearance, Package
from preservation.packages.formats import note_package, write_package
from preservation.packages.selection import Selection
from preservation.packages.targets import Progress
from preservation.packages.warcs import bytes_in
from preservation.stores.copies import sha256_of


def next_package() -> Package | None:
    return unclaimed(Package).select_related("collection", "site", "capture__site").order_by("pk").first()


def build(package: Package) -> None:
    _Packaging(package).run()


class _Packaging(Attempt):
    def __init__(self, package: Package) -> None:
        super().__init__(package)
        self._package = package

    def write(self) -> None:
        package = self._package
        selection = Selection(package.collection, package.site, package.capture, package.for_partners)
        if package.format == Package.Format.METS:
            selection = selection.without_listed()
        require_room(0 if package.format == Package.Format.METS else bytes_in(selection))
        scratch = package.folder / "scratch"
        scratch.mkdir(parents=True)
        progress = Progress(self.heartbeat)
        write_package(selection, package.format, scratch / "package", progress, zipped=True)
        with (scratch / "package").open("rb") as file:
            checksum = sha256_of(file, lambda block: progress.advance())
        (scratch / "package").rename(package.path)
        shutil.rmtree(scratch)
        self._record(selection, size=package.path.stat().st_size, sha256=checksum)

    @transaction.atomic
    def _record(self, selection: Selection, **results: Any) -> None:
        self.finish(capture_count=len(selection.capture_ids), **results)
        if selection.public_only:
            basis = {
                "captures": sorted(selection.public_only & selection.capture_ids),
                "earlier_captures": sorted(selection.public_only - selection.capture_ids),
                "left_out": sorted(selection.closed),
            }
            Clearance.objects.update_or_create(basis, package=self._package)
        else:
            Clearance.objects.filter(package=self._package).delete()  # of an earlier build
        note_package(selection, self._package.format, self._package.requested_by)
