"""The data folder and the stores."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.template.defaultfilters import filesizeformat

from acquisition.external.files import places
from acquisition.worker import disk_space
from archive_site import stores
from archive_site.doctor.findings import Examination, Finding, note, ok, problem
from preservation.models import Store
from preservation.models.stores import DATA_FOLDER
from preservation.stores.folders import further_stores
from preservation.stores.registry import MARKER, cause_of, marker_problem


def check_data_folder(examination: Examination) -> Iterator[Finding]:
    folder = settings.DATA_DIR
    if not _can_write(folder):
        yield problem(f"This user cannot write to {folder}. Change its owner, or name another in GLEANERY_DATA.")
    elif not settings.CAPTURES_DIR.is_dir():
        yield ok(f"{folder} can be written to.")
    else:
        free = disk_space.free_bytes()
        text = f"{folder} has {filesizeformat(free).replace(chr(0xA0), ' ')} free."
        if not disk_space.has_room():
            yield problem(f"{text} Captures wait until it has more than GLEANERY_MIN_FREE_MB. Make room on its disk.")
        else:
            yield note(f"{text} Make more room soon.") if free < settings.DISK_WARNING_BYTES else ok(text)


def check_stores(examination: Examination) -> Iterator[Finding]:
    known = Store.objects.in_bulk(field_name="address") if examination.has_tables else {}
    further = further_stores()
    ours = [(stores.MAIN if alias == "main" else stores.REPLICAS, storage) for alias, storage in further.items()]
    for setting, storage in [*ours, *((stores.EXTERNAL, place) for place in places().values())]:
        try:
            fault = storage.problem() if setting == stores.EXTERNAL else _fault_of(storage, known)
        except OSError as error:
            fault = f"It cannot be reached ({cause_of(error)}). Check its address, and our right to use it."
        name = f"{storage.address} ({setting})"
        yield problem(f"{name}: {fault}") if fault else ok(f"{name} answers.")
    if not further.keys() - {"main"}:
        yield note(f"No second store holds a copy of the archived files. Name one in {stores.REPLICAS}.")


def _fault_of(storage: Any, known: dict[str, Store]) -> str:
    """Return what is wrong with one of our stores. Nothing is written to it."""
    if storage.is_on_disk and not _can_write(Path(storage.location)):
        return "This user cannot write there. Mount its disk, or change the folder's owner."
    if not storage.is_on_disk:
        storage.is_empty()  # a missing bucket would otherwise pass for a missing file
    store = known.get(storage.address)
    if DATA_FOLDER not in known:
        storage.exists(MARKER)
        return ""
    fault = marker_problem(storage, known[DATA_FOLDER].token, is_marked=bool(store and store.is_marked))
    if not fault and store and store.problem:
        return f"At its last use: {store.problem} Once that is mended, a running Gleanery notices within minutes."
    return fault


def _can_write(folder: Path) -> bool:
    """Return whether this user can write to the folder, or make it."""
    nearest = next(each for each in (folder, *folder.parents) if os.path.exists(each))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)
