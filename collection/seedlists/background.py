"""A list's import as a task. After a crash the list is planned afresh, and held to what was previewed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils.translation import gettext as _

from collection.background import queue
from collection.background.runs import Result, Run
from collection.models import Collection, SeedList, Task
from collection.permissions import Ability
from collection.seedlists.importer import carry_out, fingerprint, preview
from collection.seedlists.options import Options
from collection.seedlists.plan import Plan
from collection.seedlists.report import Outcome, Report, Verdict
from collection.timeline import Actor

_UPDATE_WEIGHT = 10  # changing a stored site takes at least as long as adding ten


def work_in(plan: Plan) -> int:
    """Return the plan's size in rows, by which it counts as short or long."""
    return max(len(plan.outcomes), _UPDATE_WEIGHT * len(plan.updates))


def queue_import(
    collection: Collection, content: bytes, name: str, actor: Actor, options: Options, previewed: str, rows: int
) -> Task:
    """Add a task that imports the list, if its plan has the fingerprint `previewed`."""
    return queue.add(
        import_list,
        _("Import of %s") % name,
        rows,
        actor,
        collection=collection,
        ability=_ability_for(options),
        arguments={"options": options.to_json(), "previewed": previewed},
        files=[(name, content)],
    )


def _ability_for(options: Options) -> Ability:
    if options.keep_spellings:
        return Ability.MANAGE
    return Ability.CURATE if options.complete else Ability.NOMINATE


def import_list(run: Run) -> Result:
    assert run.task.collection
    name, content = run.files()[0]
    options = Options.from_json(run.arguments["options"])
    first = run.task.data.result
    if first:
        options.crowded_hosts = first["crowded_hosts"]
    plan = Plan(run.task.collection, content, name, options)
    if first:
        _hold_to(first, plan, run.memo)
    else:
        first = _begin(plan, run)
    with_sites = {index for index, proposal in plan.proposals if proposal.url}

    @contextmanager
    def step(added: list[int], updated: list[int]) -> Iterator[None]:
        before = {index: plan.outcomes[index] for index in added + updated}
        with run.step(len(added + updated)):
            yield
            amended = [index for index in before if plan.outcomes[index] != before[index]]
            run.memo["amended"].update({str(index): plan.outcomes[index] for index in amended})
            run.memo["sites"] = max([run.memo["sites"], *with_sites.intersection(added)])
            run.memo["updates"] = max([run.memo["updates"], *updated])

    report = carry_out(plan, run.actor, step=step)
    report.notes = first["report"]["notes"]
    return Result(_summary(report), _page_of(run), report.stored())


def _begin(plan: Plan, run: Run) -> dict[str, Any]:
    """Write down what the plan does, before any of it is done."""
    if fingerprint(plan) != run.arguments["previewed"]:
        raise ValidationError(_("Nothing is imported yet, because the preview has changed. Check it, then import."))
    first = {
        "report": preview(plan, run.actor).stored(),
        "proposals": [index for index, _proposal in plan.proposals],
        "updates": {str(index): update.lines for index, update in plan.updates},
        "waiting": list(plan.waiting.values()),
        "crowded_hosts": list(plan.defaults.narrowed),
    }
    run.task.total = len(plan.proposals) + len(plan.updates) or run.task.total
    run.memo.update(amended={}, sites=-1, updates=-1)  # the outcomes that changed, and the last rows that are done
    with run.step():
        run.keep(first)
    return first


def _hold_to(first: dict[str, Any], plan: Plan, memo: dict[str, Any]) -> None:
    """Leave out of a later plan all that the first did not have, and give it the first one's report."""
    later = plan.outcomes
    plan.outcomes = Report.from_stored(first["report"]).outcomes
    for index, outcome in memo["amended"].items():
        plan.outcomes[int(index)] = Outcome(*outcome)
    proposed = set(first["proposals"])
    plan.proposals = [(index, proposal) for index, proposal in plan.proposals if index in proposed]
    for index in proposed - {index for index, _proposal in plan.proposals}:
        if index > memo["sites"] and plan.outcomes[index].verdict == Verdict.NEW and plan.outcomes[index].url:
            plan.outcomes[index] = later[index]  # someone else has added it meanwhile
            memo["amended"][str(index)] = later[index]
    updates = []
    for index, update in plan.updates:
        lines = first["updates"].get(str(index))
        if lines is None or index <= memo["updates"]:
            continue
        if set(update.lines) <= set(lines):
            updates.append((index, update))
        else:
            plan.conclude(index, Verdict.REJECTED, _("Someone changed it after the preview."))
    plan.updates = updates
    waiting = set(first["waiting"])
    plan.waiting = {index: pk for index, pk in plan.waiting.items() if pk in waiting}


def _summary(report: Report) -> str:
    counts = {verdict: f"{count:,}" for verdict, count in report.counts.items()}
    return _("%(new)s new, %(changed)s changed, %(duplicate)s already there, %(rejected)s rejected.") % counts


def _page_of(run: Run) -> str:
    assert run.task.collection
    upload = SeedList.objects.filter(task=run.task, sender=run.task.starter_id or 0).values_list("pk").first()
    return reverse("collection:seed_list", args=[run.task.collection.slug, *upload]) if upload else ""
