"""Importing a list, and saying what was guessed or left out. It makes no request to any site."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from hashlib import sha256

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from collection.models import Collection, Nomination, Producer, Site, Term
from collection.nominations.decisions import approve
from collection.nominations.proposals import Proposal, store
from collection.profiles.platform_advice import sign_in_advice
from collection.schema.vocabularies import add_alias, add_term
from collection.scope_rules.sheet import is_header
from collection.seedlists.cells import looks_like_address, shown
from collection.seedlists.columns import FIELD, IGNORE, RECORD_PARTS, heading_key, part_named
from collection.seedlists.entries import place_of
from collection.seedlists.options import Options
from collection.seedlists.plan import Plan
from collection.seedlists.report import Report, Verdict
from collection.signals import list_imported
from collection.sites.listing_actions import find_homes, possible_homes
from collection.timeline import Actor
from core.batches import BATCH, batches
from core.db.postgresql_planner import analyze_new_tables, looking_up_by_key
from core.text import some_of

Progress = Callable[[int], None]  # takes how many rows are done
# Opens a transaction. It takes the indexes of the rows whose sites are added in it, and of those that are updated.
Step = Callable[[list[int], list[int]], AbstractContextManager]

UPDATES_AT_ONCE = 20


def import_seeds(
    collection: Collection, content: bytes, name: str, actor: Actor, options: Options, *, dry_run: bool = False
) -> Report:
    """Import a list, or only preview it. Raise ValidationError if the file as a whole cannot be read."""
    plan = Plan(collection, content, name, options)
    return preview(plan, actor) if dry_run else carry_out(plan, actor)


def no_addresses() -> ValidationError:
    return ValidationError(_("No web addresses were found. Give their column the heading URL (Name for producers)."))


def preview(plan: Plan, actor: Actor) -> Report:
    if not plan.mapping.is_list:
        raise no_addresses()
    if not plan.outcomes:
        raise ValidationError(_("The list has a header, but no rows."))
    return Report(
        plan.outcomes, [*notes_on(plan), *_on_listings(plan, actor)], plan.options.update, plan.options.approve
    )


def fingerprint(plan: Plan) -> str:
    """Return a digest of what a plan does with each row, so that nothing is imported but what was previewed.

    The frequency and scope for empty cells are not part of it: the form that is sent shows all that they do.
    """
    return sha256(repr(plan.outcomes).encode()).hexdigest()


def _plain_step(added: list[int], updated: list[int]) -> AbstractContextManager:
    return transaction.atomic()


def carry_out(plan: Plan, actor: Actor, progress: Progress = lambda done: None, step: Step = _plain_step) -> Report:
    """Store a plan one whole batch at a time, so that others can work meanwhile and a second import can finish it."""
    report = preview(plan, actor)
    with step([], []):
        _extend_setup(plan)
    # First, so that an import which is cut short has closed them.
    plan.completion.store_known(actor, plan.name, lambda: step([], []))
    for number, batch in enumerate(_in_batches(plan.proposals)):
        if number == 1:
            analyze_new_tables()
        with step([index for index, _proposal in batch], []):
            _store_batch(plan, batch, actor)
        progress(batch[-1][0] + 1)
    for updates in batches(plan.updates, UPDATES_AT_ONCE):
        with step([], [index for index, _update in updates]):
            for index, update in updates:
                try:
                    _require_in_place(update.owner, plan.collection)
                    update.apply(actor)
                except ValidationError as error:
                    plan.conclude(index, Verdict.REJECTED, " ".join(error.messages))
        progress(updates[-1][0] + 1)
    waiting = [pk for index, pk in plan.waiting.items() if plan.outcomes[index].verdict != Verdict.REJECTED]
    for nomination_ids in batches(waiting):
        with step([], []):
            approve(Nomination.objects.filter(pk__in=nomination_ids, state=Nomination.State.PENDING), actor)
    list_imported.send(Collection, collection=plan.collection, actor=actor)
    return report


def _require_in_place(owner: Site | Producer, collection: Collection) -> None:
    sites = collection.sites.filter(merged_into=None)
    if not (sites if isinstance(owner, Site) else collection.producers).filter(pk=owner.pk).exists():
        raise ValidationError(_("It was merged or moved after the preview."))


def _in_batches(proposals: list[tuple[int, Proposal]]) -> list[list[tuple[int, Proposal]]]:
    """Keep a new producer's further contacts and values in the batch that makes it. A second import adds none."""
    made: list[list[tuple[int, Proposal]]] = []
    batch_of: dict[int, list[tuple[int, Proposal]]] = {}  # by the producer's identity, since it has no id yet
    for index, proposal in proposals:
        batch = None if proposal.url else batch_of.get(id(proposal.producer))
        if batch is None:
            if not made or len(made[-1]) >= BATCH:
                made.append([])
            batch = made[-1]
        batch.append((index, proposal))
        batch_of.setdefault(id(proposal.producer), batch)
    return made


