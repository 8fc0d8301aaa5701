"""The demo's offer to scholars."""

from access.models import Audience
from access.policy.permissions import set_dataset_audience
from collection.models import Collection
from research.datasets.picture import redraw


def add_datasets(collection: Collection) -> None:
    set_dataset_audience(collection, None, Audience.EVERYONE)
    redraw(collection)
