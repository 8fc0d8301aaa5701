"""What changed in a collection or on a site, in a period."""

from collections import Counter
from datetime import date, datetime, timedelta
from typing import NamedTuple

from django.db.models import Q, TextChoices
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from access.policy.decision import Viewer
from access.policy.listings import shown_homes
from access.policy.rules import start_of
from catalog.drill.facts import Kind as Fact
from catalog.drill.path import Drill
from collection.models import Collection, Site
from core.db.id_lists import among
from research.changes.visible import visible_changes
from research.models import Change

MAX_CHANGES = 10_000  # that are counted and ranked: the latest of the period
OWN_PARAMETERS = ("since", "until", "kind", "order")


class Order(TextChoices):
    AMOUNT = "amount", _("Most changed")
    NEWEST = "newest", _("Newest")
    OLDEST = "oldest", _("Oldest")


class _Found(NamedTuple):
    pk: int
    site: int
    kind: str
    at: datetime
    words_added: int
    words_removed: int


def drill_for(viewer: Viewer, collection: Collection, parameters: QueryDict, *others: str) -> Drill:
    """Return the drill search that the parameters ask for, apart from our own and `others`."""
    facets = parameters.copy()
    for name in (*OWN_PARAMETERS, *others):
        facets.pop(name, None)
    return Drill(viewer, collection, facets.urlencode())


class ChangeList:
    """The changes in order, as a sequence for a paginator. A drill is narrowed to the sites that changed."""

    def __init__(
        self,
        viewer: Viewer,
        of: Collection | Site,
        drill: Drill | None = None,
        *,
        since: date | None = None,
        until: date | None = None,
        kind: str = "",
        order: str = "",
        most: int | None = None,
    ) -> None:
        most = most or MAX_CHANGES
        tests = Q(site=of) if isinstance(of, Site) else Q(collection=of)
        if isinstance(of, Collection) and (homes := shown_homes(of, viewer)):
            tests |= Q(site__in=among(homes))
        if drill and drill.steps:
            tests &= Q(site__in=among(drill.rows[:]))
        if since:
            tests &= Q(at__gte=start_of(since))
        if until:
            tests &= Q(at__lt=start_of(until + timedelta(days=1)))
        tests &= Q(kind=kind) if kind else ~Q(kind=Change.Kind.FIRST)
        if kind == Change.Kind.FIRST:
            tests &= Q(is_of_scripts=False)  # the page itself was captured before
        rows = visible_changes(viewer).filter(tests, is_own=True).order_by("-at", "site", "key")
        found = [_Found(*row) for row in rows.values_list(*_Found._fields)[: most + 1]]
        self.cut_at = found[most - 1].at if len(found) > most else None  # if earlier changes are left out
        self._found = found[:most]
        self.order = order or Order.AMOUNT
        if self.order == Order.AMOUNT:
            self._found.sort(key=lambda each: each.words_added + each.words_removed, reverse=True)
        elif self.order == Order.OLDEST:
            self._found.reverse()
        self.counts = Counter(each.kind for each in self._found)
        sites = {each.site for each in self._found}
        self.site_count = len(sites)
        if drill:
            drill.rows = drill.rows.within(Fact.SITE, list(sites))

    def __len__(self) -> int:
        return len(self._found)

    def __getitem__(self, part: slice) -> list[Change]:
        ids = [each.pk for each in self._found[part]]
        changes = Change.objects.select_related("site__producer").in_bulk(ids)
        return [changes[pk] for pk in ids if pk in changes]
