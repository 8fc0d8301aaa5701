"""Approving or rejecting more nominations than one request should, as after a long import."""

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from collection.background import queue
from collection.background.runs import Result, Run
from collection.models import Nomination
from collection.nominations import decisions
from collection.permissions import Ability


def are_many(nominations: QuerySet[Nomination]) -> bool:
    return nominations.filter(state__in=Nomination.UNDECIDED).count() > queue.SHORT


def decide_later(nominations: QuerySet[Nomination], actor: User, rejected_for: str = "") -> None:
    """Add a task for each collection, which approves its nominations or, given a reason, rejects them."""
    undecided = nominations.filter(state__in=Nomination.UNDECIDED)
    title = _("Rejecting nominations in %s") if rejected_for else _("Approving nominations in %s")
    queue.add_for_each(
        decide_in_steps, title, undecided, "site__collection", actor, Ability.DECIDE, reason=rejected_for
    )
    queue.wake_worker()


def decide_in_steps(run: Run) -> Result:
    assert run.task.collection
    reason = run.arguments["reason"]
    for batch in run.remaining(run.arguments["ids"]):
        with run.step(len(batch)):
            chosen = Nomination.objects.filter(pk__in=batch, site__collection=run.task.collection)
            decided = decisions.reject(chosen, run.actor, reason) if reason else decisions.approve(chosen, run.actor)
            run.memo["decided"] = run.memo.get("decided", 0) + decided
    count = run.memo["decided"]
    if reason:
        message = ngettext("%s site is rejected.", "%s sites are rejected.", count)
    else:
        message = ngettext("%s site is approved.", "%s sites are approved.", count)
    return Result(message % f"{count:,}", reverse("site_list", args=[run.task.collection.slug]))
