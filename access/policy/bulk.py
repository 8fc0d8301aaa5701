"""The access decision, for lists and counts that put it to a whole collection.

Most of its tests on a capture are slow, and close few. So each is first put to just the captures that it could close,
and the ids of those that it does close then stand in for it. The answers are those of access.policy.decision.
"""

from collections.abc import Iterable
from functools import cached_property

from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet

from access.models import EntryPage, Permission
from access.policy import decision, rules
from access.policy.decision import PUBLIC, Condition, Viewer, closing_rules, none_of, own_rules
from access.policy.rules import Rules
from acquisition.models import Capture, Resource
from collection.models import Site
from core.db import id_lists
from core.db.prepared import Unpacked

Ids = Unpacked | list[int]

_BY_SPAN = (Condition.TAKEN_DOWN, Condition.OWNER_ELSEWHERE, Condition.EMBARGOED_ELSEWHERE)
_MARKED = (Condition.WITHHELD, Condition.SIGNED_IN)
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

    def holds(self, viewer: Viewer = PUBLIC) -> Rules:
        closed = self._closed(closing_rules(viewer))
        finished = Capture.objects.filter(pk__in=closed, state=Capture.State.FINISHED, is_test=False)
        all_closed = finished.filter(~Exists(_without(closed, viewer).filter(site=OuterRef("site"))))
        return rules.site_rules(viewer) | {
            Condition.UNCAPTURED: Q(pk__in=self._uncaptured),
            Condition.CAPTURES_CLOSED: Q(pk__in=among(all_closed.values_list("site", flat=True).distinct())),
        }

    def open_captures(self, **of_sites: object) -> QuerySet[Capture]:
        """Return the same as `visible_captures(PUBLIC)`. Any lookups narrow the captures' sites."""
        sites = Site.objects.filter(none_of(rules.site_rules(PUBLIC).values()), **of_sites)
        return _without(self._closed(own_rules(PUBLIC)), PUBLIC).filter(site__in=sites)

    def captures_in_doubt(self) -> set[int]:
        """Return the captures in which a per-URL rule may close something. In any other open one, all is open."""
        in_doubt = set(_spanned(Resource))
        for reason, test in rules.per_url_rules(PUBLIC, "capture__", "key", "at").items():
            if reason in _BY_SPAN:
                continue
            closed = Resource.objects.filter(test)  # a rule that has no shortcut here is put to every resource
            if reason == Condition.TOO_RECENT:
                closed = closed.filter(capture__site__in=self._under_rolling_embargo)
            in_doubt.update(closed.values_list("capture", flat=True).distinct())
        return in_doubt

    def _closed(self, own: Rules) -> Ids:
        """Return the captures that one of the slow rules closes."""
        ids = Capture.objects.values_list("pk", flat=True)
        spanned = ids.filter(~none_of(own[reason] for reason in _BY_SPAN), pk__in=self._entered_in_a_span)
        recent = ids.filter(own[Condition.TOO_RECENT], site__in=self._under_rolling_embargo)
        marked = [ids.filter(own[reason]) for reason in (*_MARKED, Condition.ERASED) if reason in own]
        return among(spanned.union(recent, *marked))

    @cached_property
    def _uncaptured(self) -> Ids:
        return among(Site.objects.filter(decision.holds()[Condition.UNCAPTURED]).values_list("pk", flat=True))

    @cached_property
    def _entered_in_a_span(self) -> Ids:
        standing_in = EntryPage.objects.exclude(stand_in_url="").values_list("capture", flat=True)
        return among({*_spanned(EntryPage), *standing_in})

    @cached_property
    def _under_rolling_embargo(self) -> Ids:
        own = Permission.objects.filter(embargo_days__isnull=False).values_list("site", flat=True)
        shared = Site.objects.filter(collection__policy_details__embargo_days__isnull=False)
        return among(own.union(shared.values_list("pk")))


def among(ids: Iterable[int]) -> Ids:
    """Return any number of ids in a form for `__in`. With none, the database is not even asked."""
    listed = list(ids)
    return id_lists.among(listed) if listed else []


def _without(closed: Ids, viewer: Viewer) -> QuerySet[Capture]:
    """Return the captures that no rule of their own closes, given those that the slow ones do."""
    others = (~test for reason, test in own_rules(viewer).items() if reason not in _SLOW)
    return Capture.objects.filter(*others).exclude(pk__in=closed)


def _spanned(model: type[EntryPage | Resource]) -> list[int]:
    """Return the ids of the captures that have such a row in a takedown's span, or in another site's."""
    with connection.cursor() as cursor:
        cursor.execute(_SPANNED.format(model._meta.db_table))
        return [pk for (pk,) in cursor.fetchall()]
