"""What became, or would become, of each row of a list."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from django.db import models
from django.utils.translation import gettext_lazy as _


class Verdict(models.TextChoices):
    NEW = "new", _("New")
    CHANGED = "changed", _("Changed")
    DUPLICATE = "duplicate", _("Duplicate")
    REJECTED = "rejected", _("Rejected")


class Outcome(NamedTuple):
    sheet: str  # empty where the file has only one
    row: int
    verdict: str
    url: str = ""
    name: str = ""
    detail: str = ""  # the reason, the changes, or what is stored
    left_out: str = ""  # what the row says that is not stored, though the row is taken
    sign_in: str = ""  # the platforms of the row's addresses that need a sign-in


@dataclass
class Report:
    """Every row is new, a duplicate or rejected. Duplicates that add to their sites, or update them, are changed."""

    outcomes: list[Outcome]
    notes: list[str] = field(default_factory=list)  # on how the list was read
    update: bool = False
    approved: bool = False

    @cached_property
    def counts(self) -> dict[str, int]:
        counts = Counter(outcome.verdict for outcome in self.outcomes)
        return {verdict: counts[verdict] for verdict in Verdict.values}

    @property
    def without_site(self) -> int:
        return sum(not outcome.url for outcome in self.having(Verdict.NEW))

    def having(self, verdict: str) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.verdict == verdict]

    @property
    def incomplete(self) -> list[Outcome]:
        """Return the rows that are imported, but with some cells left out."""
        return [outcome for outcome in self.outcomes if outcome.left_out]

    @property
    def needing_sign_in(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.sign_in]

    def to_json(self) -> dict[str, Any]:
        summary = {
            "rows": len(self.outcomes),
            "new": self.counts[Verdict.NEW],
            "duplicates": self.counts[Verdict.DUPLICATE] + self.counts[Verdict.CHANGED],
            "rejected": _listed(self.having(Verdict.REJECTED), "reason", "detail"),
        }
        if self.update or self.counts[Verdict.CHANGED]:
            summary["updated"] = _listed(self.having(Verdict.CHANGED), "changes", "detail")
        if incomplete := self.incomplete:
            summary["left_out"] = _listed(incomplete, "reason", "left_out")
        if closed := self.needing_sign_in:
            summary["sign_in"] = _listed(closed, "platform", "sign_in")
        return summary

    def stored(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in asdict(Report([]))}

    @classmethod
    def from_stored(cls, values: dict[str, Any]) -> "Report":
        report = cls(**values)
        report.outcomes = [Outcome(*outcome) for outcome in report.outcomes]
        return report


def _listed(outcomes: list[Outcome], key: str, part: str) -> list[dict[str, Any]]:
    return [
        {"row": outcome.row, key: getattr(outcome, part)} | ({"sheet": outcome.sheet} if outcome.sheet else {})
        for outcome in outcomes
    ]
