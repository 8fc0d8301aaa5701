"""Making one site of two, or one producer of two."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.audit.log import Kind, record_on_sites, site_name
from collection.models import Contact, FieldValue, Nomination, Producer, Site, SitePassword
from collection.models.descriptions import label_of
from collection.nominations.held_contacts import add_lacking
from collection.profiles.crawl_settings import profile_of
from collection.profiles.defaults import reschedule
from collection.profiles.descriptions import describe
from collection.signals import listings_changed, site_merged, site_merging
from collection.sites import credentials
from collection.sites.listed_details import inherit_details
from collection.sites.namesakes import producer_key
from collection.sites.producers import FOUND, site_ids_of
from collection.sites.seeds import settle_main_seed
from collection.sites.states import announce_change, described, line_of_successors, lock, reindex
from collection.timeline import Actor, note

# A site may be merged only into one that has come at least as far, or its captures would stop or be hidden.
_STATE_RANK = {"rejected": 0, "nominated": 1, "inactive": 2, "approved": 3}

# The apps above add these. Each wraps a merge, given its sites' ids, and raises ValidationError to undo it.
guards: list[Callable[[list[int]], AbstractContextManager[None]]] = []
# Inside those, each of these wraps a merge across collections, given the merged site, the kept one and who merges.
join_guards: list[Callable[[Site, Site, Actor], AbstractContextManager[None]]] = []


@dataclass
class Merger:
    """What a merge did, in words. To learn what one would do, carry it out and roll it back."""

    gained: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


@transaction.atomic
def merge_sites(merged: Site, kept: Site, actor: Actor) -> Merger:
    """Give `kept` the other's seeds, tags and notes, any value that it lacks, and a producer that has no other site.

    `merged` stays as a pointer to it, with its own timeline. The other apps move what they hold on `site_merged`.
    """
    for site in sorted((merged, kept), key=lambda site: site.pk):
        lock(site)
    check_merge(merged, kept)
    return absorb_site(merged, kept, actor)


def absorb_site(merged: Site, kept: Site, actor: Actor, first: Callable[[Merger], None] | None = None) -> Merger:
    """Merge two locked sites that have been checked. `first` is run at the start, under the guards."""
    merger = Merger()
    with _guarded([merged.pk, *site_ids_of(kept.producer)]), ExitStack() as stack:
        for guard in join_guards if merged.collection_id != kept.collection_id else ():
            stack.enter_context(guard(merged, kept, actor))
        into = _("Merged into %(site)s") % {"site": site_name(kept.pk, kept.url)}
        record_on_sites([merged.pk], Kind.SETTING, "merged", into)
        note([merged.pk], actor, "merged", _("Merged into %(site)s") % {"site": described(kept)})
        note([kept.pk], actor, "merged-in", _("%(site)s was merged into this site") % {"site": described(merged)})
        if first:
            first(merger)
        _move_own_details(merged, kept, merger)
        if merged.collection_id == kept.collection_id:
            _move_producers_details(merged, kept.producer, merger)
        _fill_in(merged.field_values.all(), kept.field_values.all(), kept.producer, merger, site=kept)
        _move_links(merged, kept)
        if merged.listings.update(listing_of=kept):
            listings_changed.send(Site, site_ids=[merged.pk, kept.pk], actor=actor)
        merged.state = Site.State.MERGED
        merged.listing_of = None
        merged.merged_into = kept
        merged.save(update_fields=["state", "merged_into", "listing_of"])
        last_event = kept.events.aggregate(last=Max("pk"))["last"]
        settle_main_seed(kept, actor)
        site_merging.send(Site, merged=merged, kept=kept, actor=actor)
        site_merged.send(Site, merged=merged, kept=kept, actor=actor)
        announce_change(list(kept.producer.sites.exclude(pk=merged.pk).values_list("pk", flat=True)), actor)
        reindex([merged.pk])
    # The other apps put what they changed, such as a stricter answer or an embargo, on the timeline.
    merger.gained += [event.full_text for event in kept.events.filter(pk__gt=last_event).order_by("pk")]
    return merger


@transaction.atomic
def merge_producers(merged: Producer, kept: Producer, actor: Actor) -> Merger:
    """Give `kept` the other's sites, contacts and names, and any value that it lacks. `merged` stays as a pointer."""
    for producer in sorted((merged, kept), key=lambda producer: producer.pk):
        producer.refresh_from_db(from_queryset=Producer.objects.select_for_update())
    _check_producers(merged, kept)
    site_ids = site_ids_of(merged) + site_ids_of(kept)
    found = merged.sites.filter(state__in=FOUND).order_by("pk")
    merger = Merger([_("Site: %s") % site.url for site in found])
    with _guarded(site_ids):
        _absorb(merged, kept, merger)
        merged.sites.update(producer=kept)
        text = _("The producers “%(merged)s” and “%(kept)s” were merged") % {"merged": merged, "kept": kept}
        note(site_ids, actor, "producer-merged", text)
        announce_change(site_ids, actor)
        if kept.type and kept.type.default_bucket_id:  # some of the sites may have had no type
            reschedule(kept.sites.filter(bucket=None), actor)
    return merger


