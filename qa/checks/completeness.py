"""For each page, the share of its requisites obtained, and the damage that the missing ones do."""

import heapq
from collections import Counter
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from qa.checks.evidence import Evidence
from qa.checks.requisite_weights import INDIRECT, PAGE_WEIGHT, WEIGHTS, declared_kinds, kind_of
from qa.models import Kind

MAX_NAMED = 30  # of one page's missing requisites
DISGUISED = "error-page"  # in place of a rule: a page of HTML came back where a stylesheet or a picture should

_NEVER_HTML = (Kind.STYLESHEET, Kind.LARGE_IMAGE, Kind.IMAGE, Kind.SCRIPT)


@dataclass(slots=True, eq=False)
class Requisite:
    url: str
    end: str  # of its redirects
    referrer: str
    kind: Kind
    weight: float
    is_obtained: bool
    page_count: int = 0  # kept for the missing ones alone


class Score(NamedTuple):
    url: str
    needed: int
    obtained: int
    damage: float
    missing: list[Requisite]  # the heaviest

    @property
    def completeness(self) -> float:
        return self.obtained / self.needed if self.needed else 1.0


class _Indirect(NamedTuple):
    """What a page needs through its stylesheets and frames. Most pages of a site share this."""

    needed: int
    weight: float
    lost: float
    missing: list[Requisite]
    heaviest: list[tuple[float, Requisite]]


class Completeness:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._declared = {url: k for page in evidence.readings.values() for url, k in declared_kinds(page).items()}
        self._known: dict[str, Requisite] = {}
        self._embedded: dict[str, list[Requisite]] = {}
        self._indirect: dict[tuple[Requisite, ...], _Indirect] = {}
        self._uses: Counter[tuple[Requisite, ...]] = Counter()
        for url, requisites in evidence.requisites() if evidence.settings.get("scope") != "file" else ():
            self._embedded[url] = [self._known.get(each) or self._add(each, url) for each in requisites]
        self.scores = [self._score(row.url) for row in (evidence.pages if evidence.folders else evidence.steady_sample)]
        for holders, count in self._uses.items():
            for requisite in self._indirect[holders].missing:
                requisite.page_count += count
        missing = (each for each in self._known.values() if each.page_count)
        self.gaps = sorted(missing, key=lambda each: (-each.weight, -each.page_count))

    @property
    def share(self) -> float:
        needed = sum(score.needed for score in self.scores)
        return sum(score.obtained for score in self.scores) / needed if needed else 1.0

    @property
    def damage(self) -> float:
        return sum(score.damage for score in self.scores) / len(self.scores) if self.scores else 0.0

    @property
    def front(self) -> Score | None:
        return next((score for score in self.scores[:1] if score.url == self._evidence.front_url), None)

    def cause(self, gap: Requisite) -> tuple[int, str]:
        """Return a missing file's status, and the rule that kept it out."""
        row = self._evidence.rows.get(gap.end)
        logged = self._evidence.log.get(gap.end)
        if row and row.is_good:
            return row.status, DISGUISED
        if logged:
            return logged.status, logged.rule
        return row.status if row else 0, ""

    def _add(self, url: str, referrer: str) -> Requisite:
        end = self._evidence.end_of(url)
        row = self._evidence.rows.get(end)
        file = row if row and row.is_good else None
        kind = kind_of(url, file, self._declared.get(url))
        # An empty answer does no harm, whatever its type.
        is_obtained = file is not None and not (file.is_html and kind in _NEVER_HTML and file.size > 0)
        self._known[url] = Requisite(url, end, referrer, kind, WEIGHTS[kind], is_obtained)
        return self._known[url]

    def _score(self, url: str) -> Score:
        direct = self._embedded.get(url, [])
        holders = tuple(
            each for each in direct if each.is_obtained and self._embedded.get(each.end) and each.end != url
        )
        indirect = self._indirect.get(holders) or self._follow(holders)
        self._uses[holders] += 1
        missing = [each for each in direct if not each.is_obtained]
        for each in missing:
            each.page_count += 1
        weight = PAGE_WEIGHT + indirect.weight + sum(each.weight for each in direct)
        lost = indirect.lost + sum(each.weight for each in missing)
        weighed = [(each.weight, each) for each in missing] + indirect.heaviest
        named = list(dict.fromkeys(each for _, each in heapq.nlargest(MAX_NAMED, weighed, itemgetter(0))))
        needed = len(direct) + indirect.needed
        return Score(url, needed, needed - len(missing) - len(indirect.missing), lost / weight, named)

    def _follow(self, holders: tuple[Requisite, ...]) -> _Indirect:
        weights: dict[Requisite, float] = {}
        waiting = list(holders)
        while waiting:
            holder = waiting.pop()
            # What another site's widget needs is a small part of the page.
            is_main = holder.kind == Kind.STYLESHEET or self._evidence.is_own(holder.end)
            for each in self._embedded.get(holder.end, ()):
                if each not in weights and each not in holders:
                    is_whole = each.kind == Kind.STYLESHEET or holder.kind == Kind.FRAME
                    weights[each] = each.weight * (1 if is_whole and is_main else INDIRECT)
                    if each.is_obtained:
                        waiting.append(each)
        lost = [(weight, each) for each, weight in weights.items() if not each.is_obtained]
        self._indirect[holders] = found = _Indirect(
            len(weights),
            sum(weights.values()),
            sum(weight for weight, _ in lost),
            [each for _, each in lost],
            heapq.nlargest(MAX_NAMED, lost, itemgetter(0)),
        )
        return found
