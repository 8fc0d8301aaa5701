from typing import Any

from django.dispatch import receiver

from catalog.drill.layouts import copy_layouts
from collection.models import Collection
from collection.signals import setup_copied


@receiver(setup_copied)
def follow_copy(source: Collection, collection: Collection, **kwargs: Any) -> None:
    copy_layouts(source, collection)
