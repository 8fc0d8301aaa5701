"""Each order is also a file in every store, so that restoring an older backup does not undo it or its lifting."""

import json
import logging
from datetime import datetime
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from collection.audit.watching import changing
from core.db.writers import reset_sequence
from core.web.pieces import person
from preservation.models import ClosureChange, Erasure, StoredFile
from preservation.stores.copies import write_copies
from preservation.stores.folders import written_whole
from preservation.stores.inventory import add_files, describe
from preservation.stores.registry import StoreRegistry, stores_locked
from preservation.stores.removal import retire

FOLDER = "erasures"
MAX_BYTES = 10_000_000
_TERMS = ("addresses", "captured_from", "captured_until", "same_content", "reason", "ordered_at")
_ACCOUNT = ("username", "first_name", "last_name")
_LIFTED = "-lifted.json"

log = logging.getLogger(__name__)


def _name_of(erasure: Erasure) -> str:
    """Return the name of an order's file. A stored file never changes, so a lifted order has another name."""
    return f"{FOLDER}/{erasure.uuid}-{erasure.pk}{_LIFTED if erasure.lifted_at else '.json'}"


def write_orders(stores: StoreRegistry) -> None:
    """Write the file of each order that is new, or has been lifted since."""
    written = set(StoredFile.objects.filter(erasure__in=Erasure.objects.all()).values_list("name", flat=True))
    for erasure in Erasure.objects.all():
        if _name_of(erasure) not in written:
            try:
                _write_order(stores, erasure)
            except OSError as error:
                stores.failed(stores.data, error)


def _write_order(stores: StoreRegistry, erasure: Erasure) -> None:
    with stores_locked():
        erasure.refresh_from_db()
        earlier = StoredFile.objects.filter(erasure=erasure).first()
        if earlier and earlier.name == _name_of(erasure):
            return
        path = settings.CAPTURES_DIR / _name_of(erasure)
        if not path.exists():
            with written_whole(path) as file:
                file.write(json.dumps(_as_order(erasure), default=str, indent=1).encode())
        arrival = describe(path, StoredFile.Kind.ORDER, erasure=erasure)
        with transaction.atomic():
            if earlier:
                retire(earlier)
            add_files(stores, [arrival])
            ClosureChange.objects.create()  # the snapshot takes the orders to the backups
        write_copies(stores, StoredFile.objects.get(erasure=erasure))


def _as_order(erasure: Erasure) -> dict[str, Any]:
    order = {name: getattr(erasure, name) for name in (*_TERMS, "lifted_at")}
    order["number"] = erasure.pk
    order["ordered_by"] = person(erasure.ordered_by)
    for role, user in (("orderer", erasure.ordered_by), ("lifter", erasure.lifted_by)):
        order[role] = account_details(user)
    return order


def account_details(user: User | None) -> dict[str, str] | None:
    return {name: getattr(user, name) for name in _ACCOUNT} if user else None


def read_ledgers(stores: StoreRegistry) -> None:
    """Take up the orders and the liftings that the database does not know."""
    known = {str(uuid): lifted_at for uuid, lifted_at in Erasure.objects.values_list("uuid", "lifted_at")}
    found: dict[str, bytes] = {}
    for store in filter(stores.answers, stores.all):
        storage = stores.storage(store)
        try:
            for name in storage.listdir(FOLDER)[1]:
                uuid = name[:36]
                is_news = uuid not in known or (name.endswith(_LIFTED) and not known[uuid])
                if is_news and name.endswith(".json") and not _parse(name, found.get(name, b"")):
                    with storage.open(f"{FOLDER}/{name}") as file:
                        found[name] = file.read(MAX_BYTES)
        except FileNotFoundError:
            continue
        except OSError as error:
            stores.failed(store, error)
    take_up_orders(found)


def take_up_orders(found: dict[str, bytes]) -> None:
    """Store the orders and liftings in these files, which are given by name."""
    orders = []
    for name, content in found.items():
        if order := _parse(name, content):
            known = Erasure.objects.filter(uuid=order.uuid).first()
            if not known or (order.lifted_at and not known.lifted_at):
                orders.append((order, name))
        else:
            log.warning("%s/%s is not an erasure order that can be read.", FOLDER, name)
    # Files that state no number come last, and get theirs in the order in which they were given.
    for order, name in sorted(orders, key=lambda pair: (not pair[0].pk, pair[0].ordered_at)):
        with stores_locked():
            with written_whole(settings.CAPTURES_DIR / FOLDER / name) as file:
                file.write(found[name])
            _take_up(order, json.loads(found[name]))


def unknown_orders(found: dict[str, bytes]) -> list[Erasure]:
    """Return, unsaved, the orders in these files that the database does not have."""
    orders = filter(None, (_parse(name, content) for name, content in found.items()))
    unknown = [order for order in orders if not Erasure.objects.filter(uuid=order.uuid).exists()]
    for order in unknown:
        order.pk = None  # here the number may be another order's
    return unknown


def _parse(name: str, content: bytes) -> Erasure | None:
    """Return an unsaved erasure, without its people."""
    try:
        order = json.loads(content)
        erasure = Erasure(pk=order.get("number"), uuid=UUID(name[:36]), **{term: order[term] for term in _TERMS})
        erasure.lifted_at = datetime.fromisoformat(order["lifted_at"]) if order.get("lifted_at") else None
        remark = _("%s ordered this after the backup from which the archive was restored.")
        erasure.remarks = [remark % order["ordered_by"]]
        erasure.clean_fields(exclude=["ordered_by", "lifted_by", "lifted_at", "finished_at"])
    except (ValueError, KeyError, TypeError, AttributeError, ValidationError):
        return None
    return erasure


@transaction.atomic
def _take_up(erasure: Erasure, order: dict[str, Any]) -> None:
    same = Erasure.objects.filter(uuid=erasure.uuid)
    if not same.exists():
        if erasure.pk and Erasure.objects.filter(pk=erasure.pk).exists():
            erasure.remarks.append(_("It was erasure %d. A later order has taken that number.") % erasure.pk)
            erasure.pk = None
        erasure.ordered_by = account_for(order.get("orderer"))
        erasure.lifted_by = account_for(order.get("lifter"))
        erasure.save(force_insert=True)
        reset_sequence(Erasure)
    elif erasure.lifted_at:
        with changing(same):
            same.filter(lifted_at=None).update(lifted_at=erasure.lifted_at, lifted_by=account_for(order.get("lifter")))


def account_for(details: dict[str, str] | None) -> User | None:
    """Return the person's account. One that is newer than the backup comes back deactivated, with no rights."""
    if not details:
        return None
    defaults = {name: details[name] for name in _ACCOUNT} | {"is_active": False, "password": make_password(None)}
    return User.objects.get_or_create(defaults, username=details["username"])[0]
