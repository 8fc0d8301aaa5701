"""What keeps a collection, or a site, from being captured."""

from collections.abc import Sequence
from datetime import date, datetime, time
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.db.models import Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.captures.blockers import blocked
from acquisition.models import Capture, Reason, WarcFile
from collection.models import Collection, Seed, Site
from core.batches import batches


class Hold(NamedTuple):
    reason: str
    detail: str = ""

    def __str__(self) -> str:
        return self.detail or str(Reason(self.reason).label)


def today_in(collection: Collection) -> date:
    return timezone.localdate(timezone=ZoneInfo(collection.time_zone))


def midnight_in(collection: Collection, day: date) -> datetime:
    return datetime.combine(day, time(), ZoneInfo(collection.time_zone))


def crawls_begin(collection: Collection) -> datetime | None:
    return midnight_in(collection, collection.starts_on) if collection.starts_on else None


def coming_start(collection: Collection) -> date | None:
    """Return the start date if it is still in the future."""
    return collection.starts_on if collection.starts_on and collection.starts_on > today_in(collection) else None


def bytes_used(collection: Collection) -> int:
    """Return the size of the collection's stored files, plus what its unfinished captures have fetched."""
    stored = WarcFile.objects.of(collection).aggregate(n=Sum("size", default=0))
    running = Capture.objects.filter(site__collection=collection, state__in=Capture.UNDER_WAY, files=None)
    return stored["n"] + running.aggregate(n=Sum("byte_count", default=0))["n"]


def collection_hold(collection: Collection, *, by_hand: bool = False) -> str:
    """Return the `Reason` not to capture, or "".

    Manual captures need not wait for the start date: a site may vanish.
    """
    if collection.closed_at:
        return Reason.CLOSED
    if collection.ends_on and collection.ends_on < today_in(collection):
        return Reason.ENDED
    if collection.byte_budget and bytes_used(collection) >= collection.byte_budget:
        return Reason.BUDGET
    if not by_hand and coming_start(collection):
        return Reason.NOT_STARTED
    return ""


class Holds:
    """Finds the holds on sites. Use one instance for a run of batches: it checks each collection once."""

    def __init__(self, *, by_hand: bool = False, inactive_too: bool = False) -> None:
        self._by_hand = by_hand
        self._states = Site.COLLECTED if inactive_too else (Site.State.APPROVED,)
        self._of_collection: dict[int, str] = {}

    def among(self, site_ids: Sequence[int]) -> dict[int, Hold]:
        """Return the hold on each site of one batch that must not be captured.

        A listing goes by its own collection and state, and by its home's seeds and whatever forbids capture there.
        """
        rows = list(Site.objects.filter(pk__in=site_ids).values_list("pk", "state", "collection", "listing_of"))
        with_homes = list({*site_ids, *(home for *_own, home in rows if home)})
        seeded = set(Seed.objects.current().filter(site__in=with_homes).values_list("site", flat=True))
        forbidden = blocked(with_homes)
        holds = {}
        for pk, state, collection_id, home in rows:
            if collection_id not in self._of_collection:
                collection = Collection.objects.get(pk=collection_id)
                self._of_collection[collection_id] = collection_hold(collection, by_hand=self._by_hand)
            if reason := self._of_collection[collection_id]:
                holds[pk] = Hold(reason)
            elif state not in self._states:
                detail = "" if state == Site.State.INACTIVE else _("Approve the site before capturing it.")
                holds[pk] = Hold(Reason.INACTIVE, detail)
            elif (home or pk) not in seeded:
                holds[pk] = Hold(Reason.NO_SEEDS)
            elif pk in forbidden:
                holds[pk] = Hold(Reason.FORBIDDEN, forbidden[pk])
            elif home in forbidden:
                holds[pk] = Hold(Reason.FORBIDDEN, _("Its home collection does not allow the site to be captured."))
        return holds

    def everywhere(self, site_ids: Sequence[int]) -> dict[int, Hold]:
        """Return the holds on those of the sites that no collection which lists them still wants."""
        held = self.among(site_ids)
        home_of = dict(Site.objects.filter(listing_of__in=list(held)).values_list("pk", "listing_of"))
        for listings in batches(home_of):
            for pk in set(listings) - self.among(listings).keys():
                held.pop(home_of[pk], None)
        return held
