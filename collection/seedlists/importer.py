"""Importing a list. It makes no request to any site."""

from collections.abc import Callable

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from collection.models import Collection, Nomination, Term
from collection.nominations.decisions import approve
from collection.nominations.proposals import store
from collection.schema.vocabularies import add_alias, add_term
from collection.seedlists.notes import notes_on
from collection.seedlists.options import Options
from collection.seedlists.plan import Plan
from collection.seedlists.report import Report, Verdict
from collection.timeline import Actor
from core.batches import batches

Progress = Callable[[int], None]  # takes how many rows are done


def import_seeds(
    collection: Collection, content: bytes, name: str, actor: Actor, options: Options, *, dry_run: bool = False
) -> Report:
    """Import a list, or only preview it. Raise ValidationError if the file as a whole cannot be read."""
    plan = Plan(collection, content, name, options)
    return preview(plan) if dry_run else carry_out(plan, actor)


def no_addresses() -> ValidationError:
    return ValidationError(_("No web addresses were found. Give their column the heading URL (Name for producers)."))


def preview(plan: Plan) -> Report:
    if not plan.mapping.is_list:
        raise no_addresses()
    if not plan.outcomes:
        raise ValidationError(_("The list has a header, but no rows."))
    return Report(plan.outcomes, notes_on(plan), plan.options.update, plan.options.approve)


def carry_out(plan: Plan, actor: Actor, progress: Progress = lambda done: None) -> Report:
    """Store a plan one whole batch at a time, so that others can work meanwhile and a second import can finish it."""
    report = preview(plan)
    _extend_setup(plan)
    for batch in batches(plan.proposals):
        with transaction.atomic():
            sites = store(plan.collection, [proposal for _index, proposal in batch], actor, plan.name)
            active = [sites[p.key] for index, p in batch if p.key in sites and index not in plan.inactive]
            if active and plan.options.approve:
                approve(Nomination.objects.filter(site__in=active), actor)
        for index, proposal in batch:
            if proposal.url and proposal.key not in sites:
                _report_as_taken(plan, index, proposal.url)
        progress(batch[-1][0] + 1)
    for index, update in plan.updates:
        try:
            update.apply(actor)
        except ValidationError as error:
            plan.conclude(index, Verdict.REJECTED, " ".join(error.messages))
        progress(index + 1)
    waiting = [pk for index, pk in plan.waiting.items() if plan.outcomes[index].verdict != Verdict.REJECTED]
    for nomination_ids in batches(waiting):
        approve(Nomination.objects.filter(pk__in=nomination_ids, state=Nomination.State.PENDING), actor)
    return report


def _report_as_taken(plan: Plan, index: int, url: str) -> None:
    if plan.outcomes[index].url == url:
        plan.conclude(index, Verdict.DUPLICATE, _("Someone else has just added it."))
    else:
        plan.leave_out(index, _("Someone else has just added %s.") % url)


@transaction.atomic
def _extend_setup(plan: Plan) -> None:
    """Store the terms and buckets that the rows taken need and the collection lacks."""
    proposals = [proposal for _index, proposal in plan.proposals]
    updates = [update for _index, update in plan.updates]
    for values in [proposal.values for proposal in proposals] + [update.values for update in updates]:
        for chosen in values.values():
            for term in chosen:
                if isinstance(term, Term) and not term.pk:
                    term.pk = add_term(term.vocabulary, term.label).pk
                    term.refresh_from_db()
    for bucket in [p.bucket for p in proposals if p.url] + [update.details.get("bucket") for update in updates]:
        if bucket and not bucket.pk:
            details = {"name": bucket.name, "rule": bucket.rule}
            bucket.pk = plan.collection.buckets.get_or_create(slug=bucket.slug, defaults=details)[0].pk
            bucket.refresh_from_db()
    if plan.options.keep_spellings:
        for (_vocabulary, spelling), term in plan.meanings.spellings.items():
            add_alias(term, spelling)
