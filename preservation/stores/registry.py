"""The stores that the settings name, which of them can be used now, and the lock on their files."""

import errno
import logging
from contextlib import AbstractContextManager
from typing import Any

from django.conf import settings
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.external.files import places
from core.locks import locked
from crawler.shortages import raise_if_shortage
from preservation.models import Removal, Store
from preservation.models.stores import DATA_FOLDER
from preservation.stores.folders import Folder, further_stores

MARKER = "gleanery-store.txt"  # without it, a disk that is not mounted would pass for one that has lost its files

log = logging.getLogger(__name__)


class StoreRegistry:
    """The stores, for one round of work. One that fails is left alone until the next round."""

    def __init__(self) -> None:
        further = further_stores()
        self._storages = {DATA_FOLDER: Folder(DATA_FOLDER, location=settings.CAPTURES_DIR)}
        self._storages |= {storage.address: storage for storage in (*further.values(), *places().values())}
        known = Store.objects.in_bulk(self._storages, field_name="address")
        named = [known.get(address) or Store.objects.get_or_create(address=address)[0] for address in self._storages]
        self.all = [store for store in named if not store.is_external]  # those that are ours to write in
        self.external = [store for store in named if store.is_external]
        self.data = self.all[0]
        self.readable = [self.data, *self.external, *self.all[1:]]  # the nearest first
        self.kept = self.all[1:] if "main" in further else self.all  # those that are to hold every file
        self.main = self.kept[0]
        self.problems: dict[Store, str] = {}
        self._answers: dict[Store, bool] = {self.data: True}

    def storage(self, store: Store) -> Any:
        return self._storages[store.address]

    def role(self, store: Store) -> str:
        if store not in self.readable:
            return _("No longer in the settings")
        if store.is_external:
            return _("Indexed in place, and only read")
        if store == self.main:
            return _("Main store")
        return _("Replica") if store in self.kept else _("New files")

    def answers(self, store: Store, *, afresh: bool = False) -> bool:
        if store not in self.readable:
            return False
        if store not in self._answers or (afresh and store != self.data):
            try:
                problem = self.storage(store).problem() if store.is_external else self._check_marker(store)
            except OSError as error:
                raise_if_shortage(error)
                problem = _("It cannot be reached (%s).") % cause_of(error)
            self._answers[store] = not problem
            if problem:
                self._note(store, problem)
        return self._answers[store]

    def takes_files(self, store: Store) -> bool:
        return self.answers(store) and store not in self.problems

    def failed(self, store: Store, error: OSError) -> None:
        """Record that a store failed to write or delete."""
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            self._note(store, _("Its disk is full."))
        elif self.answers(store, afresh=True):
            self._note(store, _("It cannot be written to (%s).") % cause_of(error))

    def note_recoveries(self) -> None:
        """Clear the problems of stores that work again. Call it after a round that gave every store its work."""
        well = [store.pk for store in self.readable if store.problem and self.takes_files(store)]
        if well:
            Store.objects.filter(pk__in=well).update(problem="", failing_since=None, is_reported=False)

    def _note(self, store: Store, problem: str) -> None:
        self.problems[store] = problem
        if problem != store.problem:
            log.warning("%s: %s It will be tried again.", store, problem)
            store.problem, store.failing_since = problem, store.failing_since or timezone.now()
            Store.objects.filter(pk=store.pk).update(problem=problem, failing_since=store.failing_since)

    def _check_marker(self, store: Store) -> str:
        storage = self.storage(store)
        problem = marker_problem(storage, self.data.token, is_marked=store.is_marked)
        if not problem and not store.is_marked:
            if not storage.exists(MARKER):
                storage.save(MARKER, ContentFile(_marker_text(self.data.token)))
            _adopt(store)
        return problem


def marker_problem(storage: Any, token: object, *, is_marked: bool) -> str:
    """Return why a store is not that of the archive with this token, or "" if it is, or is new. Raises OSError."""
    try:
        with storage.open(MARKER) as marker:
            if marker.read(200).strip() != _marker_text(token).strip():
                return _("It belongs to another archive, by its file %s. Give this one another folder.") % MARKER
    except FileNotFoundError:
        if is_marked:
            return _("Its file %s is gone. Is the disk mounted, and is the bucket still there?") % MARKER
    return ""


def _marker_text(token: object) -> bytes:
    return f"A store of the Gleanery archive {token}\n".encode()


@transaction.atomic
def _adopt(store: Store) -> None:
    """Mark a store as ours. It may be an old disk under a new address, so have it delete what was erased since."""
    store.is_marked = True
    if Store.objects.filter(pk=store.pk, is_marked=False).update(is_marked=True):
        erased = Removal.objects.filter(store__address=DATA_FOLDER).exclude(erasure=None).values("name", "erasure_id")
        known = set(store.removals.values_list("name", flat=True))
        Removal.objects.bulk_create((Removal(store=store, **row) for row in erased if row["name"] not in known), 200)


def cause_of(error: OSError) -> str:
    return str(error.strerror or error)[:300]


def stores_locked() -> AbstractContextManager[None]:
    """Lock while one file is checked, copied, replaced or removed, so that no copying can undo a removal."""
    return locked("stores")