def _store_batch(plan: Plan, batch: list[tuple[int, Proposal]], actor: Actor) -> None:
    with looking_up_by_key():
        sites = store(plan.collection, [proposal for _index, proposal in batch], actor, plan.name)
        plan.completion.store_new(sites, actor, plan.name)
        active = [sites[p.key] for index, p in batch if p.key in sites and index not in plan.inactive]
        if active and plan.options.approve:
            approve(Nomination.objects.filter(site__in=active), actor)
    for index, proposal in batch:
        if proposal.url and proposal.key not in sites:
            _report_as_taken(plan, index, proposal.url)


def _report_as_taken(plan: Plan, index: int, url: str) -> None:
    if plan.outcomes[index].url == url:
        plan.conclude(index, Verdict.DUPLICATE, _("Someone else has just added it."))
    else:
        plan.leave_out(index, _("Someone else has just added %s.") % url)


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
    buckets = [p.bucket for p in proposals if p.url] + [update.details.get("bucket") for update in updates]
    for bucket in [*buckets, *plan.completion.settings.buckets.values()]:
        if bucket and not bucket.pk:
            details = {"name": bucket.name, "rule": bucket.rule}
            bucket.pk = plan.collection.buckets.get_or_create(slug=bucket.slug, defaults=details)[0].pk
            bucket.refresh_from_db()
    if plan.options.keep_spellings:
        for (_vocabulary, spelling), term in plan.meanings.spellings.items():
            add_alias(term, spelling)


def notes_on(plan: Plan) -> list[str]:
    return [*_on_the_file(plan), *_on_columns(plan), *_on_rows(plan), *_on_details(plan), *_on_platforms(plan)]


def _on_the_file(plan: Plan) -> Iterator[str]:
    if comments := plan.sheets[0].comments:
        yield _("Rows that begin with # are comments, and were left out: %s.") % ", ".join(map(str, comments))
    if unread := [name for name in plan.mapping.sizes if name not in plan.mapping.sheets]:
        yield _("Sheets left out: %s.") % ", ".join(unread)
    for table in plan.mapping.tables:
        details = {"row": place_of(table.sheet, table.header_row), "text": shown(" ".join(table.headings))}
        if table.titles:
            yield _("The header is row %(row)s. The rows above it were not read.") % details
        elif table.headings and not any(map(part_named, table.headings)):
            yield _("Row %(row)s, “%(text)s”, was read as a header.") % details


def _on_columns(plan: Plan) -> Iterator[str]:
    mapping = plan.mapping
    words = plan.meanings
    for column in mapping.columns.values():
        if column.part.startswith(FIELD) and not column.chosen and column.part != FIELD + heading_key(column.label):
            details = {"column": column.label, "field": words.label_of(column.part)}
            yield _("The column %(column)s was read as %(field)s.") % details
    left = [column for column in mapping.columns.values() if column.part == IGNORE and column.sample]
    with_urls = [column.label for column in left if looks_like_address(column.sample[0]) and not column.chosen]
    if others := [column.label for column in left if column.label not in with_urls]:
        yield _("Columns left out: %s.") % ", ".join(others)
        if mapping.is_metadata_sheet:
            yield _("To keep them, read each as a new field of the record (--add-fields keeps them all).")
    if is_header([column.label for column in mapping.columns.values()]):
        yield _("This looks like a sheet of scope rules. Import those under Settings, or with import_scope_rules.")
    if with_urls:
        message = _("Columns of addresses left out: %s. Each can be read as another site of the producer.")
        yield message % ", ".join(with_urls)
    if mapping.producer_type and not plan.options.producer_type:
        yield _("The producer type is taken to be %s, the only one that has all these fields.") % mapping.producer_type
    for part, count in plan.reader.unplaced.items():
        kinds = [kind.name for kind in words.schema.types if kind.pk in words.fields[part]]
        message = ngettext(
            "%(field)s is left out of %(count)s row, because it needs one of these producer types: %(types)s.",
            "%(field)s is left out of %(count)s rows, because it needs one of these producer types: %(types)s.",
            count,
        )
        yield message % {"field": words.label_of(part), "count": f"{count:,}", "types": ", ".join(kinds)}


