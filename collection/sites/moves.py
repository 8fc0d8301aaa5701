"""Listing a site in a chosen collection, and moving its home there."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.audit.log import Kind, record_on_sites
from collection.models import Bucket, Collection, FieldValue, ListedDetails, Nomination, Seed, Site
from collection.nominations.decisions import approve, nominate
from collection.nominations.proposals import nominate_all
from collection.profiles.crawl_settings import bucket_id_of, profile_of, usual_profile
from collection.profiles.scope import widened
from collection.schema.values import Schema, set_values, stored_values
from collection.signals import listings_changed, places_swapped, site_moved
from collection.sites.counterparts import copy_contacts, proposal_for, same_bucket, values_under
from collection.sites.listed_details import inherit_details
from collection.sites.listing_actions import SHAREABLE, make_listings, remove_listings
from collection.sites.merge import Merger
from collection.sites.seed_keys import seed_key
from collection.sites.states import announce_change, described, lock, update
from collection.timeline import Actor, note

# The apps above add these. Each wraps a move, given the site and who moves it.
guards: list[Callable[[Site, Actor], AbstractContextManager[None]]] = []


@transaction.atomic
def list_site(site: Site, collection: Collection, actor: Actor) -> Site:
    """List a site in another collection, and return the listing. Doing so again changes nothing."""
    site = site.home
    _check(site, collection)
    if listing := site.listings.filter(collection=collection).first():
        return listing
    if not Site.objects.filter(SHAREABLE, pk=site.pk).exists():
        raise ValidationError(_("A site that is private, or is captured with a password, cannot be listed elsewhere."))
    row = _waiting_row(site, collection)
    if not row or row.state == Site.State.REJECTED:
        proposal = proposal_for(site, collection)
        own = profile_of(site)
        usual = usual_profile(collection, proposal.producer_type)
        alike = replace(usual, scope=own.scope, depth=own.depth, linked_pages=own.linked_pages)
        proposal.profile = None if alike == usual else alike
        row = nominate(collection, proposal, actor).site
    make_listings({row.pk: site.pk}, actor)
    approve(row.nominations.all(), actor)
    return Site.objects.get(pk=row.pk)


@transaction.atomic
def move_to(site: Site, collection: Collection, actor: Actor, *, keep_listed: bool = False) -> Merger:
    """Make another collection the site's home, and say what changed. It keeps its id, and all that hangs on that.

    The site changes places with its listing there, which is made for the purpose if there is none.
    """
    _check(site, collection)
    if site.listing_of_id:
        raise ValidationError(_("This is a listing. Move the site from its home collection."))
    source = site.collection
    merger = Merger()
    last_event = site.events.order_by("pk").values_list("pk", flat=True).last() or 0
    with ExitStack() as stack:
        for guard in guards:
            stack.enter_context(guard(site, actor))
        record_on_sites([site.pk], Kind.SETTING, "moved", _("Moved to another collection"), actor)
        other = site.listings.filter(collection=collection).first() or _stand_in(site, collection, actor)
        _carry_description(site, other, merger)
        _change_places(site, other, keep_listed)
        site_moved.send(Site, site=site, source=source, left=other, keep_listed=keep_listed, actor=actor)
        ended = site.listings.filter(collection=collection)
        remove_listings(ended if keep_listed else ended | Site.objects.filter(pk=other.pk), actor)
        words = _("Moved here from “%s”") % source if source.launched_at else _("Moved here from another collection")
        note([site.pk], actor, "moved-in", words)
        note([other.pk], actor, "moved-out", _("Its captures, record and owner's answer moved to another collection"))
        announce_change([site.pk, other.pk], actor)
        listings_changed.send(Site, site_ids=[site.pk], actor=actor)
    closing = site.events.filter(pk__gt=last_event, kind__in=("override", "embargo")).order_by("pk")
    merger.gained += [event.full_text for event in closing]
    return merger


def swap_holdings(one: Site, other: Site) -> None:
    """Exchange what two rows hold for their collections: nominations, values, and their places in the schedule."""
    for model in (Nomination, FieldValue):
        ones = list(model.objects.filter(site=one).values_list("pk", flat=True))
        model.objects.filter(site=other).update(site=one)
        model.objects.filter(pk__in=ones).update(site=other)
    places_swapped.send(Site, one=one, other=other)


def _check(site: Site, collection: Collection) -> None:
    Collection.objects.select_for_update().get(pk=collection.pk)  # as an import does before it adds a seed
    lock(site)
    if site.state not in Site.COLLECTED:
        raise ValidationError(_("Approve the site first."))
    if site.collection_id == collection.pk:
        raise ValidationError({"collection": _("The site is in this collection already.")})


def _waiting_row(site: Site, collection: Collection) -> Site | None:
    """Return the collection's nominated or rejected row for the site. Refuse if it has collected the site itself."""
    row = collection.sites.filter(seeds__key=seed_key(site.url)).first()
    if row and (row.state in Site.COLLECTED or row.captures.filter(is_test=False).exists()):
        message = _("“%(collection)s” has a site of its own at this address, %(site)s. Join the two instead.")
        raise ValidationError(message % {"collection": collection, "site": described(row)})
    return row


