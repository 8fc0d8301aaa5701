"""Creating, changing, closing and launching collections."""

from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.audit.log import Kind
from collection.audit.watching import changing, muted
from collection.buckets import add_standard_buckets
from collection.models import Collection, ProducerType, Site
from collection.profiles.defaults import check_default_bucket, pass_on_defaults
from collection.setups import apply_setup, load_template
from collection.setups.copying import copy_setup
from collection.timeline import Actor, note


@transaction.atomic
def create_collection(
    slug: str,
    title: str = "",
    *,
    template: str = "blank",
    policy: str = "",
    description: str = "",
    copy_of: Collection | None = None,
    with_people: bool = False,
) -> Collection:
    """Create a collection from a template or the set-up of `copy_of`. Raise ValidationError for a bad or taken slug."""
    if copy_of and template != "blank":
        raise ValidationError({"template": _("Choose a template or a collection to copy, not both.")})
    spaced = slug.replace("-", " ").replace("_", " ")
    title = title or spaced[:1].upper() + spaced[1:]
    policy = policy or (copy_of.policy if copy_of else Collection.Policy.OPEN)
    collection = Collection(slug=slug, title=title, policy=policy, description=description)
    collection.full_clean()
    collection.save()
    add_standard_buckets(collection)
    with muted(Kind.SETTING):  # its first settings are part of making it
        if copy_of:
            copy_setup(copy_of, collection, with_people=with_people)
        else:
            apply_setup(collection, load_template(template))
    return collection


@transaction.atomic
def update_collection(collection: Collection, actor: Actor, **changes: Any) -> None:
    """Change only the named settings. The access app changes the policy."""
    before = Collection.objects.select_for_update().get(pk=collection.pk)
    changed = Collection.objects.get(pk=collection.pk)
    for name, value in changes.items():
        setattr(changed, name, value)
    check_default_bucket(changed, changed)
    changed.full_clean(exclude=["default_profile"])
    changed.save()
    collection.refresh_from_db()
    pass_on_defaults(before, changed, actor)


@transaction.atomic
def close(collection: Collection, actor: Actor) -> None:
    """Close the collection to new sites and captures. Its records, its replay and the work on them go on."""
    if not collection.closed_at:
        update_collection(collection, actor, closed_at=timezone.now())
        _note_on_sites(collection, actor, "closed", _("The collection was closed"))


@transaction.atomic
def reopen(collection: Collection, actor: Actor) -> None:
    if collection.closed_at:
        update_collection(collection, actor, closed_at=None)
        _note_on_sites(collection, actor, "reopened", _("The collection was reopened"))


def _note_on_sites(collection: Collection, actor: Actor, kind: str, text: str) -> None:
    kept = collection.sites.filter(state__in=Site.COLLECTED)
    note(list(kept.values_list("pk", flat=True)), actor, kind, text)


def set_launched(collection: Collection, producer_type: ProducerType | None, when: datetime | None) -> None:
    """Launch a collection or a producer type, or undo that. Undoing it for a collection does so for its types too."""
    if producer_type:
        producer_type.launched_at = when
        producer_type.save(update_fields=["launched_at"])
        return
    collection.launched_at = when
    collection.save(update_fields=["launched_at"])
    if not when:
        with changing(collection.producer_types.all()):
            collection.producer_types.update(launched_at=None)
