"""The URLs that a capture has found, and the order in which it takes them."""

import heapq
import itertools
import math
import time
from collections.abc import Iterator
from enum import IntEnum, StrEnum
from typing import NamedTuple

from crawler.urls import host_of

SHORT_PAUSE = 10  # seconds; a URL whose host has no more left can be taken, and wait in the host's line
RECHECK_SECONDS = 1.0  # after which a host that other captures had is tried again, ahead of other work


class Hop(StrEnum):
    """How one URL led to another, by Heritrix's letters and some of our own."""

    LINK = "L"
    EMBED = "E"
    SPECULATIVE = "X"  # text in a script that looks like the address of a requisite
    INFERRED = "I"  # the same, of a page
    REDIRECT = "R"
    PREREQUISITE = "P"
    SITEMAP = "M"
    NEXT = "N"  # any number of links from one page of a list to another
    FEED = "F"  # to the site's own feed, outside its scope
    LINKED_FEED = "T"  # to one that is tried, and is the site's own if it links back
    ENCLOSURE = "A"  # from a feed to an attached file


class Candidate(NamedTuple):
    url: str
    seed: str
    hops: str = ""  # the letters of every hop from the seed
    via: str = ""
    rank: float = 0  # among equally urgent URLs, the lowest goes first
    turns: int = 0  # the links that its last N stands for

    def onward(self, url: str, hop: Hop, rank: float = 0) -> "Candidate":
        if hop == "N":
            earlier = self.hops.rstrip("R")[:-1] if self.turns else self.hops
            return Candidate(url, self.seed, earlier + hop, self.url, rank, self.turns + 1)
        return Candidate(url, self.seed, self.hops + hop, self.url, rank, self.turns if hop == "R" else 0)

    @property
    def last_hop(self) -> str:
        """Return the last hop that was not a redirect."""
        return self.hops.rstrip("R")[-1:]

    @property
    def is_seed(self) -> bool:
        """Return whether this is a seed, or where a seed redirects."""
        return not self.last_hop

    @property
    def is_requisite(self) -> bool:
        return self.last_hop in ("E", "X", "A")

    @property
    def is_outside_feed(self) -> bool:
        """Return whether this is a feed outside the scope, or one of its further pages."""
        return self.hops.rstrip("NR").endswith(("F", "T"))

    @property
    def depth(self) -> int:
        return self.hops.count("L") + self.hops.count("I") + self.hops.count("F") + self.hops.count("T")


class Tier(IntEnum):
    DONE = -1
    URGENT = 0  # requisites and redirects, so that a cut-off capture has whole pages
    LINK = 1
    LAST = 2  # suspected traps, and enclosures, which would use up a capture's limits before its pages


def tier_of(candidate: Candidate) -> Tier:
    if candidate.hops.endswith("A"):
        return Tier.LAST
    return Tier.URGENT if candidate.hops.endswith(("E", "X", "R")) else Tier.LINK


class _Line(NamedTuple):
    """A host's pages, or its requisites, which have a pause of their own."""

    host: str
    is_requisite: bool


class _Option(NamedTuple):
    ready_at: float
    tier: int
    line: _Line


