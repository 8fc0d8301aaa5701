"""Editing the details of a site and its producer, one at a time or in bulk."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from collection.audit.log import Kind, record_by_site
from collection.models import Bucket, Event, Field, FieldValue, Producer, ProducerType, Site
from collection.profiles import Profile
from collection.profiles.crawl_settings import bucket_id_of, profile_of
from collection.profiles.defaults import announce_setup_change
from collection.profiles.descriptions import describe
from collection.profiles.inherited import default_frequencies
from collection.schema.values import Values, set_values, stored_values
from collection.signals import sites_adjusted, sites_rescheduled
from collection.sites.producers import rename_producer, site_ids_of
from collection.sites.states import announce_change, lock, locked_ids, update
from collection.sites.tags import clean_tags
from collection.timeline import Actor, note
from core.batches import batches
from core.db import writers
from core.optimistic_locking import ConflictError, Marks, mark

# By the keys of LABELS, and by `key_of` for the producer type's own fields.
Details = dict[str, Any]

MAX_NOTES = 20_000
LABELS = {
    "name": _("Producer"),
    "type": _("Producer type"),
    "high_priority": _("High priority"),
    "tags": _("Tags"),
    "notes": _("Curatorial notes"),
    "bucket": _("Frequency"),
    "profile": _("Profile"),
}
_OF_SITE = ("high_priority", "tags", "notes", "bucket", "profile")


def key_of(field: Field) -> str:
    return f"field_{field.key}"


def details_of(owner: Site | Producer) -> Details:
    producer = _producer_of(owner)
    details = {"name": producer.name, "type": producer.type}
    details |= {key: getattr(owner, key) for key in _OF_SITE if isinstance(owner, Site)}
    return details | {key_of(field): chosen for field, chosen in stored_values(owner).items()}


@transaction.atomic
def edit(
    owner: Site | Producer,
    details: Details,
    values: Values,
    actor: Actor,
    *,
    seen: Marks | None = None,
    renamed_on: date | None = None,
    keep_old_name: bool = True,
) -> bool:
    """Set the given details, and return whether anything changed. For `seen`, see core.optimistic_locking."""
    hold(owner)
    before = details_of(owner)
    wanted = details | {key_of(field): chosen for field, chosen in values.items()}
    changes: Details = {key: value for key, value in wanted.items() if mark(value) != mark(before.get(key))}
    if seen is not None:
        changes = _own_changes(changes, before, seen, owner)
    if "type" not in changes:
        values = {field: chosen for field, chosen in values.items() if key_of(field) in changes}
    producer = _producer_of(owner)
    if "name" in changes:
        rename_producer(producer, changes["name"], actor, renamed_on, keep_old=keep_old_name)
    buckets = _buckets_of(producer.sites.all())
    if "type" in changes:
        producer.type = changes["type"]
        producer.save(update_fields=["type"])
        note(site_ids_of(producer), actor, "edited", _change(LABELS["type"], before["type"], producer.type))
    _set_values(owner, values, actor)
    if isinstance(owner, Site):
        _set_own(owner, {key: changes[key] for key in _OF_SITE if key in changes}, actor)
    if changes.keys() - {"name"}:  # a new name is announced already
        announce_change(site_ids_of(producer), actor)
        _announce_buckets(buckets, _buckets_of(producer.sites.all()), actor)
    if "name" in changes:
        sites_adjusted.send(Site, site_ids=site_ids_of(producer), actor=actor)
    elif "profile" in changes or "bucket" in changes:
        sites_adjusted.send(Site, site_ids=[owner.pk], actor=actor)
    return bool(changes)


def hold(owner: Site | Producer) -> None:
    """Reload the site or producer, and lock it until the transaction ends."""
    if isinstance(owner, Site):
        lock(owner)
    producer = _producer_of(owner)
    producer.refresh_from_db(from_queryset=Producer.objects.select_for_update())
    if producer.merged_into:
        raise ValidationError(_("This producer has been merged into another. Change that one instead."))


@transaction.atomic
def set_priority(sites: QuerySet[Site], high: bool, actor: Actor) -> None:
    site_ids = locked_ids(sites, high_priority=not high)
    update(site_ids, high_priority=high)
    note(site_ids, actor, "priority", _priority(high))


@transaction.atomic
def retag(sites: QuerySet[Site], add: Sequence[str], remove: Sequence[str], actor: Actor) -> None:
    unwanted = {tag.casefold() for tag in remove}
    for batch in batches(locked_ids(sites)):
        alike: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for pk, tags in Site.objects.filter(pk__in=batch).values_list("pk", "tags"):
            alike[tuple(tags)].append(pk)
        for old, site_ids in alike.items():
            new = [tag for tag in clean_tags([*old, *add]) if tag.casefold() not in unwanted]
            if set(new) != set(old):
                update(site_ids, tags=new)
                note(site_ids, actor, "edited", _change(LABELS["tags"], list(old), new))


@transaction.atomic
def set_bucket(sites: QuerySet[Site], bucket: Bucket | None, actor: Actor) -> None:
    """Set the sites' frequency. None means the default for each site."""
    for batch in batches(locked_ids(sites.exclude(bucket=bucket))):
        chosen = Site.objects.filter(pk__in=batch)
        before = _buckets_of(chosen)
        update(batch, bucket=bucket)
        new = bucket or _("the default, which is %s") % default_frequencies(chosen[0].collection)
        note(batch, actor, "edited", _("Frequency: %(new)s") % {"new": new})
        _announce_buckets(before, _buckets_of(chosen), actor)
        sites_adjusted.send(Site, site_ids=batch, actor=actor)


