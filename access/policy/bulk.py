"""The access decision, for lists and counts that put it to a whole collection.

Most of its tests on a capture are slow, and close few. So each is first put to just the captures that it could close,
and the ids of those that it does close then stand in for it. The answers are those of access.policy.decision.
"""

import json
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cached_property

from django.db import connection
from django.db.models import Max, Q, QuerySet

from access.models import EntryPage, Permission, PolicyDetails
from access.policy import decision, rules
from access.policy.decision import PUBLIC, Condition, Viewer, closing_rules, none_of, own_rules
from access.policy.rules import Rules
from access.policy.viewers import READING_ROOM
from acquisition.models import Capture, Patch, Resource, WarcImport
from collection.models import Collection, Site
from core.db import id_lists
from core.db.id_lists import ids_of
from core.db.prepared import Unpacked

Ids = Unpacked | list[int]

_MANY = 3000  # closed captures, from which it is quicker to read all captures than to look up their sites'
_FEW_SITES = 5000  # in collections that are not launched
_BY_SPAN = (Condition.TAKEN_DOWN, Condition.OWNER_ELSEWHERE, Condition.EMBARGOED_ELSEWHERE)
_MARKED = (Condition.WITHHELD, Condition.SIGNED_IN, Condition.UNLISTED)
_SLOW = (*_BY_SPAN, Condition.TOO_RECENT, *_MARKED)
# A queryset cannot join on a range. CROSS JOIN makes SQLite take the tables in this order.
_SPANNED = """
    SELECT DISTINCT capture_id FROM (
        SELECT DISTINCT span.site_id AS owner, page.capture_id FROM access_span span CROSS JOIN {} page
        WHERE page.key >= span.low AND page.key < span.high
    ) found WHERE owner IS NULL OR owner <> (SELECT site_id FROM acquisition_capture WHERE id = found.capture_id)
"""


