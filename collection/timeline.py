"""Every decision lands on the site's timeline, which is its acquisition record."""

from collections.abc import Iterable

from django.contrib.auth.models import User

from collection.models import Event
from core.db.writers import insert_rows

Actor = User | None  # None is Gleanery itself, or a command


def note(site_ids: Iterable[int], actor: Actor, kind: str, text: str, private_text: str = "") -> None:
    """Put a line on each site's timeline. All staff read `text`; those who may curate read `private_text`, if given."""
    event = Event(actor=actor, kind=kind, text=str(text), private_text="" if private_text == text else private_text)
    insert_rows(event, ["site"], [(pk,) for pk in site_ids])
