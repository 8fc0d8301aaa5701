"""Producers' names and contacts."""

from datetime import date

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.models import FormerName, Producer, Site
from collection.models.producers import MAX_NAME
from collection.sites import announce_change
from collection.text import folded
from collection.timeline import Actor, note


@transaction.atomic
def rename_producer(
    producer: Producer, name: str, actor: Actor, on: date | None = None, *, keep_old: bool = True
) -> None:
    """The old name is kept, dated `on` or today, unless this only corrects it."""
    name = " ".join(name.split())
    if len(name) > MAX_NAME:
        raise ValidationError({"name": _("A name has at most %(most)d characters.") % {"most": MAX_NAME}})
    old = Producer.objects.select_for_update().get(pk=producer.pk).name
    if name == old:
        return
    if keep_old and folded(old) not in ("", folded(name)):
        FormerName.objects.create(producer=producer, name=old, until=on or timezone.localdate())
    producer.name = name
    producer.sort_name = producer.name_for_sorting()
    producer.save(update_fields=["name", "sort_name"])
    text = _("Producer renamed from “%(old)s” to “%(new)s”") if old else _("Producer named “%(new)s”")
    note(site_ids := site_ids_of(producer), actor, "renamed", text % {"old": old, "new": name})
    announce_change(site_ids, actor)


def site_ids_of(producer: Producer) -> list[int]:
    return list(producer.sites.exclude(state=Site.State.MERGED).values_list("pk", flat=True))