class BulkDecision:
    """Decides access for whole collections. It keeps what it has read, so make a new one for each request."""

    def __init__(self) -> None:
        self._recent: dict[Viewer, list[int]] = {}
        self._dark: dict[Q, Q] = {}
        self._closed_sites: dict[tuple[object, ...], Ids] = {}

    def holds(self, viewer: Viewer = PUBLIC) -> Rules:
        closed = self._closed(closing_rules(viewer), viewer)
        grounds = (frozenset(closed), *_quick_tests(viewer))  # mostly the same for the public and the reading room
        if grounds not in self._closed_sites:
            self._closed_sites[grounds] = among(_wholly_closed(closed, viewer))
        return self._site_rules(viewer) | {
            Condition.UNCAPTURED: Q(pk__in=self._uncaptured),
            Condition.CAPTURES_CLOSED: Q(pk__in=self._closed_sites[grounds]),
        }

    def open_captures(self, **of_sites: object) -> QuerySet[Capture]:
        """Return the same as `visible_captures(PUBLIC)`. Any lookups narrow the captures' sites."""
        sites = Site.objects.filter(none_of(self._site_rules(PUBLIC).values()), **of_sites)
        captures = _without(among(self._closed(own_rules(PUBLIC), PUBLIC)), PUBLIC)
        # As a CASE on their ids, so that the database cannot choose to judge a site again for each capture.
        return captures.filter(~none_of([Q(site__in=among(ids_of(sites)))]))

    def captures_in_doubt(self) -> set[int]:
        """Return the captures in which a per-URL rule may close something. In any other open one, all is open."""
        in_doubt = set(_spanned(Resource))
        for reason, test in rules.per_url_rules(PUBLIC, "capture__", "key", "at").items():
            if reason in _BY_SPAN:
                continue
            closed = Resource.objects.filter(test)  # a rule that has no shortcut here is put to every resource
            if reason == Condition.TOO_RECENT:
                closed = closed.filter(capture__in=self._reaching_into_embargo(), at__gt=self._embargoes_reach)
            in_doubt.update(closed.values_list("capture", flat=True).distinct())
        return in_doubt

    def _site_rules(self, viewer: Viewer) -> Rules:
        """Return `rules.site_rules`. Where few sites could be dark, the others are spared a join to their producers."""
        tests = rules.site_rules(viewer)
        dark = tests[Condition.DARK]
        if dark not in self._dark:
            unlaunched = Site.objects.filter(collection__in=Collection.objects.filter(launched_at=None))
            is_few = not unlaunched[_FEW_SITES:].exists()
            self._dark[dark] = Q(pk__in=among(ids_of(unlaunched.filter(dark)))) if is_few else dark
        return tests | {Condition.DARK: self._dark[dark]}

    def _closed(self, own: Rules, viewer: Viewer) -> set[int]:
        """Return the captures that one of the slow rules closes."""
        ids = Capture.objects.values_list("pk", flat=True)
        spanned = ids.filter(~none_of(own[reason] for reason in _BY_SPAN), pk__in=self._entered_in_a_span)
        recent = self._too_recent(viewer)
        marked = [ids.filter(own[reason]) for reason in (*_MARKED, Condition.ERASED) if reason in own]
        return {*spanned.union(*marked), *recent}

    def _too_recent(self, viewer: Viewer) -> list[int]:
        if not self._longest_embargo:
            return []
        if viewer == READING_ROOM and not self._spares_reading_room:
            viewer = PUBLIC
        if viewer not in self._recent:
            recent = Capture.objects.filter(
                own_rules(viewer)[Condition.TOO_RECENT], captured_at__gt=self._embargoes_reach
            )
            self._recent[viewer] = ids_of(recent)
        return self._recent[viewer]

    def _reaching_into_embargo(self) -> Ids:
        """Return the captures whose front page is past any rolling embargo, and that may have later resources."""
        if not self._longest_embargo:
            return []
        ids = Capture.objects.values_list("pk", flat=True)
        late = ids.filter(Q(finished_at__gt=self._embargoes_reach) | Q(finished_at=None), state=Capture.State.FINISHED)
        patched = Patch.objects.values_list("capture", flat=True)
        imported = WarcImport.captures.through.objects.values_list("capture", flat=True)  # with another tool's dates
        found = {*ids_of(late), *patched, *imported}.difference(self._too_recent(PUBLIC))
        of_site = Q(site__permission__embargo_days__isnull=False)
        of_collection = Q(site__collection__policy_details__embargo_days__isnull=False)
        return among(ids_of(ids.filter(of_site | of_collection, pk__in=among(found))))

    @cached_property
    def _uncaptured(self) -> Ids:
        return among(ids_of(Site.objects.filter(decision.holds()[Condition.UNCAPTURED])))

    @cached_property
    def _entered_in_a_span(self) -> Ids:
        standing_in = EntryPage.objects.exclude(stand_in_url="").values_list("capture", flat=True)
        return among({*_spanned(EntryPage), *standing_in})

    @cached_property
    def _longest_embargo(self) -> int:
        """Return the days of the longest rolling embargo."""
        holders = (Permission.objects.all(), PolicyDetails.objects.all())
        return max(each.aggregate(days=Max("embargo_days", default=0))["days"] for each in holders)

    @cached_property
    def _spares_reading_room(self) -> bool:
        """Return whether any rolling embargo binds the public alone."""
        holders = (Permission.objects.all(), PolicyDetails.objects.all())
        return any(
            each.exclude(embargo_days=None).filter(embargo_spares_reading_room=True).exists() for each in holders
        )

    @property
    def _embargoes_reach(self) -> datetime:
        """Return a time before which no rolling embargo closes anything. A spare day allows for workers' clocks."""
        return rules.start_of(rules.today()) - timedelta(self._longest_embargo + 1)


def among(ids: Iterable[int]) -> Ids:
    """Return any number of ids in a form for `__in`. With none, the database is not even asked."""
    listed = list(ids)
    return id_lists.among(listed) if listed else []


def _wholly_closed(closed: set[int], viewer: Viewer) -> set[int]:
    """Return the sites that have finished captures, all of which are among these."""
    if not closed:
        return set()
    captures = _without([], viewer)
    if len(closed) < _MANY:
        captures = captures.filter(site__in=Capture.objects.filter(pk__in=among(closed)).values("site"))
    ids, sites = (json.loads(f"[{column}]") for column in id_lists.Lists(captures, "pk", "site")())
    return set(sites).difference(site for pk, site in zip(ids, sites, strict=True) if pk not in closed)


def _without(closed: Ids, viewer: Viewer) -> QuerySet[Capture]:
    """Return the captures that no rule of their own closes, given those that the slow ones do."""
    return Capture.objects.filter(*(~test for test in _quick_tests(viewer))).exclude(pk__in=closed)


def _quick_tests(viewer: Viewer) -> list[Q]:
    return [test for reason, test in own_rules(viewer).items() if reason not in _SLOW]


def _spanned(model: type[EntryPage | Resource]) -> list[int]:
    """Return the ids of the captures that have such a row in a takedown's span, or in another site's."""
    with connection.cursor() as cursor:
        cursor.execute(_SPANNED.format(model._meta.db_table))
        return [pk for (pk,) in cursor.fetchall()]
