"""For each page, the share obtained of what it needs, and the damage done by what is missing."""

import heapq
from collections import Counter
from operator import itemgetter
from statistics import fmean
from typing import NamedTuple

from qa.checks.evidence import Evidence
from qa.checks.losses import Loss, Losses, unanswered_query
from qa.checks.replay_misses import ReplayMisses
from qa.checks.requisite_weights import INDIRECT, PAGE_WEIGHT, WEIGHTS, Requisite, declared_kinds, kind_of
from qa.models import Kind

MAX_NAMED = 30  # of one page's missing requisites
DISGUISED = "error-page"  # in place of a rule: a page of HTML came back where a stylesheet or a picture should

_NEVER_HTML = (Kind.STYLESHEET, Kind.LARGE_IMAGE, Kind.IMAGE, Kind.SCRIPT)
_NOT_THERE = (401, 404, 410)


class Score(NamedTuple):
    url: str
    needed: int  # files
    obtained: int
    weight: float  # of the page with all its files
    lost: float  # the weight of the missing files
    missing: list[Requisite]  # the heaviest
    losses: list[Loss]

    @property
    def file_share(self) -> float:
        return _share(self.obtained, self.needed)

    @property
    def file_damage(self) -> float:
        return self.lost / self.weight

    @property
    def completeness(self) -> float:
        """Return the share obtained, where each loss counts as one more file that is missing."""
        return _share(self.obtained, self.needed + len(self.losses))

    @property
    def damage(self) -> float:
        more = sum(loss.weight for loss in self.losses)
        return (self.lost + more) / (self.weight + more)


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
        self.missed_in_replay: dict[str, list[tuple[str, str]]] = {}
        if evidence.settings.get("scope") != "file":
            self.missed_in_replay = ReplayMisses(evidence).by_page()
            self._find_requisites()
        self._losses = Losses(evidence, self._embedded)
        scored = [*evidence.pages, *evidence.feeds] if evidence.folders else evidence.steady_sample
        self.scores = [self._score(row.url) for row in scored]
        for holders, count in self._uses.items():
            for requisite in self._indirect[holders].missing:
                requisite.page_count += count
        missing = (each for each in self._known.values() if each.page_count)
        self.gaps = sorted(missing, key=lambda each: (-each.weight, -each.page_count))

    @property
    def file_share(self) -> float:
        return _share(sum(score.obtained for score in self.scores), sum(score.needed for score in self.scores))

    @property
    def file_damage(self) -> float:
        return fmean(score.file_damage for score in self.scores) if self.scores else 0.0

    @property
    def share(self) -> float:
        needed = sum(score.needed + len(score.losses) for score in self.scores)
        return _share(sum(score.obtained for score in self.scores), needed)

    @property
    def damage(self) -> float:
        return fmean(score.damage for score in self.scores) if self.scores else 0.0

    @property
    def lacks_media(self) -> bool:
        """Return whether a film, a manifest or a stream's part is among the files that a patch would fetch."""
        rows = self._evidence.rows
        return any(
            gap.kind == Kind.MEDIA or (gap.referrer in rows and rows[gap.referrer].is_manifest) for gap in self.gaps
        )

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

    def _find_requisites(self) -> None:
        """Note what each document needs: what was found at capture, and what it asked for in replay."""
        for url, urls in self._evidence.requisites():
            # Replay puts a plain player in place of such a frame, which then needs none of its own files.
            if self._evidence.is_own(url) or not self._evidence.has_film(url):
                self._embedded[url] = self._needed(urls, url)
        for url, requests in self.missed_in_replay.items():
            missed = self._needed([each for method, each in requests if method == "GET"], url)
            self._embedded[url] = list(dict.fromkeys([*self._embedded.get(url, []), *missed]))

    def _needed(self, urls: list[str], referrer: str) -> list[Requisite]:
        requisites = (self._known.get(url) or self._add(url, referrer) for url in urls)
        return [each for each in requisites if each.is_obtained or not self._is_no_loss(each)]

    def _is_no_loss(self, missing: Requisite) -> bool:
        """Spot a request that was refused on purpose, and what a script names though the site has no such thing."""
        evidence = self._evidence
        if missing.end in evidence.refused:
            return True
        line = evidence.log.get(missing.end)
        if not line or line.status not in _NOT_THERE:
            return False
        if "in-browser" in line.notes:
            return missing.kind == Kind.OTHER  # a question, to which “none” is an answer
        referrer = evidence.rows.get(missing.referrer)
        return bool(referrer and "script" in referrer.mime)  # perhaps in a comment, or in code that never runs

    def _add(self, url: str, referrer: str) -> Requisite:
        end = self._evidence.end_of(url)
        row = self._evidence.rows.get(end)
        file = row if row and row.is_good else None
        kind = kind_of(url, file, self._declared.get(url))
        # An empty answer does no harm, whatever its type.
        is_obtained = file is not None and not (file.is_html and kind in _NEVER_HTML and file.size > 0)
        is_obtained |= self._evidence.has_film(end)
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
        queries = [unanswered_query(each) for method, each in self.missed_in_replay.get(url, ()) if method != "GET"]
        obtained = needed - len(missing) - len(indirect.missing)
        return Score(url, needed, obtained, weight, lost, named, self._losses.of_page(url) + queries)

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


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 1.0
