"""Nominating every site on a list."""

from dataclasses import dataclass, field
from typing import IO, NamedTuple

from django.core.exceptions import ValidationError

from collection.batches import batches
from collection.models import Collection, Nomination
from collection.nominations import approve
from collection.proposals import new_among, nominate_all
from collection.seedlists.mapping import find_mapping
from collection.seedlists.reading import read_rows
from collection.seeds import seed_key
from collection.timeline import Actor
from collection.values import Schema


class Rejection(NamedTuple):
    row: int
    reason: str


@dataclass
class Report:
    """Every row is new, a duplicate or rejected."""

    rows: int
    new: int = 0
    duplicates: int = 0
    rejected: list[Rejection] = field(default_factory=list)

    def to_json(self) -> dict[str, object]:
        return vars(self) | {"rejected": [rejection._asdict() for rejection in self.rejected]}


def import_seeds(
    collection: Collection, file: IO[bytes], name: str, actor: Actor, *, approved: bool = False, dry_run: bool = False
) -> Report:
    """Raises ValidationError if the file as a whole cannot be read. Makes no request to any site."""
    rows = read_rows(file)
    mapping, schema = find_mapping(rows), Schema(collection)
    rows = rows[mapping.first_row :]
    report, proposals = Report(len(rows)), []
    for row in rows:
        try:
            proposals.append(mapping.proposal(row, schema))
        except ValidationError as error:
            report.rejected.append(Rejection(row.number, " ".join(error.messages)))
    report.new = len(new_among(collection, proposals) if dry_run else nominate_all(collection, proposals, actor, name))
    report.duplicates = len(proposals) - report.new
    if approved and not dry_run:
        for keys in batches(seed_key(proposal.url) for proposal in proposals):
            approve(Nomination.objects.filter(site__in=collection.seeds.filter(key__in=keys).values("site")), actor)
    return report
