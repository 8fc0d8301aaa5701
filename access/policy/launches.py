"""Launching a collection, wholly or by producer type. Until then the public sees nothing of it."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from access.policy.rules import dark
from access.policy.viewers import PUBLIC
from access.signals import access_changed
from collection.lifecycle import set_launched
from collection.models import Collection, ProducerType
from collection.timeline import Actor, note


@transaction.atomic
def launch(collection: Collection, actor: Actor, producer_type: ProducerType | None = None) -> None:
    """Make the published records public, and let their sites replay as far as the other rules allow."""
    if not (producer_type or collection).launched_at:
        before = _unlaunched_sites(collection)
        set_launched(collection, producer_type, timezone.now())
        _announce(before - _unlaunched_sites(collection), actor, _("Launched: %s") % (producer_type or collection))


@transaction.atomic
def undo_launch(collection: Collection, actor: Actor, producer_type: ProducerType | None = None) -> None:
    if producer_type and collection.launched_at:
        raise ValidationError(_("The whole collection is launched. Undo that, then launch the other producer types."))
    before = _unlaunched_sites(collection)
    set_launched(collection, producer_type, None)
    _announce(_unlaunched_sites(collection) - before, actor, _("Launch undone: %s") % (producer_type or collection))


def _unlaunched_sites(collection: Collection) -> set[int]:
    return set(collection.sites.filter(dark(PUBLIC, "")).values_list("pk", flat=True))


def _announce(site_ids: set[int], actor: Actor, text: str) -> None:
    note(site_ids, actor, "launch", text)
    access_changed.send(Collection, site_ids=sorted(site_ids), actor=actor)
