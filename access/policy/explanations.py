"""Why a site or a URL is or is not visible, read from the very rules that decide it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.db.models import Case, Count, Q, QuerySet, Value, When
from django.utils.translation import gettext as _

from access.models import EntryPage, Level, Span
from access.policy.bulk import BulkDecision, among
from access.policy.decision import (
    Condition,
    Viewer,
    behind_closed_fronts,
    has_stand_in,
    holds,
    none_of,
    resource_rules,
    visible_resources,
    whole_capture_rules,
)
from access.policy.rules import Rules, spans_over, today
from access.policy.viewers import PUBLIC, READING_ROOM, staff_viewer
from acquisition.models import Capture, Resource
from collection.models import Site
from collection.permissions import Ability, Visitor, collections_for
from core.batches import batches
from core.web.listing import Badge
from crawler.surt import url_key

_TONES = {Level.STAFF: "", Level.READING_ROOM: "busy", Level.PUBLIC: "good"}


class Standing(NamedTuple):
    level: Level
    reasons: list[Condition]  # all that keep it from the public
    front_is_closed: bool = False  # though other pages are public

    @property
    def badge(self) -> Badge:
        return Badge(str(self.level.label), _TONES[self.level])

    @property
    def why(self) -> str:
        if self.front_is_closed:
            return _("only the front page is closed")
        return "; ".join(str(reason.label) for reason in self.reasons)


def with_standing(sites: QuerySet[Site]) -> QuerySet[Site]:
    """Annotate sites for `standing_of`. They can then be filtered by `level` too."""
    standing_in = EntryPage.objects.exclude(stand_in_url="").values_list("capture__site", flat=True).distinct()
    closed = [pk for batch in batches(standing_in) for pk in behind_closed_fronts(batch)]
    front_is_closed = Case(When(pk__in=among(closed), then=True), default=False)
    return _annotated(sites, BulkDecision().holds).annotate(front_is_closed=front_is_closed)


def captures_with_standing(captures: QuerySet[Capture]) -> QuerySet[Capture]:
    front_is_closed = Case(When(has_stand_in(PUBLIC), then=True), default=False)
    return _annotated(captures, whole_capture_rules).annotate(front_is_closed=front_is_closed)


def standing_of_site(site: Site) -> Standing:
    return standings_of_sites([site])[site]


def standings_of_sites(sites: list[Site]) -> dict[Site, Standing]:
    """Return the standing of a few sites. Unlike `with_standing`, this reads no other site's captures."""
    ids = [site.pk for site in sites]
    rows = _annotated(Site.objects.all(), holds).in_bulk(ids)
    closed = behind_closed_fronts(ids)
    return {site: standing_of(rows[site.pk])._replace(front_is_closed=site.pk in closed) for site in sites}


def standing_of(row: Any) -> Standing:
    """Return the standing of a row from one of this module's querysets."""
    reasons = [reason for reason in Condition if getattr(row, _flag(reason), False)]
    return Standing(Level(row.level), reasons, not reasons and getattr(row, "front_is_closed", False))


def count_holds(sites: QuerySet[Site]) -> dict[Condition, int]:
    """Count the sites from `with_standing` that each reason holds back. One site may count several times."""
    reasons = [reason for reason in Condition if _flag(reason) in sites.query.annotations]
    counts = sites.aggregate(**{reason.name: Count("pk", filter=held_by(reason)) for reason in reasons})
    return {Condition[name]: count for name, count in counts.items() if count}


def held_by(reason: Condition) -> Q:
    """Return a filter for one of this module's querysets."""
    return Q(**{_flag(reason): True})


def _flag(reason: Condition) -> str:
    return f"held_{reason.name}"


def copies_of(url: str, user: Visitor) -> QuerySet[Resource]:
    """Return every copy in the user's own collections, closed ones too, the newest first."""
    rows = Resource.objects.filter(key=url_key(url), capture__site__collection__in=collections_for(user, Ability.VIEW))
    rows = _annotated(rows.exclude(capture__state=Capture.State.DELETED), resource_rules)
    return rows.select_related("capture__site__producer", "capture__site__collection").order_by("-at", "-pk")


def public_copies_elsewhere(url: str, user: Visitor) -> int:
    own = staff_viewer(user).staff_of
    return visible_resources(PUBLIC).filter(key=url_key(url)).exclude(capture__site__collection__in=own).count()


def restrictions_on(url: str) -> list[Span]:
    """Return one span for each takedown, owner's answer and embargo in force that covers the URL, captured or not."""
    spans = spans_over(Value(url_key(url))).exclude(kind=Span.Kind.OVERRIDE).order_by("pk")
    spans = spans.exclude(embargo_until__lte=today(), embargo_days=None)
    loaded = spans.select_related("takedown__collection", "site__producer", "site__permission")
    return list({(span.takedown_id, span.site_id, span.kind, span.level): span for span in loaded}.values())


def _annotated(rows: QuerySet, rules_for: Callable[[Viewer], Rules]) -> QuerySet:
    public = rules_for(PUBLIC)
    level = Case(
        When(none_of(public.values()), then=Level.PUBLIC.value),
        When(none_of(rules_for(READING_ROOM).values()), then=Level.READING_ROOM.value),
        default=Level.STAFF.value,
    )
    held = {_flag(reason): Case(When(test, then=True), default=False) for reason, test in public.items()}
    return rows.annotate(level=level, **held)
