"""The URLs that a capture has found, and the order in which it takes them."""

from collections import deque
from dataclasses import dataclass
from enum import StrEnum


class Hop(StrEnum):
    """How one URL led to another, by Heritrix's letters."""

    LINK = "L"
    EMBED = "E"
    REDIRECT = "R"
    PREREQUISITE = "P"


@dataclass(frozen=True, slots=True)
class Candidate:
    url: str
    seed: str
    hops: str = ""  # the letters of every hop from the seed
    via: str = ""

    def onward(self, url: str, hop: Hop) -> "Candidate":
        return Candidate(url, self.seed, self.hops + hop, self.url)

    @property
    def is_seed(self) -> bool:
        """A seed, or where a seed redirects."""
        return not self.hops.strip(Hop.REDIRECT)

    @property
    def is_requisite(self) -> bool:
        return self.hops.rstrip(Hop.REDIRECT).endswith(Hop.EMBED)


class Frontier:
    """Breadth first, but requisites before further links, so that a cut-off capture has whole pages."""

    def __init__(self) -> None:
        self._known: set[str] = set()
        self._requisites: deque[Candidate] = deque()
        self._links: deque[Candidate] = deque()

    def __len__(self) -> int:
        return len(self._requisites) + len(self._links)

    def knows(self, url: str) -> bool:
        return url in self._known

    def add(self, candidate: Candidate) -> None:
        if candidate.url not in self._known:
            self._known.add(candidate.url)
            (self._requisites if candidate.is_requisite else self._links).append(candidate)

    def take(self) -> Candidate:
        return (self._requisites or self._links).popleft()
