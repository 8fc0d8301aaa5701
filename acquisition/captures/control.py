"""Pausing, resuming and stopping captures, and correcting what they take."""

from dataclasses import replace
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Case, F, Q, QuerySet, Value, When
from django.utils.translation import gettext as _

from acquisition.captures.summaries import traps_of
from acquisition.models import Capture
from acquisition.tasks import index_captures, wake_dispatcher
from collection.models import Site
from collection.profiles.crawl_settings import profile_of
from collection.sites import states
from collection.timeline import Actor, note
from core.batches import batches
from core.jobs import enqueue_on_commit
from core.text import printable
from crawler.rules import BadRuleError, make_rule
from crawler.settings import Rule

MAX_ADDED_RULES = 200

_State, _Halt = Capture.State, Capture.Halt
_CONTROLLABLE = Q(state__in=(_State.WAITING, _State.RUNNING, _State.PAUSED)) & ~Q(halt=_Halt.STOP)
APPLIES_TO = {
    "pause": _CONTROLLABLE & ~Q(halt=_Halt.PAUSE),
    "resume": _CONTROLLABLE & ~Q(halt=""),
    "stop": _CONTROLLABLE,
}


def pause(captures: QuerySet[Capture], actor: Actor) -> int:
    """Pause the captures that can be paused, and count them. `resume` and `stop` skip the others in the same way."""
    applies = APPLIES_TO["pause"]
    state = _unless_running(_State.PAUSED)
    return _apply(captures, applies, actor, "paused", _("Capture paused"), halt=_Halt.PAUSE, state=state, message="")


def resume(captures: QuerySet[Capture], actor: Actor) -> int:
    changes = {"halt": "", "state": _unless_running(_State.WAITING), "not_before": None, "message": ""}
    return _apply(captures, APPLIES_TO["resume"], actor, "resumed", _("Capture resumed"), **changes)


def stop(captures: QuerySet[Capture], actor: Actor) -> int:
    """End the captures permanently. What they have fetched is indexed and kept."""
    changes = {"halt": _Halt.STOP, "state": _unless_running(_State.INDEXING), "message": ""}
    count = _apply(captures, _CONTROLLABLE, actor, "stopped", _("Capture stopped"), **changes)
    enqueue_on_commit(index_captures)
    return count


@transaction.atomic
def add_exclusion(capture: Capture, kind: str, text: str, actor: Actor, *, keep: bool = False) -> Rule:
    """Exclude URLs from the rest of a capture, queued ones too. With `keep`, exclude them from later captures."""
    try:
        rule = make_rule("exclude", kind, printable(text), seed=capture.seed_url)
    except BadRuleError as error:
        raise ValidationError({"value": str(error)}) from None
    current = Capture.objects.select_for_update().filter(_CONTROLLABLE, pk=capture.pk).first()
    if not current:
        raise ValidationError(_("This capture has ended. To leave something out next time, change the site's profile."))
    if len(current.added_rules) >= MAX_ADDED_RULES:
        raise ValidationError(_("A capture can have %d exclusions at most. Use a broader one.") % MAX_ADDED_RULES)
    if rule not in current.added_rules:
        current.added_rules.append(rule)
        current.save(update_fields=["added_rules"])
        entry = _("Excluded from the capture under way: %s") % rule["value"]
        note([capture.site_id], actor, "capture-exclusion", entry)
    if keep:
        adopt_rule(capture.site, rule, actor)
    return rule


@transaction.atomic
def adopt_rule(site: Site, rule: Rule, actor: Actor) -> None:
    """Add a rule to a site's profile. A site that had been following a default gets a copy of that as its own."""
    states.lock(site)
    profile = profile_of(Site.objects.get(pk=site.pk))
    if rule not in profile.rules:
        states.update([site.pk], profile=replace(profile, rules=[*profile.rules, rule]))
        note([site.pk], actor, "rule-adopted", _("Added to the profile's exclusions: %s") % rule["value"])
        states.announce_change([site.pk], actor)


def adopt_trap(capture: Capture, pattern: str, actor: Actor) -> None:
    trap = next((trap for trap in traps_of(capture) if trap.pattern == pattern), None)
    if not trap:
        raise ValidationError({"pattern": _("This capture met no such trap.")})
    adopt_rule(capture.site, trap.rule, actor)


def _unless_running(state: str) -> Case:
    """Return an update to `state` that skips running captures: their workers must first close their files."""
    return Case(When(state=_State.RUNNING, then=F("state")), default=Value(state))


@transaction.atomic
def _apply(captures: QuerySet[Capture], applies: Q, actor: Actor, done: str, text: str, **changes: Any) -> int:
    chosen = Capture.objects.filter(applies, pk__in=captures.order_by().values("pk"))
    site_of = dict(chosen.select_for_update().order_by("pk").values_list("pk", "site"))
    for batch in batches(site_of):
        Capture.objects.filter(pk__in=batch).update(**changes)
    note(set(site_of.values()), actor, f"capture-{done}", text)
    enqueue_on_commit(wake_dispatcher)
    return len(site_of)
