"""Writing a dataset where an administrator asks, for `gleanery export`."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from access.policy.decision import PUBLIC, Viewer
from catalog.fulltext.indexer import index_all
from collection.models import Collection
from research.datasets.closures import Closures
from research.datasets.kinds import write_dataset
from research.datasets.selection import Selection
from research.datasets.subjects import subject_of
from research.models import Dataset

_FORMATS = {".parquet": Dataset.Format.PARQUET, ".pq": Dataset.Format.PARQUET, ".graphml": Dataset.Format.GRAPHML}


def format_of(out: Path) -> str:
    return _FORMATS.get(out.suffix.lower(), Dataset.Format.CSV)


def selection_for(
    collection: Collection, words: str, narrowing: str, *, with_closed: bool, progress: Callable[[int], None]
) -> Selection:
    """Return the collection, or what a search of its pages finds. `narrowing` is the search's other parameters."""
    viewer = Viewer(staff_of=frozenset([collection.pk])) if with_closed else PUBLIC
    search = "&".join(filter(None, [urlencode({"q": words}) if words else "", narrowing]))
    return Selection(subject_of([collection], search, "", viewer), viewer, progress)


def export_dataset(selection: Selection, kind: str, file_format: str, path: Path) -> int:
    """Write a dataset, and return its number of rows. A search waits for the pages that are not indexed yet."""
    if selection.subject.search:
        index_all()
    _columns, row_count = write_dataset(selection, kind, file_format, path)
    if selection.viewer == PUBLIC and Closures().touch(selection.basis(), selection.subject):
        raise ValidationError(_("Some of it was closed to the public while it was written. Run the command again."))
    return row_count
