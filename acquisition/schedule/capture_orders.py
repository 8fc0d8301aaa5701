"""Creating the captures that crawls and "capture now" ask for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.db.models import Q
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models import Capture, CrawlEntry, Reason, build_capture
from acquisition.schedule.holds import Hold, Holds
from acquisition.schedule.sharing import MAX_AGE, as_at_home, covers, fresh_for
from collection.buckets import period_of
from collection.models import Bucket, Collection, Site
from collection.profiles import Profile
from collection.profiles.crawl_settings import SettingsMaker, profile_of, with_capture_details
from collection.timeline import Actor, note
from core.jobs import enqueue_on_commit
from crawler.settings import Settings

_BY_PERIOD = ((timedelta(hours=1), 10), (timedelta(hours=4), 25), (timedelta(days=1), 40), (timedelta(days=7), 55))
_BY_SCOPE = {"file": 0, "page": 0, "directory": 6, "host": 8, "domain": 9}
_HIGH_PRIORITY = 5


def priority_of(bucket: Bucket | None, frozen: Settings, high_priority: bool) -> int:
    """Rank faster buckets first, then small profiles and high-priority sites. A manual capture ranks as daily."""
    period = period_of(bucket.rule if bucket else "")
    base = next((priority for longest, priority in _BY_PERIOD if period <= longest), 70)
    size = _BY_SCOPE[frozen.scope] // (2 if frozen.max_hops <= 1 or frozen.max_urls <= 500 else 1)
    return base + size - (_HIGH_PRIORITY if high_priority else 0)


def settings_under(maker: SettingsMaker, site: Site, of_request: Profile | None) -> Settings:
    """Return the crawl settings for a site from `with_capture_details`. Raise ValueError if its profile is bad."""
    return maker.settings_for(site, of_request and _within(profile_of(site), of_request))


@dataclass
class Order:
    """A site to capture. `Orders.place` gives it a hold, or else a capture unless it is for an agent."""

    site_id: int
    profile: Profile | None = None
    bucket: Bucket | None = None
    capture: Capture | None = None
    is_new: bool = False
    hold: Hold | None = None
    url: str = ""
    is_for_agent: bool = False
    is_routine: bool = False  # a recent capture that another collection asked for will do


class Orders:
    """Places orders for captures. Use one instance for a run of batches.

    A capture under way with the same settings serves an order too, so that a site which is both daily and weekly is
    not fetched twice on Sunday. With `since`, one that began before then does not.

    A listing's capture belongs to its home. For a site in several collections, a capture that fetches more will do too.
    """

    def __init__(
        self, actor: Actor, *, since: datetime | None = None, delay: float | None = None, by_hand: bool = False
    ) -> None:
        self._actor = actor
        self._since = since
        self._delay = delay
        self._maker = SettingsMaker()
        self._holds = Holds(by_hand=by_hand)

    def place(self, orders: Sequence[Order]) -> None:
        """Give each order of one batch its capture or its hold. The caller must have locked the sites."""
        ids = list({order.site_id for order in orders})
        sites = {site.pk: site for site in with_capture_details(Site.objects.filter(pk__in=ids))}
        if home_ids := {site.listing_of_id for site in sites.values() if site.listing_of_id}:
            sites |= {site.pk: site for site in with_capture_details(Site.objects.filter(pk__in=home_ids))}
        shared = set(Site.objects.filter(listing_of__in=list(sites)).values_list("listing_of", flat=True))
        holds = self._holds.among(ids)
        under_way = self._under_way(list(sites))
        recent = _recent(shared) if any(order.is_routine for order in orders) else {}
        new, taken_over = [], []
        for order in orders:
            site = sites[order.site_id]
            order.url = site.url
            order.hold = holds.get(site.pk) or order.hold
            home = sites[site.home_id]
            wanted = None if order.hold else self._build(site, home, order)
            if not wanted or order.is_for_agent:
                continue
            alike = [each for each in under_way[home.pk] if home.pk not in shared or each.withheld == wanted.withheld]
            order.capture = next((other for other in alike if _is_equivalent(other, wanted)), None)
            if not order.capture and home.pk in shared:
                order.capture = _to_share(order, wanted, alike, recent.get(home.pk, []))
            if not order.capture:
                order.capture, order.is_new = wanted, True
                under_way[home.pk].append(wanted)
                new.append(wanted)
            elif self._take_over(order.capture, wanted) and order.capture.pk:
                taken_over.append(order.capture)
        Capture.objects.bulk_create(new, batch_size=500)
        text = _("A capture is withheld: it is for a collection that is less open, and reaches further than ours")
        note([capture.site_id for capture in new if capture.withheld], self._actor, "withheld", text)
        unstarted = Capture.objects.filter(state=Capture.State.WAITING, attempt=0)  # a worker may have been quicker
        unstarted.bulk_update(taken_over, ["crawl_settings", "priority", "not_before"], batch_size=100)
        if new or taken_over:
            enqueue_on_commit("acquisition.tasks.wake_dispatcher")

    def _build(self, site: Site, home: Site, order: Order) -> Capture | None:
        is_withheld = False
        try:
            if site == home:
                frozen = settings_under(self._maker, site, order.profile)
            else:
                own = profile_of(site)
                profile = as_at_home(_within(own, order.profile) if order.profile else own, profile_of(home))
                frozen = self._maker.settings_for(home, profile, self._maker.own_list(site.collection_id))
                is_withheld = not self._is_wanted_at_home(frozen, home) and _is_stricter(site, home)
        except ValueError as error:  # one site's profile must not cost the others their crawl
            order.hold = Hold(Reason.PROFILE, f"{Reason.PROFILE.label} {error}")
            return None
        if not frozen.seeds:
            order.hold = Hold(Reason.NO_SEEDS)
            return None
        if self._delay is not None:
            frozen = replace(frozen, delay=self._delay)
        priority = priority_of(order.bucket, frozen, site.high_priority)
        capture = build_capture(home, frozen, self._actor, priority=priority)
        capture.withheld = is_withheld
        return capture

    def _is_wanted_at_home(self, frozen: Settings, home: Site) -> bool:
        return covers(self._maker.settings_for(home).to_json(), frozen.to_json())

    def _under_way(self, site_ids: list[int]) -> dict[int, list[Capture]]:
        going = Capture.objects.filter(site__in=site_ids, state__in=Capture.UNDER_WAY, is_test=False, halt="")
        going = going.exclude(state=Capture.State.PAUSED).filter(is_single_page=False)
        by_site = defaultdict(list)
        for capture in going.exclude(started_at__lt=self._since) if self._since else going:
            by_site[capture.site_id].append(capture)
        return by_site

    def _take_over(self, capture: Capture, wanted: Capture) -> bool:
        """Give an unstarted capture this order's delay and priority. Return whether that changed anything."""
        before = (capture.crawl_settings, capture.priority, capture.not_before)
        if capture.attempt == 0:
            capture.priority, capture.not_before = min(capture.priority, wanted.priority), None
            if self._delay is not None:
                capture.crawl_settings = capture.crawl_settings | {"delay": self._delay}
        return before != (capture.crawl_settings, capture.priority, capture.not_before)