def check_merge(merged: Site, kept: Site) -> None:
    if merged == kept:
        raise ValidationError(_("A site cannot be merged into itself."))
    if merged.collection_id != kept.collection_id:
        raise ValidationError(_("Only sites of one collection can be merged."))
    if merged.listing_of_id != kept.listing_of_id:
        message = _("One of the two is only listed here. Move that site to this collection, and then merge.")
        raise ValidationError(message)
    if _STATE_RANK.get(kept.state, -1) < max(_STATE_RANK.get(merged.state, 0), 1):
        message = _("%(kept)s is %(state)s. Approve or reactivate it first, or merge the other way round.")
        raise ValidationError(message % {"kept": kept, "state": kept.get_state_display().lower()})


def _check_producers(merged: Producer, kept: Producer) -> None:
    if merged == kept:
        raise ValidationError(_("A producer cannot be merged into itself."))
    if merged.collection_id != kept.collection_id:
        raise ValidationError(_("Only producers of one collection can be merged."))
    if merged.merged_into_id or kept.merged_into_id:
        raise ValidationError(_("One of these producers has been merged already."))
    if merged.type and kept.type and merged.type != kept.type:
        message = _("One is listed under “%(one)s” and the other under “%(other)s”. Give them the same type first.")
        raise ValidationError(message % {"one": merged.type, "other": kept.type})


@contextmanager
def _guarded(site_ids: list[int]) -> Iterator[None]:
    with ExitStack() as stack:
        for guard in guards:
            stack.enter_context(guard(site_ids))
        yield


def _move_own_details(merged: Site, kept: Site, merger: Merger) -> None:
    merger.gained += [_("Seed: %s") % seed.url for seed in merged.seeds.all()]
    merged.seeds.update(site=kept)
    password = SitePassword.objects.filter(site=merged)
    if not SitePassword.objects.filter(site=kept).exists():
        if password.update(site=kept):
            merger.gained.append(_("The password for captures"))
    elif credentials.discard(merged):
        merger.left_out.append(_("The password for captures"))
    merger.gained += [_("Tag: %s") % tag for tag in merged.tags if tag not in kept.tags]
    if merged.notes and merged.notes != kept.notes:
        merger.gained.append(_("Curatorial notes"))
    if merged.high_priority and not kept.high_priority:
        merger.gained.append(_("High priority"))
    if merged.profile and merged.profile != profile_of(kept):
        merger.left_out.append(_("Profile: %s") % describe(merged.profile, merged.url))
    if merged.bucket and merged.bucket != kept.bucket:
        merger.left_out.append(_("Frequency: %s") % merged.bucket)
    taken, left = inherit_details(merged, kept)
    merger.gained += [_("From a list: %s") % label_of(key) for key in taken]
    merger.left_out += [_("From a list: %s") % label_of(key) for key in left]
    kept.high_priority |= merged.high_priority
    kept.tags = sorted({*kept.tags, *merged.tags})
    kept.notes = "\n\n".join(filter(None, dict.fromkeys((kept.notes, merged.notes))))
    kept.save(update_fields=["high_priority", "tags", "notes"])


