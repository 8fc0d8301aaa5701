"""Adding, changing and deleting producer types."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from collection.background.renames import pass_on
from collection.models import Collection, Field, ProducerType, Site
from collection.profiles.defaults import announce_setup_change, check_default_bucket, pass_on_defaults, reschedule
from collection.schema.values import name_key
from collection.timeline import Actor, note
from core.batches import batches
from core.db.ordering import free_slug, last_place

MAX_TYPES = 100


@transaction.atomic
def save_producer_type(kind: ProducerType, actor: Actor) -> None:
    """Save a new or changed producer type. Its slug stays when it is renamed, because readers' links hold it."""
    Collection.objects.select_for_update().get(pk=kind.collection_id)
    others = kind.collection.producer_types.exclude(pk=kind.pk)
    if name_key(kind.name) in {name_key(other.name) for other in others}:
        raise ValidationError({"name": _("The collection already has a producer type with this name.")})
    check_default_bucket(kind, kind.collection)
    if not kind.pk:
        if len(others) >= MAX_TYPES:
            raise ValidationError(_("A collection can have at most %(limit)d producer types.") % {"limit": MAX_TYPES})
        kind.slug = free_slug(kind.name, (other.slug for other in others), "type")
        kind.position = last_place(others)
        kind.save()
        return
    before = ProducerType.objects.get(pk=kind.pk)
    kind.launched_at = before.launched_at
    kind.save()
    if (before.name, before.personal) != (kind.name, kind.personal):
        pass_on(kind.collection, _site_ids(kind), actor, _("Updating the sites of the type “%s”") % kind)
    pass_on_defaults(before, kind, actor)


@transaction.atomic
def delete_producer_type(kind: ProducerType, actor: Actor, successor: ProducerType | None = None) -> None:
    """Delete a type. Its producers get `successor`, or no type, and keep the values that fit its fields."""
    if successor and (successor == kind or successor.collection_id != kind.collection_id):
        raise ValidationError({"successor": _("Choose another producer type of this collection.")})
    site_ids = _site_ids(kind)
    for field, heir in heirs_of(kind, successor).items():
        if heir:
            field.field_values.update(field=heir)
    kind.producers.update(type=successor)
    text = _("Its producer type, %(old)s, was deleted. It now has: %(new)s")
    note(site_ids, actor, "edited", text % {"old": kind, "new": successor or _("none")})
    kind.delete()
    announce_setup_change(site_ids, actor)
    for batch in batches(site_ids):
        reschedule(Site.objects.filter(pk__in=batch, bucket=None), actor)


def heirs_of(kind: ProducerType, successor: ProducerType | None) -> dict[Field, Field | None]:
    """Return, for each field of a type, the successor's field that can take its values."""
    alike = {_likeness(field): field for field in (successor.fields.all() if successor else [])}
    heirs = {field: alike.get(_likeness(field)) for field in kind.fields.all()}
    return {field: heir if heir and heir.most >= field.most else None for field, heir in heirs.items()}


def _likeness(field: Field) -> tuple[object, ...]:
    return name_key(field.label), field.kind, field.about, field.vocabulary_id


def _site_ids(kind: ProducerType) -> list[int]:
    return list(Site.objects.filter(producer__type=kind).values_list("pk", flat=True))
