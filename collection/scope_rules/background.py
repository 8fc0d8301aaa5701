"""A long sheet's import as a task, which holds the very profiles that were previewed."""

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from collection.background import queue
from collection.background.runs import Result, Run
from collection.models import Task
from collection.permissions import Ability
from collection.profiles import Profile
from collection.scope_rules.plan import Plan, Verdict, list_rules, set_default_profile
from collection.sites.edits import set_profiles
from collection.timeline import Actor
from core.optimistic_locking import mark


def is_long(plan: Plan) -> bool:
    return len(plan.profiles) > queue.SHORT


def queue_import(plan: Plan, actor: Actor) -> Task:
    default = plan.default_profile if plan.default_profile != plan.collection.default_profile else None
    arguments = {
        "name": plan.name,
        "count": plan.counts[Verdict.NEW],
        "listed": plan.listed,
        "default": default and default.to_json(),
        "profiles": [(pk, mark(plan.sites[pk].profile), new.to_json()) for pk, new in plan.profiles.items()],
    }
    title = _("Import of %s") % plan.name
    given = {"collection": plan.collection, "ability": Ability.MANAGE, "arguments": arguments}
    return queue.start(import_rules, title, len(plan.profiles), actor, **given)


def import_rules(run: Run) -> Result:
    collection = run.task.collection
    assert collection
    given = run.arguments
    if not run.memo:
        with run.step():
            list_rules(collection, given["listed"], run.actor, given["name"])
            run.memo["left"] = 0
    for batch in run.remaining(given["profiles"]):
        with run.step(len(batch)):
            sites = run.sites([pk for pk, _before, _new in batch])
            stored = dict(sites.select_for_update().values_list("pk", "profile"))
            unchanged = {pk: new for pk, before, new in batch if pk in stored and mark(stored[pk]) == before}
            set_profiles({pk: Profile.from_json(new) for pk, new in unchanged.items()}, run.actor, given["name"])
            run.memo["left"] += len(batch) - len(unchanged)
    if given["default"]:
        with run.step():
            set_default_profile(collection, Profile.from_json(given["default"]), run.actor)
    message = ngettext("%d rule is imported.", "%d rules are imported.", given["count"]) % given["count"]
    if left := run.memo["left"]:
        text = ngettext(
            "%d site is left as it was, because someone changed it after the preview. Import the sheet again.",
            "%d sites are left as they were, because someone changed them after the preview. Import the sheet again.",
            left,
        )
        message = f"{message} {text % left}"
    return Result(message, reverse("collection:rules", args=[collection.slug]))
