"""Every decision lands on the site's timeline, which is its acquisition record."""

from collections.abc import Iterable

from django.contrib.auth.models import User

from collection.inserts import insert_rows
from collection.models import Event

Actor = User | None  # None is Gleanery itself, or a command


def note(site_ids: Iterable[int], actor: Actor, kind: str, text: str) -> None:
    insert_rows(Event(actor=actor, kind=kind, text=str(text)), ["site"], [(pk,) for pk in site_ids])
