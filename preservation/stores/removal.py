"""Removing files from the stores, and giving up a store."""

from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.external.files import ALIAS, places
from acquisition.models import Capture, ExternalFile, WarcFile
from collection.audit.log import Kind, record
from collection.timeline import Actor
from core.batches import batches
from core.web.pieces import moment, person
from preservation.models import Copy, Erasure, Removal, Store, StoredFile
from preservation.models.stores import DATA_FOLDER, OWNERLESS
from preservation.stores.copies import check
from preservation.stores.registry import StoreRegistry, stores_locked


def retire(file: StoredFile, erasures: Iterable[Erasure | None] = (None,)) -> None:
    """Have every store ever used delete a file, whatever it seems to hold. Call it in a transaction, under the lock."""
    stores = list(Store.objects.ours())
    Removal.objects.bulk_create(
        Removal(store=store, name=file.name, erasure=erasure) for erasure in erasures for store in stores
    )
    file.delete()


def carry_out_removals(stores: StoreRegistry) -> None:
    emptied = Capture.objects.filter(state=Capture.State.DELETED, files=None)
    for ids in batches(list(StoredFile.objects.filter(capture__in=emptied).values_list("pk", flat=True))):
        StoredFile.objects.filter(pk__in=ids).update(capture=None)  # its logs go with its last WARC file
    for files in batches(list(StoredFile.objects.filter(OWNERLESS)), 50):
        with stores_locked(), transaction.atomic():
            for file in files:
                retire(file)
    due = Removal.objects.filter(done_at=None, store__in=stores.all).exclude(name=Removal.STRAYS)
    for removal in list(due.select_related("store")):
        with stores_locked():
            if stores.answers(removal.store):  # even if it is full
                _remove(stores, removal)


def _remove(stores: StoreRegistry, removal: Removal) -> None:
    try:
        if not WarcFile.objects.filter(name=removal.name).exists():
            stores.storage(removal.store).delete(removal.name)
    except OSError as error:
        stores.failed(removal.store, error)
        return
    row = Removal.objects.filter(pk=removal.pk)
    if not removal.erasure_id:
        row.delete()
    elif stores.answers(removal.store, afresh=True):  # deleting from a disk that has gone away seems to succeed
        row.update(done_at=timezone.now())


def clear_data_folder(stores: StoreRegistry) -> None:
    """Delete files from the data folder once they have been read back from a main store that is elsewhere."""
    if stores.main == stores.data:
        return
    in_main = Copy.objects.filter(store=stores.main, state=Copy.State.GOOD, is_asked=False)
    moved = stores.data.copies.filter(Exists(in_main.filter(file=OuterRef("file"))))
    for pk, file_id in list(moved.values_list("pk", "file")):
        with stores_locked():
            kept = in_main.filter(file=file_id).select_related("file", "store").first()
            if not kept or not stores.answers(stores.main):
                continue
            is_fresh = kept.checked_at and (timezone.now() - kept.checked_at).days < 1  # not so a replica made main
            if is_fresh or (check(stores, kept) and kept.state == Copy.State.GOOD):
                try:
                    stores.storage(stores.data).delete(kept.file.name)
                    Copy.objects.filter(pk=pk).delete()
                except OSError as error:
                    stores.failed(stores.data, error)


@transaction.atomic
def forget_store(store: Store, actor: Actor) -> None:
    """Forget a store that is gone for good. If the settings still name its address, that is filled afresh."""
    if store.address == DATA_FOLDER:
        raise ValidationError(_("The data folder cannot be given up."))
    if store.is_external:
        place = store.address.removeprefix(ALIAS)
        if place in places():
            raise ValidationError(_("Take this place out of GLEANERY_EXTERNAL first."))
        ExternalFile.objects.filter(place=place).update(is_used=False)
    text = _("%(who)s gave up the store %(store)s on %(when)s, before it had removed its copies.")
    for erasure in Erasure.objects.filter(pk__in=store.removals.filter(done_at=None).values("erasure")):
        erasure.add_remark(text % {"who": person(actor), "store": store, "when": moment(timezone.now())})
    record(Kind.SETTING, "store-forgotten", _("Store given up"), store)
    store.delete()
