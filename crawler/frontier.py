"""The URLs that a capture has found, and the order in which it takes them."""

import heapq
import itertools
import time
from collections.abc import Iterator
from enum import IntEnum, StrEnum
from typing import NamedTuple

from crawler.urls import host_of

URGENT_WAIT = 10  # seconds that the capture waits for an urgent URL's host before it turns to less urgent ones


class Hop(StrEnum):
    """How one URL led to another, by Heritrix's letters and one of our own."""

    LINK = "L"
    EMBED = "E"
    SPECULATIVE = "X"  # text in a script that looks like the address of a requisite
    INFERRED = "I"  # the same, of a page
    REDIRECT = "R"
    PREREQUISITE = "P"
    SITEMAP = "M"
    NEXT = "N"  # any number of links from one page of a list to another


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
        return self.last_hop in ("E", "X")

    @property
    def depth(self) -> int:
        return self.hops.count("L") + self.hops.count("I")


class Tier(IntEnum):
    DONE = -1
    URGENT = 0  # requisites and redirects, so that a cut-off capture has whole pages
    LINK = 1
    LAST = 2  # suspected traps


def tier_of(candidate: Candidate) -> Tier:
    return Tier.URGENT if candidate.hops.endswith(("E", "X", "R")) else Tier.LINK


class Frontier:
    """Breadth first within each tier, with a queue for each host, so that one host's pause is spent on another."""

    def __init__(self) -> None:
        self.taken_from = Tier.LINK  # the tier of the URL that was last taken
        self._tiers: dict[int, Tier] = {}  # by the URL's hash, which takes a quarter of the room
        self._queues: list[dict[str, list[tuple[float, int, Candidate]]]] = [{}, {}, {}]
        self._postponed: list[tuple[float, int, Candidate]] = []
        self._ready_at: dict[str, float] = {}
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

    def tier(self, url: str) -> Tier | None:
        """Return a URL's tier, or None if it was never added."""
        return self._tiers.get(hash(url))

    def add(self, candidate: Candidate, tier: Tier, *, first: bool = False) -> None:
        """Queue a URL, queue it again, or move it to a more urgent tier."""
        self._count += self._tiers.get(hash(candidate.url), Tier.DONE) == Tier.DONE
        self._tiers[hash(candidate.url)] = tier
        queue = self._queues[tier].setdefault(host_of(candidate.url), [])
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
            host = host_of(candidate.url)
            self._held_until[host] = self._ready_at[host] = max(self._ready_at.get(host, 0), time.monotonic() + seconds)
        else:
            self._count += 1
            heapq.heappush(self._postponed, (time.monotonic() + seconds, next(self._serial), candidate))

    def rest(self, host: str, seconds: float) -> None:
        self._ready_at[host] = time.monotonic() + seconds

    def take(self) -> Candidate | float:
        """Return the next URL, whose host may have a short pause left; or else how many seconds to wait."""
        now = time.monotonic()
        while self._postponed and self._postponed[0][0] <= now:
            candidate = heapq.heappop(self._postponed)[2]
            self._count -= 1
            self.add(candidate, tier_of(candidate))
        soonest = self._postponed[0][0] if self._postponed else now + URGENT_WAIT
        for tier, queues in enumerate(self._queues):
            while queues:
                ready, _, host = min((max(self._ready_at.get(h, 0), now), queue[0], h) for h, queue in queues.items())
                wait_until = max(ready - URGENT_WAIT, self._held_until.get(host, 0))
                if wait_until > now:
                    soonest = min(soonest, wait_until)
                    break
                candidate = heapq.heappop(queues[host])[2]
                if not queues[host]:
                    del queues[host]
                if self.tier(candidate.url) == tier:  # else it has moved to another tier
                    self.mark_done(candidate.url)
                    self.taken_from = Tier(tier)
                    return candidate
        return soonest - now