def _move_producers_details(merged: Site, kept: Producer, merger: Merger) -> None:
    old = merged.producer
    if old != kept and old.sites.exclude(pk=merged.pk).filter(state__in=FOUND).exists():
        text = _("The producer “%s” has another site, and keeps its name, values and contacts.")
        merger.left_out += [text % old, *(_("Contact: %s") % contact for contact in old.contacts.all())]
    elif old != kept:
        _absorb(old, kept, merger)
        old.sites.filter(state=Site.State.REJECTED).update(producer=kept)
    for nomination in merged.nominations.filter(state__in=Nomination.UNDECIDED):
        merger.gained += [_("Contact: %s") % contact for contact in add_lacking(kept, nomination.held_contacts)]


def _absorb(old: Producer, kept: Producer, merger: Merger) -> None:
    """Move all but its sites from one producer to the other, and leave it as a pointer."""
    if old.name and not kept.name:
        merger.gained.append(_("Name: %s") % old.name)
        kept.name = old.name
    if old.type and not kept.type:
        merger.gained.append(_("Producer type: %s") % old.type)
        kept.type = old.type
    if old.listed:
        merger.left_out.append(_("“%s” is no longer a producer of its own on the list") % old)
        kept.listed = True
    kept.sort_name = kept.name_for_sorting()
    kept.save()
    _move_names(old, kept, merger)
    had = {(kind, address.lower()) for kind, address in kept.contacts.values_list("kind", "address")}
    new = [contact for contact in old.contacts.all() if (contact.kind, contact.address.lower()) not in had]
    Contact.objects.filter(pk__in=[contact.pk for contact in new]).update(producer=kept)
    merger.gained += [_("Contact: %s") % contact for contact in new]
    _fill_in(old.field_values.all(), kept.field_values.all(), kept, merger, producer=kept)
    old.sample_entries.update(producer=kept)
    Producer.objects.filter(merged_into=old).update(merged_into=kept)
    Producer.objects.filter(pk=old.pk).update(merged_into=kept)


def _move_names(old: Producer, kept: Producer, merger: Merger) -> None:
    known = {producer_key(name) for name in ("", kept.name, *kept.former_names.values_list("name", flat=True))}
    names = list(old.former_names.values_list("name", "until"))
    # Former names are published, and nobody has vouched for one that was only typed into a nomination.
    if old.listed or old.sites.filter(state__in=Site.COLLECTED).exists():
        names.insert(0, (old.name, timezone.localdate()))
    elif producer_key(old.name) not in known:
        merger.left_out.append(_("The name “%s”, which comes only from a nomination") % old.name)
    for name, until in names:
        if producer_key(name) not in known:
            known.add(producer_key(name))
            kept.former_names.create(name=name, until=until)
            merger.gained.append(_("Former name, shown to the public: %s") % name)


def _fill_in(
    offered: QuerySet[FieldValue], held: QuerySet[FieldValue], of: Producer, merger: Merger, **owner: object
) -> None:
    had = set(held.values_list("field", "term", "text"))
    filled = {field_id for field_id, _term, _text in had}
    for row in offered.select_related("field", "term").order_by("pk"):
        words = f"{row.field.label}: {row}"
        if row.field.producer_type_id == of.type_id and row.field_id not in filled:
            FieldValue.objects.create(field=row.field, term=row.term, text=row.text, **owner)
            merger.gained.append(words)
        elif (row.field_id, row.term_id, row.text) not in had:
            merger.left_out.append(words)


def _move_links(merged: Site, kept: Site) -> None:
    merged.merged_sites.update(merged_into=kept)
    successor = kept.successor if kept.successor not in (None, merged) else merged.successor
    merged.predecessors.update(successor=kept)
    Site.objects.filter(pk=merged.pk).update(successor=None)
    Site.objects.filter(pk=kept.pk).update(successor=successor)
    kept.refresh_from_db()
    if kept in line_of_successors(Site.objects.get(pk=kept.pk)):
        kept.successor = None
        kept.save(update_fields=["successor"])
