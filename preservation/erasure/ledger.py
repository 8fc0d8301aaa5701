"""Each order is also a file in every store, so that restoring an older backup does not undo it."""

import json
import logging
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction
from django.utils.translation import gettext as _

from collection.templatetags.pieces import person
from preservation.models import Erasure, StoredFile
from preservation.stores.enrolling import add_files, describe
from preservation.stores.folders import written_whole
from preservation.stores.locks import stores_locked
from preservation.stores.places import Places

FOLDER = "erasures"
MAX_BYTES = 10_000_000
_FIELDS = ("addresses", "captured_from", "captured_until", "same_content", "reason", "ordered_at")

log = logging.getLogger(__name__)


def write_order(places: Places, erasure: Erasure) -> None:
    """Raises OSError."""
    with stores_locked():
        if StoredFile.objects.filter(erasure=erasure).exists():
            return
        path = settings.CAPTURES_DIR / FOLDER / f"{erasure.uuid}.json"
        order = {name: getattr(erasure, name) for name in _FIELDS} | {"ordered_by": person(erasure.ordered_by)}
        if not path.exists():
            with written_whole(path) as file:
                file.write(json.dumps(order, cls=DjangoJSONEncoder, indent=1).encode())
        with transaction.atomic():
            add_files(places, [describe(path, StoredFile.Kind.ORDER, erasure=erasure)])


def read_ledgers(places: Places) -> None:
    """Take up the orders that the database does not know."""
    known = {f"{uuid}.json" for uuid in Erasure.objects.values_list("uuid", flat=True)}
    for store in filter(places.answers, places.all):
        storage = places.storage(store)
        try:
            for name in {name for name in storage.listdir(FOLDER)[1] if name.endswith(".json")} - known:
                with storage.open(f"{FOLDER}/{name}") as file:
                    _take_up(places, name, file.read(MAX_BYTES))
        except FileNotFoundError:
            continue
        except OSError as error:
            places.failed(store, error)


def _take_up(places: Places, name: str, content: bytes) -> None:
    try:
        order = json.loads(content)
        remark = _("%s ordered this after the backup from which the archive was restored.") % order["ordered_by"]
        erasure = Erasure(uuid=UUID(name.removesuffix(".json")), remarks=[remark], **{f: order[f] for f in _FIELDS})
        erasure.clean_fields(exclude=["ordered_by", "lifted_by", "lifted_at", "finished_at"])
    except (ValueError, KeyError, TypeError, ValidationError):
        log.warning("%s/%s is not an erasure order that can be read.", FOLDER, name)
        return
    with stores_locked():
        if not Erasure.objects.filter(uuid=erasure.uuid).exists():
            with written_whole(settings.CAPTURES_DIR / FOLDER / name) as file:
                file.write(content)
            erasure.save()