@transaction.atomic
def set_profiles(profiles: Mapping[int, Profile], actor: Actor, source: str) -> None:
    """Give each site, by id, the profile that the imported file `source` asks for."""
    text = _("Profile, from %(source)s: %(profile)s")
    for batch in batches(profiles):
        writers.update([Site(pk=pk, profile=profiles[pk]) for pk in batch], {"profile"})
        lines = [(pk, text % {"source": source, "profile": describe(profiles[pk])}) for pk in batch]
        writers.insert_rows(Event(actor=actor, kind="listed-profile"), ["site", "text"], lines)
        record_by_site(dict(lines), Kind.SETTING, "listed-profile", actor)
        announce_setup_change(batch, actor)
        sites_adjusted.send(Site, site_ids=batch, actor=actor)


@transaction.atomic
def change_profiles(sites: QuerySet[Site], change: Callable[[Profile], Profile], actor: Actor) -> None:
    """Change the profile that each site has or follows. A site for which that makes no difference is left alone."""
    for batch in batches(locked_ids(sites)):
        alike: dict[str, tuple[Profile, list[int]]] = {}
        for site in Site.objects.filter(pk__in=batch).select_related("collection", "producer__type"):
            new = change(profile_of(site))
            if new != profile_of(site):
                alike.setdefault(repr(new), (new, []))[1].append(site.pk)
        for profile, site_ids in alike.values():
            update(site_ids, profile=profile)
            text = f"{LABELS['profile']}: {describe(profile).removesuffix('.')}"
            note(site_ids, actor, "profile", text, f"{LABELS['profile']}: {_in_words(profile)}")
        if changed := [pk for _profile, site_ids in alike.values() for pk in site_ids]:
            announce_setup_change(changed, actor)
            sites_adjusted.send(Site, site_ids=changed, actor=actor)


def launched_by_type(producers: QuerySet[Producer], kind: ProducerType | None) -> list[Site]:
    """Return the published sites that would become public if these producers had this type."""
    if not (kind and kind.launched_at) or kind.collection.launched_at:
        return []
    unlaunched = Site.objects.filter(producer__in=producers.values("pk"), producer__type__launched_at=None)
    return list(unlaunched.exclude(published_at=None).select_related("producer").order_by("pk"))


def with_values(producers: QuerySet[Producer], has: bool = True) -> QuerySet[Producer]:
    """Return the producers that have values, themselves or on a site, or else the others."""
    described = Q(pk__in=FieldValue.objects.exclude(producer=None).values("producer"))
    described |= Q(pk__in=FieldValue.objects.exclude(site=None).values("site__producer"))
    return producers.filter(described if has else ~described)


