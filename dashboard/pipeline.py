"""How far a site has come on its way to the public."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from access.policy.bulk import BulkDecision
from access.policy.decision import Condition, behind_closed_fronts, condition_of, none_of
from access.policy.listings import shown_listings
from access.policy.viewers import READING_ROOM
from acquisition.models import Capture, CrawlEntry, Reason
from collection.models import Collection, Site
from collection.sites.listings import home_of_outer, listings

# Tests for sites that have been through `with_last_capture`.
NEVER_CAPTURED = Q(capture_state__isnull=True)
FAILING = Q(capture_state=Capture.State.FAILED)


class Stage(NamedTuple):
    name: str
    tone: str  # good when it is done, busy, bad, or empty when it is still to come
    detail: str | datetime | None = None


def real_captures() -> QuerySet[Capture]:
    return Capture.objects.filter(is_test=False).exclude(state=Capture.State.DELETED)


def _newest_first(captures: QuerySet[Capture]) -> QuerySet[Capture]:
    """Order finished captures by date, not by id: an import may add an old capture."""
    return captures.filter(state=Capture.State.FINISHED).order_by("-captured_at")


def with_last_capture(sites: QuerySet[Site]) -> QuerySet[Site]:
    captures = real_captures().filter(site=home_of_outer()).order_by("is_single_page", "-pk")
    return sites.annotate(
        capture_state=Subquery(captures.values("state")[:1]),
        captured_at=Subquery(_newest_first(captures).values("captured_at")[:1]),
    )


def by_last_capture(sites: QuerySet[Site], outcome: str) -> QuerySet[Site]:
    """Return the sites "captured" at some time, "never" tried, or whose last capture "failed" or the "proxy" stopped.

    Or the listings whose last capture their "home" prevented. It is quick on a long list.
    """
    if outcome == "home":
        return sites.filter(pk__in=_held_back_at_home())
    captures = real_captures().filter(site=home_of_outer())
    if outcome == "never":
        return sites.filter(~Exists(captures))
    if outcome == "captured":
        return sites.filter(Exists(captures.filter(state=Capture.State.FINISHED)))
    whole = real_captures().filter(is_single_page=False)  # one article neither fails nor mends its site
    later = whole.filter(site=OuterRef("site"), pk__gt=OuterRef("pk"))
    ending = Q(halt=Capture.Halt.PROXY) if outcome == "proxy" else Q(state=Capture.State.FAILED)
    missed = whole.filter(~Exists(later), ending)
    return sites.alias(holder=Coalesce("listing_of", "pk")).filter(holder__in=missed.values("site"))


def _held_back_at_home() -> QuerySet:
    """Return the ids of the listings whose capture was stopped, forbidden or had no seed, and that had none since."""
    since = Capture.objects.filter(
        site=OuterRef("request__site__listing_of"), requested_at__gt=OuterRef("crawl__started_at")
    )
    since = since.filter(is_test=False, is_single_page=False).exclude(state=Capture.State.STOPPED)
    reasons = (Reason.STOPPED, Reason.NO_SEEDS, Reason.FORBIDDEN)
    skipped = CrawlEntry.objects.filter(request__site__in=listings().values("pk"), reason__in=reasons)
    return skipped.filter(~Exists(since)).values("request__site")


def stages_of(site: Site) -> list[Stage]:
    return [
        Stage(_("Nominated"), "good", site.created_at),
        _decision(site),
        _capture(site),
        Stage(_("Published"), "good", site.published_at) if site.published_at else Stage(_("Published"), ""),
        _access(site),
    ]


def funnel(collection: Collection) -> list[tuple[str, int]]:
    """Return how many of a collection's sites have reached each stage."""
    holds = BulkDecision().holds()
    stages = {
        _("Nominated"): Q(),
        _("Approved"): Q(state=Site.State.APPROVED),
        _("Captured"): ~holds[Condition.UNCAPTURED],
        _("Published"): Q(published_at__isnull=False),
        _("Open to the public"): Q(none_of(holds.values())),
    }
    # A listed site has come as far as its home has.
    homes = Site.objects.filter(listings__collection=collection)
    if homes.exists():
        for name in list(stages)[2:]:
            stages[name] = Q(stages[name], listing_of=None) | Q(listing_of__in=homes.filter(stages[name]))
        stages[name] &= Q(listing_of=None) | Q(pk__in=shown_listings().filter(collection=collection))
    counts = {f"stage{number}": Count("pk", filter=test) for number, test in enumerate(stages.values())}
    counted = collection.sites.exclude(state=Site.State.MERGED).aggregate(**counts)
    return [(name, counted[key]) for name, key in zip(stages, counts, strict=True)]


def _decision(site: Site) -> Stage:
    if site.state == Site.State.NOMINATED:
        return Stage(_("Approved"), "", _("awaiting a decision"))
    if site.state in (Site.State.INACTIVE, Site.State.MERGED):
        since = site.events.filter(kind__in=("deactivated", "merged")).values_list("at", flat=True).first()
        return Stage(site.get_state_display(), "busy", since or _("not captured from the live web"))
    decided = site.nominations.order_by("-pk").values_list("decided_at", flat=True).first()
    return Stage(site.get_state_display(), "good" if site.state == Site.State.APPROVED else "bad", decided)


def _capture(site: Site) -> Stage:
    captures = real_captures().filter(site=site)
    last = captures.order_by("is_single_page", "-pk").first()
    if not last:
        return Stage(_("Captured"), "")
    if last.is_under_way:
        return Stage(_("Capturing"), "busy", last.get_state_display().lower())
    if last.state == Capture.State.FAILED:
        return Stage(_("Capture failed"), "bad", last.finished_at)
    if last.halt == Capture.Halt.PROXY:
        return Stage(_("Stopped by the proxy"), "bad", last.finished_at)
    return Stage(_("Captured"), "good", _newest_first(captures).values_list("captured_at", flat=True).first())


def _access(site: Site) -> Stage:
    if (hold := condition_of(site)) == Condition.OPEN:
        if behind_closed_fronts([site.pk]):
            return Stage(_("Public"), "busy", _("except for its front page"))
        return Stage(_("Public"), "good", _("anyone can replay it"))
    if not site.published_at:
        return Stage(_("Public"), "")
    if condition_of(site, READING_ROOM) == Condition.OPEN:
        return Stage(_("Reading room"), "busy", str(hold.label))
    return Stage(_("Not public"), "bad" if hold == Condition.REFUSED else "", str(hold.label))
