"""Asking before a step that changes who may see something.

The step is carried out in a transaction, and its effects are read from the access decision itself. Unless the request
confirms exactly those effects, the transaction is rolled back. So the question cannot differ from what is done.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from access.models import Level, Permission, Span
from access.policy.bulk import among
from access.policy.explanations import with_standing
from access.policy.permissions import locked_permission_of
from access.policy.surt_ranges import in_ranges
from acquisition.models import Resource
from collection.models import Collection, Site
from collection.permissions import Ability, Visitor, collections_for
from core.batches import batches
from core.web.confirmation import CONFIRMED, Group, Question, ask_first

RANGES_PER_QUERY = 100
_SPAN_TERMS = ("low", "high", "site", "takedown", "level", "embargo_until", "embargo_days")


class _State(NamedTuple):
    name: str
    level: int
    front_is_closed: bool
    facts: dict[str, str]  # what is recorded, in words


def do_or_ask(
    request: HttpRequest,
    action: Callable[[], object],
    question: Question,
    sites: QuerySet[Site],
    collection: Collection,
    *,
    always: bool = False,
) -> HttpResponse | None:
    """Carry out the action and return None, or else leave all as it was and return the page that asks first.

    It asks if the action opens or closes any of `sites` or copies in others, or replaces what is recorded for them.
    The question's own groups come first, and are reason enough to ask.
    """
    site_ids = list(sites.values_list("pk", flat=True))
    with transaction.atomic():
        if len(site_ids) == 1:
            locked_permission_of(Site(pk=site_ids[0]))
        before = _states(site_ids)
        spans_before = _closing_spans()
        action()
        after = _states(site_ids)
        moved = [pk for pk in after if after[pk] != before[pk]]
        reached = _holding_copies(spans_before ^ _closing_spans(), request.user).exclude(pk__in=among(moved))
        groups = [
            *question.groups,
            *_moves(before, after),
            Group(_("What is recorded now, and is replaced"), _replaced(before, after), is_warning=True),
            Group(_("It also applies to pages or files in"), [name_of(site) for site in reached]),
        ]
        question = replace(question, groups=groups)
        needs_confirming = always or any(group.names for group in groups)
        if not needs_confirming or request.POST.get(CONFIRMED) == question.mark:
            return None
        transaction.set_rollback(True)
    return ask_first(request, question, collection=Collection.objects.get(pk=collection.pk))


@transaction.atomic
def do_and_report(action: Callable[[], object], sites: QuerySet[Site]) -> dict[str, list[int]]:
    """Carry out the action, and return the ids of the sites that it opened further or closed. The API asks nothing."""
    site_ids = list(sites.values_list("pk", flat=True))
    before = _states(site_ids)
    action()
    after = _states(site_ids)
    return {
        "sites_opened": sorted(pk for pk in after if after[pk].level > before[pk].level),
        "sites_closed": sorted(pk for pk in after if after[pk].level < before[pk].level),
    }


def name_of(site: Site) -> str:
    return site.short_url if str(site) == site.short_url else f"{site} ({site.short_url})"


def _states(site_ids: list[int]) -> dict[int, _State]:
    states = {}
    for batch in batches(site_ids):
        sites = Site.objects.filter(pk__in=batch).select_related("producer", "permission").order_by("sort_name", "pk")
        rows: QuerySet[Any] = with_standing(sites)
        for site in rows:
            facts = _facts(getattr(site, "permission", None) or Permission())
            states[site.pk] = _State(name_of(site), site.level, site.front_is_closed, facts)
    return states


def _facts(permission: Permission) -> dict[str, str]:
    owners_day = permission.owner_embargo_until
    return {
        _("the owner's answer"): permission.get_answer_display(),
        _("the day of notice"): date_format(permission.noticed_on, "j F Y") if permission.noticed_on else "",
        _("the owner's embargo"): _("until %s") % date_format(owners_day, "j F Y") if owners_day else "",
        _("the staff's embargo"): permission.embargo,
        _("the override"): permission.get_override_display() or "",
    }


def _moves(before: dict[int, _State], after: dict[int, _State]) -> list[Group]:
    """Return the sites whose level changes, in a group for each kind of change."""
    names = defaultdict(list)
    for pk, now in after.items():
        was = before[pk]
        if now.level == Level.PUBLIC and was.level < now.level:
            names[_("Opens to the public"), True].append(now.name)
        elif now.level > was.level:
            names[_("Opens in the reading room"), True].append(now.name)
        elif now.level == Level.READING_ROOM and was.level > now.level:
            names[_("Closes to the public, and stays open in the reading room"), False].append(now.name)
        elif now.level < was.level:
            names[_("Closes to everyone but staff"), False].append(now.name)
        elif now.front_is_closed and not was.front_is_closed:
            names[_("The front page closes, but other pages stay public"), True].append(now.name)
    return [Group(heading, listed, is_warning) for (heading, is_warning), listed in names.items()]


def _replaced(before: dict[int, _State], after: dict[int, _State]) -> list[str]:
    lines = []
    for pk, now in after.items():
        for what, old in before[pk].facts.items():
            if old and old != now.facts[what]:
                words = {"site": now.name, "what": what, "old": old, "new": now.facts[what] or _("none")}
                lines.append(_("%(site)s: %(what)s, from “%(old)s” to “%(new)s”") % words)
    return lines


def _closing_spans() -> set[tuple]:
    return set(Span.objects.exclude(kind=Span.Kind.OVERRIDE).values_list(*_SPAN_TERMS))


def _holding_copies(spans: Iterable[tuple], user: Visitor) -> QuerySet[Site]:
    """Return the sites in the user's collections that hold something in these spans."""
    site_ids: set[int] = set()
    for batch in batches({span[:2] for span in spans}, RANGES_PER_QUERY):
        ranges = in_ranges(batch)
        site_ids.update(Resource.objects.filter(ranges).values_list("capture__site", flat=True).distinct())
    sites = Site.objects.filter(pk__in=among(site_ids), collection__in=collections_for(user, Ability.VIEW))
    return sites.select_related("producer").order_by("sort_name", "pk")
