"""Noticing when a public record comes into a collection or leaves one, so that its datestamp moves."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from access.policy.decision import PUBLIC, listed
from access.policy.listings import shown_listings
from catalog.models import Record, Showing
from catalog.models.records import UNMERGED
from collection.models import Collection, Site
from collection.sites.listings import listings
from core.batches import batches
from core.db.id_lists import among


def follow_sites(site_ids: Iterable[int]) -> None:
    """Follow a change to these sites, or to these listings."""
    ids = among(site_ids)
    homes = listings().filter(pk__in=ids).values("listing_of")
    follow_showings(Record.objects.filter(Q(site__in=ids) | Q(site__in=homes)))


def follow_showings(records: QuerySet[Record]) -> None:
    """Note the collections that show these records now. One that is not public keeps those that showed it last."""
    shared = Q(site__in=listings().values("listing_of")) | Q(pk__in=Showing.objects.values("record"))
    public = records.filter(shared, UNMERGED, listed(PUBLIC, "site__"))
    for batch in batches(list(public.values_list("pk", "site__collection"))):
        _follow(dict(batch))


@transaction.atomic
def _follow(homes: dict[int, int]) -> None:
    """`homes` gives each record's own collection."""
    now = set(shown_listings().filter(listing_of__record__in=homes).values_list("listing_of__record", "collection"))
    stored = {(each.record_id, each.collection_id): each for each in Showing.objects.filter(record__in=homes)}
    now |= {(record, homes[record]) for record, _collection in [*now, *stored]}
    changed = now ^ {pair for pair, each in stored.items() if each.is_current}
    Showing.objects.bulk_create(
        [Showing(record_id=pair[0], collection_id=pair[1], is_current=pair in now) for pair in sorted(changed)],
        update_conflicts=True,
        unique_fields=["record", "collection"],
        update_fields=["is_current"],
    )
    Record.objects.filter(pk__in={record for record, _collection in changed}).update(updated_at=timezone.now())


def note_former_home(site: Site, source: Collection) -> None:
    """Remember where a site that has moved was public, since its new home may be dark."""
    if record := Record.objects.filter(site=site, showings=None).exclude(public_since=None).first():
        Showing.objects.create(record=record, collection=source)
