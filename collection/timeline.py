"""Every decision lands on the site's timeline, which is its acquisition record."""

from collections.abc import Iterable

from django.contrib.auth.models import User

from collection.audit.log import Kind, record_on_sites
from collection.models import Event
from core.db.writers import insert_rows

Actor = User | None  # None is Gleanery itself, or a command


# The kinds that the audit log takes word for word, so their texts must quote no page and no reason.
_AUDITED = {
    Kind.ACCESS: ("opened", "published", "link-shared", "link-revoked"),
    Kind.ERASURE: ("erased", "capture-restored"),
    Kind.EXPORT: ("packaged",),
    Kind.SETTING: (
        *("seed-added", "seed-dated", "seed-ended", "seed-removed", "main-seed"),
        *("password-set", "password-removed", "deactivated", "reactivated"),
        *("listed", "unlisted", "kept-apart", "moved-in", "moved-out"),
    ),
}
AUDITED = {kind: logged_as for logged_as, kinds in _AUDITED.items() for kind in kinds}


def note(site_ids: Iterable[int], actor: Actor, kind: str, text: str, private_text: str = "") -> None:
    """Put a line on each site's timeline. All staff read `text`; those who may curate read `private_text`, if given."""
    event = Event(actor=actor, kind=kind, text=str(text), private_text="" if private_text == text else private_text)
    ids = list(site_ids)
    insert_rows(event, ["site"], [(pk,) for pk in ids])
    if kind in AUDITED:
        record_on_sites(ids, AUDITED[kind], kind, str(text), actor)
