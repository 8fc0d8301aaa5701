"""The default storage. It reads a file from whichever store has it, and reports the damage that readers meet.

Nothing here takes the stores' lock: a reader must not wait for a long copy, and may hold the lock already.
"""

import errno
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage

from acquisition.external.files import locate, places
from acquisition.models import WarcFile
from core.jobs import enqueue_on_commit
from preservation.models import Copy, StoredFile
from preservation.models.stores import DATA_FOLDER
from preservation.stores.copies import check, good_copy, sha256_of
from preservation.stores.folders import further_stores
from preservation.stores.registry import StoreRegistry
from preservation.tasks import repair_file

RETRY_SECONDS = 30  # for which a store that failed is asked last


class AnyCopy(FileSystemStorage):
    """A file is born in the data folder, and may since have moved on or been lost there."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._failed_until: dict[str, float] = {}

    def _open(self, name: str, mode: str = "rb") -> File:
        stores = further_stores()
        try:
            return super()._open(name, mode)  # type: ignore[misc]
        except OSError as error:
            failure = error
            if "main" not in stores or not isinstance(error, FileNotFoundError):
                _check_copy(name, DATA_FOLDER)
        extent = locate(name)
        if extent and extent.place in places():
            stores.pop("main", None)
            stores = {"external": places()[extent.place]} | stores
        for store in sorted(stores.values(), key=lambda s: self._failed_until.get(s.address, 0) > time.time()):
            try:
                return store.open(name)
            except FileNotFoundError:
                _check_copy(name, store.address)
            except OSError as error:
                failure = error
                self._failed_until[store.address] = time.time() + RETRY_SECONDS
        raise failure

    def exists(self, name: str) -> bool:
        return (
            bool(locate(name)) or super().exists(name) or any(store.exists(name) for store in further_stores().values())
        )

    def size(self, name: str) -> int:
        with self.open(name) as file:
            return file.size

    def has_bad_copy(self, name: str) -> bool:
        """Return whether `open` might give a copy that is known to be damaged."""
        return Copy.objects.filter(file__name=name, state=Copy.State.DAMAGED).exists()

    @contextmanager
    def open_checked(self, name: str) -> Iterator[IO[bytes]]:
        """Open a copy whose checksum has just been found right. Bad ones are recorded, and their repair is started.

        Raises OSError if no store in reach has one; its number is EBADMSG if there is a damaged one.
        """
        file = StoredFile.objects.filter(name=name).first()
        if not file:
            with self.open(name) as unlisted:
                if not WarcFile.objects.filter(name=name, sha256=sha256_of(unlisted)).exists():
                    enqueue_on_commit(repair_file, name)
                    raise _damaged(name)
                unlisted.seek(0)
                yield unlisted
            return
        bad = file.copies.filter(state__in=Copy.BAD)
        known_bad = bad.count()  # each round tries to repair those
        with good_copy(StoreRegistry(), file) as content:
            if bad.count() > known_bad:
                enqueue_on_commit(repair_file, name)
            if not content:
                self.open(name).close()  # raises if it is missing or out of reach
                raise _damaged(name)
            yield content


def _damaged(name: str) -> OSError:
    return OSError(errno.EBADMSG, "the file is damaged, and no whole copy is in reach", name)


def _check_copy(name: str, address: str) -> None:
    """Look into a copy that could not be opened, if the store is thought to have a good one."""
    copies = Copy.objects.filter(file__name=name, store__address=address, state=Copy.State.GOOD)
    copy = copies.select_related("file", "store").first()
    if copy and check(StoreRegistry(), copy) and copy.state != Copy.State.GOOD:
        enqueue_on_commit(repair_file, name)
