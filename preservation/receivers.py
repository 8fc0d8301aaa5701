from typing import Any

from django.db.models import Q
from django.dispatch import receiver

from acquisition.models import Capture, WarcImport
from acquisition.signals import capture_patched, captures_finished, files_changed, import_finished
from core.batches import batches
from core.jobs import enqueue_on_commit
from preservation.erasure.index_removal import keep_out
from preservation.models import Erasure
from preservation.tasks import carry_out_erasures, look_after_stores


@receiver(captures_finished)
def apply_erasures(captures: list[Capture], **kwargs: Any) -> None:
    """In the transaction that ends them, so that what an order covers can never be seen."""
    for some in batches((capture for capture in captures if not capture.is_imported), 200):
        _apply_to(Q(capture__in=some))


@receiver(capture_patched)
def apply_erasures_to_patch(capture: Capture, **kwargs: Any) -> None:
    _apply_to(Q(capture=capture))


@receiver(import_finished)
def apply_erasures_to_import(source: WarcImport, **kwargs: Any) -> None:
    _apply_to(Q(file__source=source))
    for erasure in Erasure.objects.filter(lifted_at=None):  # a file may hold more than the index has taken
        erasure.unsearched_files.add(*source.files.all())
        enqueue_on_commit(carry_out_erasures)


def _apply_to(scope: Q) -> None:
    if keep_out(scope):
        enqueue_on_commit(carry_out_erasures)


@receiver(files_changed)
def follow_files(**kwargs: Any) -> None:
    enqueue_on_commit(look_after_stores)
