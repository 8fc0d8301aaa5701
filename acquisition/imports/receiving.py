"""Taking a file into the archive's storage, unchanged."""

import hashlib
import re
import secrets
import shutil
from pathlib import Path, PurePosixPath
from typing import IO

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from acquisition.models import WarcImport
from collection.models import Collection
from collection.timeline import Actor

BLOCK = 1024 * 1024


def receive(collection: Collection, file: IO[bytes], name: str, actor: Actor) -> tuple[WarcImport, bool]:
    """The import, and whether it is new: a file that the collection has is not stored again."""
    if collection.closed_at:
        raise ValidationError(_("This collection is closed. Reopen it to import files."))
    name = safe_name(name)
    path = settings.CAPTURES_DIR / "imports" / secrets.token_hex(8) / name
    is_new = False
    try:
        path.parent.mkdir(parents=True)
        size, checksum = write(file, path)
        details = {"name": name, "stored_as": stored_name(path), "size": size, "uploaded_by": actor}
        with transaction.atomic():
            collection.warc_imports.filter(sha256=checksum, state=WarcImport.State.FAILED).delete()
            made, is_new = collection.warc_imports.get_or_create(sha256=checksum, defaults=details)
    except OSError as error:
        message = _("%(name)s could not be stored (%(cause)s). Make room in the data folder, and try again.")
        raise ValidationError(message % {"name": name, "cause": error.strerror}) from None
    finally:
        if not is_new:
            shutil.rmtree(path.parent, ignore_errors=True)
    return made, is_new


def write(source: IO[bytes], path: Path) -> tuple[int, str]:
    """Returns the size and the SHA-256."""
    checksum = hashlib.sha256()
    with path.open("xb") as target:
        while block := source.read(BLOCK):
            checksum.update(block)
            target.write(block)
        return target.tell(), checksum.hexdigest()


def safe_name(name: str) -> str:
    return (
        re.sub(r"[^A-Za-z0-9._+-]+", "_", PurePosixPath(name.replace("\\", "/")).name)[-150:].lstrip(".") or "archive"
    )


def stored_name(path: Path) -> str:
    return path.relative_to(settings.CAPTURES_DIR).as_posix()
