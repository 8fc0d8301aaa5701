"""The kinds of package, and writing one."""

import errno
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from collection.sites.listings import listings
from collection.timeline import Actor, note
from preservation.models.packages import Package
from preservation.packages.bags import write_bag, write_mets
from preservation.packages.selection import Selection
from preservation.packages.targets import Folder, Progress, Target, Zip
from preservation.packages.wacz import write_wacz

Format = Package.Format


class _Kind(NamedTuple):
    write: Callable[[Selection, Target, Progress], None]
    is_folder: bool
    description: Any


KINDS: dict[str, _Kind] = {
    Format.WACZ: _Kind(
        write_wacz,
        is_folder=False,
        description=gettext_lazy("WACZ: one file to replay elsewhere, as in ReplayWeb.page or another Gleanery"),
    ),
    Format.BAGIT: _Kind(
        write_bag,
        is_folder=True,
        description=gettext_lazy("BagIt: for a repository, with WARC files, index, logs, reports, MODS and METS"),
    ),
    Format.METS: _Kind(
        write_mets,
        is_folder=True,
        description=gettext_lazy("METS alone: the description and structure, without the WARC files"),
    ),
}


def check(selection: Selection, kind: str) -> None:
    """Raise ValidationError if there can be no such package."""
    if kind == Format.METS and selection.for_partners:
        raise ValidationError(
            _("METS by itself points into files that partners may not have. Make them a bag, which holds METS too.")
        )
    if (selection.without_listed() if kind == Format.METS else selection).captures().exists():
        return
    if kind == Format.METS and selection.site and selection.site.pk in selection.listed_sites:
        raise ValidationError(omission(selection, kind))
    if selection.for_partners:
        raise ValidationError(_("None of it is open to the public, so a package for partners would be empty."))
    if kind != Format.METS or selection.site:
        raise ValidationError(_("There is no finished capture to put in a package."))


def omission(selection: Selection, kind: str) -> str:
    """Return a sentence on what a package for staff lacks of the sites that are listed from other collections."""
    listed = listings().filter(collection=selection.collection)
    if selection.site:
        listed = listed.filter(listing_of=selection.site)
    if selection.for_partners or not listed.exists():
        return ""
    if kind == Format.METS:
        return _("METS alone leaves out sites that are listed from other collections. A bag has them, with their METS.")
    return _("Of sites that are listed from other collections, it holds only what the public may see.")


def write_package(selection: Selection, kind: str, path: Path, progress: Progress, *, zipped: bool = False) -> None:
    """Write a package, with temporary files beside `path`. With `zipped`, a folder becomes a ZIP file."""
    check(selection, kind)
    write, is_folder, _description = KINDS[kind]
    top = f"{selection.name}-{kind}/" if is_folder else ""
    try:
        with closing(Folder(path, path.parent) if is_folder and not zipped else Zip(path, path.parent, top)) as target:
            write(selection, target, progress)
    except sqlite3.OperationalError as error:  # of the scratch index: Django wraps its own database's errors
        raise OSError(errno.ENOSPC if "full" in str(error) else errno.EIO, str(error)) from error


def note_package(selection: Selection, kind: str, actor: Actor) -> None:
    """Note the package on the timeline of each site whose content has left the archive."""
    if kind != Format.METS:
        text = _("Packaged for partners: %s") if selection.for_partners else _("Packaged: %s")
        note(selection.by_site, actor, "packaged", text % Format(kind).label)