@transaction.atomic
def set_type(producers: QuerySet[Producer], kind: ProducerType, actor: Actor) -> list[Producer]:
    """Set the producers' type. Return those skipped because they have values, which only their own page may discard."""
    others = Producer.objects.filter(pk__in=producers.values("pk")).exclude(type=kind)
    left = list(with_values(others).order_by("sort_name"))
    for batch in batches(list(with_values(others, False).values_list("pk", flat=True))):
        sites = Site.objects.filter(producer__in=batch)
        before = _buckets_of(sites)
        Producer.objects.filter(pk__in=batch).update(type=kind)
        site_ids = locked_ids(sites)
        note(site_ids, actor, "edited", f"{LABELS['type']}: {kind}")
        announce_change(site_ids, actor)
        _announce_buckets(before, _buckets_of(sites), actor)
    return left


def _own_changes(differing: Details, stored: Details, seen: Marks, owner: Site | Producer) -> Details:
    changes = {key: value for key, value in differing.items() if mark(value) != seen.get(key, "")}
    # Values belong to a type: a new type discards them, and a new value is lost if the type has changed.
    touched = set(changes) | {key for key in stored if "type" in changes and key not in LABELS}
    touched |= {"type" for key in changes if key not in LABELS and "type" in differing}
    if clashes := [key for key in touched if mark(stored.get(key)) != seen.get(key, "")]:
        raise _conflict(clashes, stored, owner)
    return changes


def _conflict(keys: list[str], stored: Details, owner: Site | Producer) -> ConflictError:
    message = _("Someone else has just changed this to: %(value)s. Save again to replace it with yours.")
    messages = {key: message % {"value": _in_words(stored.get(key))} for key in keys}
    general = _("Nothing is saved yet: someone else changed %(name)s while you were editing.") % {"name": owner}
    return ConflictError(messages | {NON_FIELD_ERRORS: general}, {key: mark(stored.get(key)) for key in keys})


def _set_values(owner: Site | Producer, values: Values, actor: Actor) -> None:
    before = stored_values(owner)
    for field in set_values(owner, values):
        concerned = [owner.pk] if field.about == Field.About.SITE else site_ids_of(_producer_of(owner))
        note(concerned, actor, "edited", _change(field.label, before.get(field), values.get(field)))


def _set_own(site: Site, changes: Details, actor: Actor) -> None:
    for key, value in changes.items():
        private_text = ""
        if key == "notes":  # private, and all staff read the timeline
            text = str(_("Curatorial notes changed"))
        elif key == "high_priority":
            text = _priority(value)
        elif key == "tags":
            text = _change(LABELS[key], site.tags, value)
        elif key == "profile" and value:
            text = f"{LABELS[key]}: {describe(value).removesuffix('.')}"
            private_text = f"{LABELS[key]}: {_in_words(value)}"
        else:
            text = f"{LABELS[key]}: {_in_words(value) if value else _('default')}"
        kind = {"profile": "profile", "high_priority": "priority"}.get(key, "edited")
        note([site.pk], actor, kind, text, private_text)
        setattr(site, key, value)
    site.save(update_fields=list(changes))


def _buckets_of(sites: QuerySet[Site]) -> dict[int, int | None]:
    approved = sites.filter(state=Site.State.APPROVED).select_related("collection", "producer__type")
    return {site.pk: bucket_id_of(site) for site in approved}


def _announce_buckets(before: dict[int, int | None], after: dict[int, int | None], actor: Actor) -> None:
    if moved := [pk for pk in after if after[pk] != before.get(pk)]:
        sites_rescheduled.send(Site, site_ids=moved, actor=actor)


def _producer_of(owner: Site | Producer) -> Producer:
    return owner.producer if isinstance(owner, Site) else owner


def _priority(high: bool) -> str:
    return str(_("Marked as high priority") if high else _("No longer high priority"))


def _change(label: Any, old: object, new: object) -> str:
    text = _("%(label)s: %(new)s (was %(old)s)") if old else _("%(label)s: %(new)s")
    return text % {"label": label, "old": _in_words(old), "new": _in_words(new)}


def _in_words(value: object) -> str:
    if isinstance(value, Profile):
        return describe(value, with_reason=True).removesuffix(".")
    if isinstance(value, bool):
        return str(_("yes") if value else _("no"))
    text = "; ".join(map(str, value)) if isinstance(value, list) else str(value or "")
    return text or str(_("none"))
