"""Taking a file into the archive's storage, unchanged."""

import re
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from acquisition.models import Crawl, WarcImport
from acquisition.warc_files import stored_name
from collection.models import Collection
from collection.timeline import Actor
from crawler.warc.checksums import Checksums, checksums_in_threads


def receive(
    collection: Collection,
    file: IO[bytes],
    name: str,
    actor: Actor,
    *,
    crawl: Crawl | None = None,
    crawl_number: str = "",
    holds_captures: bool = False,
    check: Callable[[Checksums], None] = lambda sums: None,
) -> tuple[WarcImport, bool]:
    """Store a file, unless the collection has it already. Return its import, and whether that is new.

    With `crawl`, it is an agent's delivery. `check` may refuse it, inside the transaction that would list it.
    """
    require_open(collection)
    name = safe_name(name)
    path = settings.CAPTURES_DIR / "imports" / secrets.token_hex(8) / name
    is_new = False
    try:
        path.parent.mkdir(parents=True)
        sums = write(file, path)
        details = {"crawl": crawl, "holds_captures": holds_captures, "crawl_number": crawl_number[:100]}
        with transaction.atomic():
            check(sums)
            made, is_new = list_import(collection, path, sums, actor, **details)
    except OSError as error:
        message = _("%(name)s could not be stored (%(cause)s). Make room in the data folder, and try again.")
        raise ValidationError(message % {"name": name, "cause": error.strerror}) from None
    finally:
        if not is_new:
            shutil.rmtree(path.parent, ignore_errors=True)
    return made, is_new


def require_open(collection: Collection) -> None:
    if collection.closed_at:
        raise ValidationError(_("This collection is closed. Reopen it to import files."))


def list_import(
    collection: Collection, path: Path, sums: Checksums, actor: Actor, **details: Any
) -> tuple[WarcImport, bool]:
    """Return the import of a file below CAPTURES_DIR, and whether it is new. Call this in a transaction."""
    details |= {"name": path.name, "stored_as": stored_name(path), "uploaded_by": actor, **sums._asdict()}
    collection.warc_imports.filter(sha256=sums.sha256, state=WarcImport.State.FAILED).delete()
    return collection.warc_imports.get_or_create(sha256=sums.sha256, defaults=details)


def write(source: IO[bytes], path: Path) -> Checksums:
    with path.open("xb") as target:
        return checksums_in_threads(source, target.write)


def safe_name(name: str) -> str:
    base_name = PurePosixPath(name.replace("\\", "/")).name
    return re.sub(r"[^A-Za-z0-9._+-]+", "_", base_name)[-150:].lstrip(".") or "archive"