def _is_stricter(listing: Site, home: Site) -> bool:
    """Return whether a listing's collection may close what its home would open."""
    details = "collection__policy_details__"
    homes_days = Coalesce(f"listing_of__{details}embargo_days", 0)
    longer = Q(**{f"{details}embargo_until__gt": timezone.localdate()}) | Q(
        **{f"{details}embargo_days__gt": homes_days}
    )
    dark = Q(collection__launched_at=None, producer__type__launched_at=None)
    public_at_home = Q(listing_of__published_at__isnull=False) & (
        Q(listing_of__collection__launched_at__isnull=False) | Q(listing_of__producer__type__launched_at__isnull=False)
    )
    if Site.objects.filter(longer | (dark & public_at_home), pk=listing.pk).exists():
        return True
    if listing.collection.policy in (home.collection.policy, Collection.Policy.OPEN):
        return False
    return not Site.objects.filter(pk=home.pk, permission__answer="granted").exists()


def _recent(site_ids: set[int]) -> dict[int, list[tuple[Capture, set[int]]]]:
    """Return by site its sound captures of the last hours, each with the sites and listings whose crawls had it."""
    whole = (
        Q(state=Capture.State.RUNNING) | Q(state=Capture.State.INDEXING) | Q(state=Capture.State.FINISHED, message="")
    )
    captures = Capture.objects.filter(whole, site__in=site_ids, started_at__gte=timezone.now() - MAX_AGE, attempt__gt=0)
    captures = captures.filter(is_test=False, withheld=False, staff_only=False, is_single_page=False, halt="")
    served = defaultdict(set)
    for pk, site_id in CrawlEntry.objects.filter(capture__in=captures).values_list("capture", "request__site"):
        served[pk].add(site_id)
    by_site = defaultdict(list)
    for capture in captures.order_by("-pk"):
        by_site[capture.site_id].append((capture, served[capture.pk]))
    return by_site


def _to_share(
    order: Order, wanted: Capture, under_way: list[Capture], recent: list[tuple[Capture, set[int]]]
) -> Capture | None:
    """Return a capture of a shared site that serves this order. One that has not begun is widened, if that will do."""
    others = list(under_way)
    if order.is_routine and order.bucket:
        since = timezone.now() - fresh_for(order.bucket)
        others += [each for each, served in recent if order.site_id not in served and each.started_at >= since]  # type: ignore[operator]
    for other in others:
        if covers(other.crawl_settings, wanted.crawl_settings):
            return other
    for other in under_way:
        if other.attempt == 0 and covers(wanted.crawl_settings, other.crawl_settings):
            unstarted = Capture.objects.filter(pk=other.pk or 0, state=Capture.State.WAITING, attempt=0)
            if not other.pk or unstarted.update(crawl_settings=wanted.crawl_settings):
                other.crawl_settings = wanted.crawl_settings
                return other
    return None


def _is_equivalent(one: Capture, other: Capture) -> bool:
    """Return whether two captures differ only in settings that do not affect what they fetch."""
    ignored = {"delay": None, "user_agent": None}
    return one.crawl_settings | ignored == other.crawl_settings | ignored


def _within(own: Profile, of_request: Profile) -> Profile:
    """Return the request's profile with the site's own exclusions, steps, delay and robots.txt policy, which apply."""
    exclusions = [rule for rule in own.rules if rule["action"] == "exclude" and rule not in of_request.rules]
    robots = own if of_request.robots == "obey" else of_request
    return replace(
        of_request,
        rules=[*of_request.rules, *exclusions],
        delay=own.delay if of_request.delay is None else of_request.delay,
        steps=own.steps or of_request.steps,
        robots=robots.robots,
        robots_reason=robots.robots_reason,
    )
