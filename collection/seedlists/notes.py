"""Telling a person what was guessed about a list, and what was left out of it."""

from collections.abc import Iterator

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from collection.seedlists.cells import looks_like_address, shown
from collection.seedlists.columns import FIELD, IGNORE, heading_key, part_named
from collection.seedlists.entries import place_of
from collection.seedlists.plan import Plan
from collection.seedlists.report import Verdict


def notes_on(plan: Plan) -> list[str]:
    return [*_on_the_file(plan), *_on_columns(plan), *_on_rows(plan)]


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
    if plan.narrowed:
        message = _(
            "%(count)s addresses share a host with many others (%(hosts)s), so each stands for its own page or "
            "directory, not the whole host. To change that, choose what to capture."
        )
        hosts = ", ".join(host for host, _count in plan.narrowed.most_common(3))
        yield message % {"count": f"{plan.narrowed.total():,}", "hosts": hosts}
    if count := sum(plan.outcomes[index].verdict == Verdict.NEW for index in plan.inactive):
        message = _("Marked inactive or rejected: %s. These wait in the review queue, even if the rest are approved.")
        yield message % f"{count:,}"
    if plan.known and not plan.options.update and plan.mapping.parts - {"url", IGNORE}:
        yield _("Sites that the collection already has are left unchanged. Update mode applies the list to them.")
