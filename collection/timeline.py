"""Every decision lands on the site's timeline, which is its acquisition record."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.utils import timezone

from collection.batches import batches
from collection.models import Event

Actor = User | None  # None is Gleanery itself, or a command


def note(site_ids: Iterable[int], actor: Actor, kind: str, text: str) -> None:
    now = timezone.now()
    for batch in batches(site_ids):
        Event.objects.bulk_create(Event(site_id=pk, at=now, actor=actor, kind=kind, text=text) for pk in batch)