class Frontier:
    """Breadth first within each tier, with a queue for each host, so that one host's pause is spent on another."""

    def __init__(self) -> None:
        self.taken_from = Tier.LINK  # the tier of the URL that was last taken
        # These four also describe the latest `take`.
        self.patience = math.inf  # the seconds until another host deserves the capture's attention
        self.has_other_work = False  # at a host that will soon be ready, and that no other capture is known to have
        self.ready_at = -math.inf  # the monotonic time at which the pause ends that the capture now waits out
        self.awaited: Candidate | None = None  # the URL that comes after that pause
        self._tiers: dict[int, Tier] = {}  # by the URL's hash, which takes a quarter of the room
        self._queues: list[dict[_Line, list[tuple[float, int, Candidate]]]] = [{}, {}, {}]
        self._postponed: list[tuple[float, int, Candidate]] = []
        self._ready_at: dict[_Line, float] = {}
        self._passed_over_at: dict[str, float] = {}  # the hosts that other captures had
        self._held_until: dict[str, float] = {}  # pauses that the gate knows nothing of
        self._serial = itertools.count()
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Candidate]:
        for tier, queues in enumerate(self._queues):
            for queue in queues.values():
                yield from (waiting for _, _, waiting in sorted(queue) if self.tier(waiting.url) == tier)
        yield from (waiting for _, _, waiting in self._postponed)

    @property
    def urgent_count(self) -> int:
        return sum(map(len, self._queues[Tier.URGENT].values()))

    def tier(self, url: str) -> Tier | None:
        """Return a URL's tier, or None if it was never added."""
        return self._tiers.get(hash(url))

    def add(self, candidate: Candidate, tier: Tier, *, first: bool = False) -> None:
        """Queue a URL, queue it again, or move it to a more urgent tier."""
        self._count += self._tiers.get(hash(candidate.url), Tier.DONE) == Tier.DONE
        self._tiers[hash(candidate.url)] = tier
        queue = self._queues[tier].setdefault(_Line(host_of(candidate.url), candidate.is_requisite), [])
        heapq.heappush(queue, (candidate.rank, next(self._serial) * (-1 if first else 1), candidate))

    def mark_done(self, url: str) -> None:
        self._count -= self._tiers.get(hash(url), Tier.DONE) != Tier.DONE
        self._tiers[hash(url)] = Tier.DONE

    def forget(self, url: str) -> None:
        """Take a URL out, so that it can be found again."""
        self.mark_done(url)
        del self._tiers[hash(url)]

    def put_back(self, candidate: Candidate) -> None:
        """Give back the URL that was last taken, to the head of its queue."""
        self.add(candidate, self.taken_from, first=True)

    def postpone(self, candidate: Candidate, seconds: float, *, whole_host: bool = False) -> None:
        """Give back the URL that was last taken, to be tried again later."""
        if whole_host:
            self.put_back(candidate)
            self._held_until[host_of(candidate.url)] = time.monotonic() + seconds
        else:
            self._count += 1
            heapq.heappush(self._postponed, (time.monotonic() + seconds, next(self._serial), candidate))

    def pass_over(self, candidate: Candidate) -> None:
        """Give back the URL that was last taken, because other captures have its host."""
        self.put_back(candidate)
        self._passed_over_at[host_of(candidate.url)] = time.monotonic()

    def rest(self, host: str, requisite_pause: float, page_pause: float) -> None:
        now = time.monotonic()
        for line, pause in ((_Line(host, True), requisite_pause), (_Line(host, False), page_pause)):
            self._ready_at[line] = max(self._ready_at.get(line, now), now + pause)

    def take(self, *, finish_pages: bool = False) -> Candidate | float:
        """Return the next URL, whose host may have a short pause left; or else how many seconds to wait.

        With `finish_pages`, no further page is taken while a requisite can be had after a short pause.
        """
        now = time.monotonic()
        while self._postponed and self._postponed[0][0] <= now:
            candidate = heapq.heappop(self._postponed)[2]
            self._count -= 1
            self.add(candidate, tier_of(candidate))
        while True:
            options = self._options(now, finish_pages=finish_pages)
            near = [option for option in options if self._takeable_at(option) <= now]
            if not near:
                self.has_other_work = False
                heads = [(option.ready_at, *self._queues[option.tier][option.line][0][1:]) for option in options]
                self.ready_at, _, self.awaited = min([*heads, *self._postponed[:1]], default=(now, 0, None))
                return min([self._next_retry(), now + SHORT_PAUSE, *map(self._takeable_at, options)]) - now
            best = near[0] if len(near) == 1 else min(near, key=lambda option: self._preference(option, now))
            queues = self._queues[best.tier]
            candidate = heapq.heappop(queues[best.line])[2]
            if not queues[best.line]:
                del queues[best.line]
            if self.tier(candidate.url) == best.tier:  # else it has moved to another tier
                self.mark_done(candidate.url)
                self.awaited = candidate
                self._describe(best, options, now)
                return candidate

    def _options(self, now: float, *, finish_pages: bool) -> list[_Option]:
        """Return the queues to choose from. Suspected traps do not fill the short pauses between other pages."""
        options: list[_Option] = []
        for tier, queues in enumerate(self._queues):
            own = [_Option(self._line_ready_at(line, now), tier, line) for line in queues]
            options += own
            is_enough = tier == Tier.LINK or finish_pages
            if is_enough and any(self._takeable_at(option) <= now for option in own):
                break
        return options

    def _line_ready_at(self, line: _Line, now: float) -> float:
        return max(now, self._ready_at.get(line, now), self._held_until.get(line.host, now))

    def _takeable_at(self, option: _Option) -> float:
        return max(option.ready_at - SHORT_PAUSE, self._held_until.get(option.line.host, -math.inf))

    def _next_retry(self) -> float:
        return self._postponed[0][0] if self._postponed else math.inf

    def _preference(self, option: _Option, now: float) -> tuple[object, ...]:
        """Put the readiest first. Hosts that were passed over take turns, and come last until a recheck is due."""
        passed_over_at = self._passed_over_at.get(option.line.host)
        if passed_over_at is None:
            standing = (1, 0.0)
        else:
            standing = (0 if now - passed_over_at >= RECHECK_SECONDS else 2, passed_over_at)
        return option.ready_at, standing, option.tier, self._queues[option.tier][option.line][0]

    def _describe(self, taken: _Option, options: list[_Option], now: float) -> None:
        self.taken_from = Tier(taken.tier)
        self.ready_at = taken.ready_at
        self.has_other_work = False
        self._passed_over_at.pop(taken.line.host, None)
        soonest = self._next_retry()
        for other in options:
            if other.line.host in self._passed_over_at:
                soonest = min(soonest, max(other.ready_at, now + RECHECK_SECONDS))
            elif other.line.host != taken.line.host:
                soonest = min(soonest, other.ready_at)
                self.has_other_work |= other.ready_at <= now + SHORT_PAUSE
        self.patience = soonest - now
