"""What a collection holds just now."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q

from access.policy.decision import Condition, condition
from acquisition.models import Capture, WarcFile
from catalog.models import Record
from collection.models import Collection, Site
from crawler.urls import host_of, without_www
from notification.responses import outcomes


@dataclass
class OfType:
    """The collected sites of one producer type. The names of these fields are stored, and are the API's."""

    name: str  # empty for sites that have no type
    sites: int = 0
    domains: int = 0
    urls: int = 0
    captured: int = 0
    published: int = 0
    outcomes: dict[str, int] = field(default_factory=lambda: dict.fromkeys(outcomes.Outcome.values, 0))


@dataclass
class Holdings:
    producer_types: list[OfType] = field(default_factory=list)
    domains: int = 0  # one that serves two types counts once
    inactive: int = 0
    open: int = 0
    drafts: int = 0
    stored_files: int = 0
    stored_bytes: int = 0

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Holdings":
        lines: Any = [OfType(**each) for each in stored["producer_types"]]
        return cls(**stored | {"producer_types": lines})

    @property
    def total(self) -> OfType:
        total = _sum_of("", self.producer_types)
        total.domains = self.domains
        return total


def together(parts: list[Holdings]) -> Holdings:
    """Add up several collections' holdings. Their producer types are matched by name."""
    named = defaultdict(list)
    for part in parts:
        for line in part.producer_types:
            named[line.name].append(line)
    lines = [_sum_of(name, named[name]) for name in sorted(named, key=lambda name: not name)]
    return Holdings(lines, **_added(Holdings, parts))


def count_holdings(collection: Collection) -> Holdings:
    sites = outcomes.collected(collection)
    lines = {
        (tally.producer_type.pk if tally.producer_type else None): OfType(
            tally.producer_type.name if tally.producer_type else "", tally.total, outcomes=tally.counts
        )
        for tally in outcomes.tallies(collection)
    }
    captured = Exists(Capture.objects.filter(site=OuterRef("pk"), state=Capture.State.FINISHED, is_test=False))
    stages = sites.values_list("producer__type").annotate(Count("published_at"), n=Count("pk", filter=Q(captured)))
    for kind, published, count in stages:
        if line := lines.get(kind):  # a site may have been approved since the first query
            line.published, line.captured = published, count
    hosts: dict[int | None, Counter[str]] = defaultdict(Counter)
    seeds = collection.seeds.filter(site__state__in=Site.COLLECTED).order_by()
    for kind, url in seeds.values_list("site__producer__type", "url"):
        hosts[kind][without_www(host_of(url))] += 1
    for kind, line in lines.items():
        line.domains, line.urls = len(hosts[kind]), hosts[kind].total()
    stored_files, stored_bytes = WarcFile.objects.totals_of(collection)
    return Holdings(
        list(lines.values()),
        domains=len(set().union(*hosts.values())),
        inactive=sites.filter(state=Site.State.INACTIVE).count(),
        open=sites.alias(condition=condition()).filter(condition=Condition.OPEN).count(),
        drafts=sites.filter(record__state=Record.State.DRAFT).count(),
        stored_files=stored_files,
        stored_bytes=stored_bytes,
    )


def _sum_of(name: str, lines: list[OfType]) -> OfType:
    total = OfType(name, **_added(OfType, lines))
    for line in lines:
        for outcome, count in line.outcomes.items():
            total.outcomes[outcome] += count
    return total


def _added(kind: Any, parts: Iterable[Any]) -> dict[str, Any]:
    return {each.name: sum(getattr(part, each.name) for part in parts) for each in fields(kind) if each.type is int}