def _on_rows(plan: Plan) -> Iterator[str]:
    buckets = {p.bucket.name for _index, p in plan.proposals if p.url and p.bucket and not p.bucket.pk}
    if buckets:
        yield _("Frequencies new to the collection: %s.") % ", ".join(sorted(buckets))
    if narrowed := plan.defaults.narrowed:
        message = ngettext(
            "%(count)s address shares a host with many others (%(hosts)s), so it stands for its own page or "
            "directory, not the whole host. To change that, choose what to capture.",
            "%(count)s addresses share a host with many others (%(hosts)s), so each stands for its own page or "
            "directory, not the whole host. To change that, choose what to capture.",
            narrowed.total(),
        )
        hosts = ", ".join(host for host, _count in narrowed.most_common(3))
        yield message % {"count": f"{narrowed.total():,}", "hosts": hosts}
    if count := sum(plan.outcomes[index].verdict == Verdict.NEW for index in plan.inactive):
        message = _("Marked inactive or rejected: %s. These wait in the review queue, even if the rest are approved.")
        yield message % f"{count:,}"
    if plan.leaves_stored_sites_alone:
        yield _("Sites that the collection already has are left unchanged. Update mode applies the list to them.")


def _on_details(plan: Plan) -> Iterator[str]:
    if labels := [column.label for column in plan.mapping.columns.values() if column.part in RECORD_PARTS]:
        yield _("These columns go into the records, which the public reads once published: %s.") % ", ".join(labels)
    if count := plan.completion.published:
        yield _("Published records that change at once: %s.") % f"{count:,}"
    if count := plan.defaults.directories:
        message = _("Sites that keep to their own directory, until a seed report or a curator says otherwise: %s.")
        yield message % f"{count:,}"
    if count := sum(said.is_private for said in plan.completion.said.values()):
        yield _("Private seeds: %s. Only staff can see these sites, even after a launch.") % f"{count:,}"
        if plan.collection.warc_imports.exists():
            yield _(
                "Archive files were imported before this list. The captures that may hold a private seed's files are "
                "withheld at once, sorted in the background as if the list had come first, and then opened again."
            )


def _on_listings(plan: Plan, actor: Actor) -> Iterator[str]:
    """Name the new sites that another collection has, as far as this person may know."""
    private = {owner for owner, said in plan.completion.said.items() if said.is_private}
    new = [each for _index, each in plan.proposals if each.url and each.key not in private]
    keys = {number: {each.key, *(seed.key for seed in each.seeds)} for number, each in enumerate(new)}
    if found := find_homes(plan.collection.pk, keys, possible_homes(actor)):
        message = ngettext(
            "%(count)s site is in another collection already (%(sites)s). Once approved it is listed here, and keeps "
            "its one record and its captures.",
            "%(count)s sites are in other collections already (%(sites)s). Once approved they are listed here, and "
            "each keeps its one record and its captures.",
            len(found),
        )
        yield message % {"count": f"{len(found):,}", "sites": some_of([new[number].url for number in sorted(found)])}


def _on_platforms(plan: Plan) -> Iterator[str]:
    rows = [outcome.sign_in for outcome in plan.outcomes if outcome.sign_in]
    if not rows:
        return
    counts = Counter(name for names in rows for name in names.split(", "))
    platforms = ", ".join(f"{name}: {count:,}" for name, count in counts.most_common())
    message = ngettext(
        "%(count)s row has a seed on a platform that needs a sign-in (%(platforms)s), so a capture would hold little.",
        "%(count)s rows have seeds on platforms that need a sign-in (%(platforms)s), so captures would hold little.",
        len(rows),
    )
    yield message % {"count": f"{len(rows):,}", "platforms": platforms} + f" {sign_in_advice()}"
