"""The universe of producers, with or without a site, and their names."""

from datetime import date

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.background.renames import pass_on
from collection.models import Collection, FormerName, Producer, ProducerType, Site
from collection.models.producers import MAX_NAME
from collection.schema.values import Values, set_values, stored_values
from collection.sites.states import announce_change
from collection.timeline import Actor, note
from core.batches import batches
from core.text import folded

FOUND = (Site.State.NOMINATED, *Site.COLLECTED)  # the states in which a site counts


def universe(producers: QuerySet[Producer]) -> QuerySet[Producer]:
    """Return the producers that count as known: not duplicates, nor those known only from a rejected nomination."""
    rejected = Site.objects.filter(state=Site.State.REJECTED).values("producer")
    also_found = Site.objects.filter(producer__in=rejected, state__in=FOUND).values("producer")
    return producers.filter(Q(listed=True) | ~Q(pk__in=rejected) | Q(pk__in=also_found), merged_into=None)


def having_site(producers: QuerySet[Producer], has: bool = True) -> QuerySet[Producer]:
    found = Q(pk__in=Site.objects.filter(state__in=FOUND).values("producer"))
    return producers.filter(found if has else ~found)


@transaction.atomic
def add_producer(collection: Collection, name: str, kind: ProducerType | None, values: Values) -> Producer:
    """List a producer whose site has not been found yet. Two may share a name if their values tell them apart."""
    name = " ".join(name.split())
    if not name:
        raise ValidationError({"name": _("A producer without a site needs a name.")})
    given = {field: set(chosen) for field, chosen in values.items() if chosen}
    for namesake in universe(collection.producers.filter(type=kind, sort_name=folded(name))):
        if all(set(stored_values(namesake).get(field, ())) == chosen for field, chosen in given.items()):
            raise ValidationError({"name": _("This producer is already listed.")})
    producer = Producer.objects.create(collection=collection, name=name, type=kind, listed=True)
    set_values(producer, values)
    return producer


@transaction.atomic
def remove_producers(producers: QuerySet[Producer]) -> int:
    """Delete those of the producers that never had a site, and return how many."""
    ids = list(Producer.objects.filter(pk__in=producers.values("pk"), sites=None).values_list("pk", flat=True))
    for batch in batches(ids):
        Producer.objects.filter(pk__in=batch).delete()
    return len(ids)


@transaction.atomic
def rename_producer(
    producer: Producer, name: str, actor: Actor, on: date | None = None, *, keep_old: bool = True
) -> None:
    """Rename a producer. With `keep_old`, the old name is kept as a former name, dated `on` or today."""
    name = " ".join(name.split())
    if len(name) > MAX_NAME:
        raise ValidationError({"name": _("A name has at most %(most)d characters.") % {"most": MAX_NAME}})
    old = Producer.objects.select_for_update().get(pk=producer.pk).name
    if name == old:
        return
    producer.former_names.filter(sort_name=folded(name)).delete()  # it is the present name again
    if keep_old and folded(old) not in ("", folded(name)):
        FormerName.objects.create(producer=producer, name=old, until=on or timezone.localdate())
    producer.name = name
    producer.sort_name = producer.name_for_sorting()
    producer.save(update_fields=["name", "sort_name"])
    text = _("Producer renamed from “%(old)s” to “%(new)s”") if old else _("Producer named “%(new)s”")
    title = _("Updating the sites of “%s”") % name
    line = text % {"old": old, "new": name}
    pass_on(producer.collection, site_ids_of(producer), actor, title, line, kind="renamed", reindex=True)


@transaction.atomic
def forget_name(former: FormerName, actor: Actor) -> None:
    """Remove a former name that was only a mistake."""
    former.delete()
    site_ids = site_ids_of(former.producer)
    note(site_ids, actor, "renamed", _("Former name “%s” removed") % former.name)
    announce_change(site_ids, actor)


def site_ids_of(producer: Producer) -> list[int]:
    return list(producer.sites.exclude(state=Site.State.MERGED).values_list("pk", flat=True))