def _stand_in(site: Site, collection: Collection, actor: Actor) -> Site:
    """Return a listing that has the site's own state, profile and frequency, and has asked for no capture."""
    if collection.closed_at:
        raise ValidationError({"collection": _("This collection is closed, and takes no new sites.")})
    proposal = proposal_for(site, collection)
    proposal.reason = _("Moved here from another collection")
    row = _waiting_row(site, collection) or nominate_all(collection, [proposal], actor)[0].site
    latest = row.nominations.order_by("-pk").values("pk")[:1]
    decided = {"state": Nomination.State.APPROVED, "answer": "", "decided_at": timezone.now()}
    Nomination.objects.filter(pk__in=latest).update(**decided)
    bucket = Bucket.objects.filter(pk=bucket_id_of(site) or 0).first()
    row.bucket = bucket and same_bucket(bucket, collection)
    row.profile = profile_of(site)
    row.state = site.state
    row.listing_of = site
    row.save()
    return row


def _carry_description(site: Site, other: Site, merger: Merger) -> None:
    """Give the new collection's producer the name, values and contacts that it lacks, and say what has no place."""
    old = site.producer
    new = other.producer
    if not new.name:
        new.name = old.name
        new.sort_name = new.name_for_sorting()
    new.type = new.type or proposal_for(site, other.collection).producer_type
    new.save()
    had = stored_values(other)
    fitting = values_under(site, new.type, Schema(other.collection))
    set_values(other, {field: chosen for field, chosen in fitting.items() if field not in had})
    for former in old.former_names.exclude(sort_name__in=new.former_names.values("sort_name")):
        new.former_names.create(name=former.name, until=former.until)
    merger.gained += [_("Contact: %s") % address for address in copy_contacts(old, new)]
    before = _in_words(site)
    after = _in_words(other)
    merger.gained += [line for line in after if line not in before]
    merger.left_out += [line for line in before if line not in after]


def _in_words(site: Site) -> list[str]:
    details: dict[object, object] = {_("Producer"): site.producer.name, _("Producer type"): site.producer.type}
    details |= {field.label: "; ".join(map(str, chosen)) for field, chosen in stored_values(site).items()}
    return [f"{label}: {value}" for label, value in details.items() if value]


def _change_places(site: Site, other: Site, keep_listed: bool) -> None:
    """Put the site in its listing's collection, and the listing in the site's. Neither is captured less than before."""
    seeds = list(site.seeds.all())
    in_the_way = Seed.objects.filter(collection=other.collection_id, key__in=[seed.key for seed in seeds])
    if seed := in_the_way.exclude(site=other).first():
        message = _("In the other collection, %(url)s is a seed of %(site)s. Remove that seed, or merge, first.")
        raise ValidationError(message % {"url": seed.url, "site": described(seed.site)})
    other.seeds.all().delete()
    site.seeds.update(collection=other.collection_id)
    Seed.objects.bulk_create(
        Seed(site=other, collection=site.collection, url=s.url, key=s.key, starts_on=s.starts_on, ends_on=s.ends_on)
        for s in seeds
    )
    swap_holdings(site, other)
    other.events.update(site=site)
    inherit_details(other, site)
    ListedDetails.objects.filter(site=other).delete()

    profile = widened(profile_of(site), profile_of(other))
    place = ("collection", "producer", "bucket", "state")
    new = {name: getattr(other, name) for name in place} | {
        "profile": None if profile == usual_profile(other.collection, other.producer.type) else profile,
        "high_priority": site.high_priority or other.high_priority,
        "tags": sorted({*site.tags, *other.tags}),
        "notes": "\n\n".join(filter(None, dict.fromkeys((site.notes, other.notes)))),
        "moved_at": timezone.now(),
    }
    if not keep_listed and site.state == Site.State.APPROVED:
        new["state"] = site.state
    old = {name: getattr(site, name) for name in (*place, "url", "profile", "high_priority", "tags", "notes")}
    update([other.pk], **old)
    update([site.pk], **new)
    site.refresh_from_db()
    other.refresh_from_db()
