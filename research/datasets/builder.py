"""Building the datasets that were asked for, one at a time."""

import hashlib
import time

from django.core.exceptions import ValidationError
from django.db import transaction
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.building import LEASE, Attempt, require_room, unclaimed
from core.jobs import stopping
from core.leases import LeaseLostError
from research.datasets import limits, orders
from research.datasets.closures import Closures
from research.datasets.kinds import write_dataset
from research.datasets.selection import Selection
from research.models import Dataset


def next_dataset() -> Dataset | None:
    """Return the next to build. People with an account go first, and others wait out the rest after a long build."""
    waiting = unclaimed(Dataset).order_by("pk")
    anonymous = Dataset.objects.filter(requested_by=None).exclude(state__in=Dataset.UNDER_WAY)
    is_resting = anonymous.filter(held_until__gt=timezone.now()).exists()
    return waiting.exclude(requested_by=None).first() or (None if is_resting else waiting.first())


def build(dataset: Dataset) -> None:
    began = timezone.now()
    _Writing(dataset).run()
    taken = timezone.now() - began
    if not dataset.requested_by_id and taken > limits.QUICK_BUILD:
        ended = Dataset.objects.filter(pk=dataset.pk).exclude(state__in=Dataset.UNDER_WAY)
        LEASE.postpone(ended, limits.REST_FACTOR * taken)
    orders.remove(Dataset.objects.filter(pk__in=limits.beyond_allowance(dataset.requested_by_id)))


class _Writing(Attempt):
    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset)
        self._dataset = dataset
        self._allowance = limits.allowance_of(dataset.requested_by_id)
        self._deadline = timezone.now() + self._allowance.build_time
        self._checked = time.monotonic()

    def write(self) -> None:
        dataset = self._dataset
        require_room(0)
        dataset.folder.mkdir(parents=True)
        dataset.path.touch()
        selection = Selection(orders.subject_in(dataset), progress=self._advance)
        with LEASE.kept(self.held):  # a search, or the checksum, gives no news of its progress
            columns, row_count = write_dataset(selection, dataset.kind, dataset.format, dataset.path)
            self._check_limits()
            with dataset.path.open("rb") as file:
                checksum = hashlib.file_digest(file, "sha256").hexdigest()
        basis = selection.basis()
        # A worker that is stopping leaves changes unread.
        if stopping.is_set() or Closures().touch(basis, selection.subject):
            LEASE.release(self.held, state=Dataset.State.WAITING, percent=0)  # to begin again
            raise LeaseLostError
        with transaction.atomic():
            self.finish(
                size=dataset.path.stat().st_size,
                sha256=checksum,
                columns=[column._asdict() | {"description": str(column.description)} for column in columns],
                row_count=row_count,
                unread_count=selection.unread_count,
            )
            basis.dataset = dataset
            basis.save()

    def _advance(self, percent: int) -> None:
        self.heartbeat(percent)
        if time.monotonic() - self._checked >= 0.1:
            self._checked = time.monotonic()
            self._check_limits()

    def _check_limits(self) -> None:
        if self._dataset.path.stat().st_size > self._allowance.size:
            problem = _("It would be larger than %s.") % filesizeformat(self._allowance.size)
        elif timezone.now() > self._deadline:
            problem = _("It would take longer than %d minutes.") % (self._allowance.build_time.total_seconds() // 60)
        else:
            return
        raise ValidationError(f"{problem} {_('Narrow the search, or ask the staff of the archive for it.')}")
