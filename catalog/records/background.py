"""Publishing more records than one request should."""

from django.db import transaction
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from access.policy.launches import launch
from catalog.models import Record
from catalog.records.publication import Item, Plan, carry_out, items_of
from collection.background import queue
from collection.background.runs import Result, Run
from collection.permissions import Ability
from collection.timeline import Actor


def publish_soon(plan: Plan, actor: Actor) -> str:
    """Carry out a short plan and return its outcome, or leave a long one to a task and say so."""
    if len(plan.due) <= queue.SHORT:
        return str(carry_out(plan, actor))
    with transaction.atomic():
        if plan.launching:  # now, so that it opens only what was shown, and an undoing stays undone
            launch(plan.collection, actor)
        queue.add(
            publish_in_steps,
            _("Publishing records in %s") % plan.collection,
            len(plan.due),
            actor,
            collection=plan.collection,
            ability=Ability.CATALOGUE,
            arguments={"records": [(item.record, item.state, item.warning) for item in plan.due]},
        )
    return _("The records are being published.")


def publish_in_steps(run: Run) -> Result:
    """Publish the records, but for any that has gained a warning since the person was asked."""
    collection = run.task.collection
    assert collection
    for batch in run.remaining(run.arguments["records"]):
        shown = {pk: (state, warning) for pk, state, warning in batch}
        with run.step(len(batch)):
            items = items_of(Record.objects.filter(pk__in=list(shown), site__collection=collection))
            due = [item for item in items if _is_as_shown(item, *shown[item.record])]
            done = carry_out(Plan(collection, False, [item.site for item in due], due), run.actor)
            run.memo["published"] = run.memo.get("published", 0) + done.published
            run.memo["open"] = run.memo.get("open", 0) + done.open
    figures = {name: f"{count:,}" for name, count in run.memo.items()}
    message = _("Records published: %(published)s. Their sites that are open to the public: %(open)s.") % figures
    if left := run.task.total - run.memo["published"]:
        text = ngettext(
            "%d was left out, because it changed meanwhile.", "%d were left out, because they changed meanwhile.", left
        )
        message = f"{message} {text % left}"
    return Result(message, reverse("catalog:records", args=[collection.slug]))


def _is_as_shown(item: Item, state: str, warning: str) -> bool:
    return item.state == state and item.warning in ("", warning)
