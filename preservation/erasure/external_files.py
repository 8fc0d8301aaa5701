"""What an erasure does about files that were indexed where they lie. They are not ours to change or to delete."""

import errno
import shutil
from collections.abc import Iterable

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.external.files import locate
from acquisition.models import ExternalFile, WarcFile
from crawler.warc.checksums import BLOCK
from preservation.models import Copy, Erasure, StoredFile
from preservation.models.stores import EXTERNAL_COPY
from preservation.stores.copies import good_copy
from preservation.stores.folders import written_whole
from preservation.stores.registry import StoreRegistry


def externals_holding(warc: WarcFile, originals: list[StoredFile]) -> QuerySet[ExternalFile]:
    """Return the external files that hold a file's content: its own, and any package among `originals`."""
    return ExternalFile.objects.filter(source__in=[warc.source_id, *(each.source_id for each in originals)])


def copy_the_rest(stores: StoreRegistry, externals: QuerySet[ExternalFile], replaced: WarcFile) -> list[StoredFile]:
    """Copy a package's other WARC files to the data folder, so that its owner can delete it. Raises OSError."""
    others = StoredFile.objects.filter(warc__source__in=externals.values("source")).exclude(warc=replaced)
    rest = [file for file in others if locate(file.name)]
    for file in rest:
        with good_copy(stores, file) as content:
            if not content:
                raise OSError(errno.EAGAIN, _("no good copy is in reach"))
            with written_whole(settings.CAPTURES_DIR / file.name) as target:
                shutil.copyfileobj(content, target, BLOCK)
    return rest


def give_up(
    stores: StoreRegistry, externals: QuerySet[ExternalFile], copied: list[StoredFile], erasures: Iterable[Erasure]
) -> None:
    """Stop using external files, and say in the record that they remain. Call it in the replacement's transaction."""
    for file in copied:
        file.copies.filter(EXTERNAL_COPY).delete()
        checked = {"state": Copy.State.GOOD, "checked_at": timezone.now()}
        file.copies.update_or_create(store=stores.data, defaults=checked)
        file.copies.get_or_create(store=stores.main)
    text = _(
        "The external file %s still holds what was erased, because Gleanery never changes such files. "
        "The archive no longer uses it, so its keeper can delete it."
    )
    externals.update(is_used=False)
    for erasure in erasures:
        for external in externals:
            erasure.add_remark(text % external)
