"""Puts last, and then sets aside, the kinds of URL whose pages keep bringing nothing new.

A catalogue's plain items can look as alike as a calendar's empty days. The difference is in who links to them: a trap
feeds on itself. So a URL is set aside only if the page that led to it was barren too, if it looks like another view of
a page, or if its kind repeats pages word for word.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.frontier import Candidate, Hop
from crawler.traps.addresses import Address, words_in
from crawler.traps.novelty import Yield
from crawler.traps.report import Trap
from crawler.traps.sessions import Sessions

# Barren pages in a row after which a kind of URL is...
PUT_LAST = 6
GIVE_UP_VIEW = 15
GIVE_UP_SHAPE = 25
GIVE_UP_FAMILY = 40
GIVE_UP_NEW_WORDS = 150  # ...given up even where its addresses hold words never seen before

CREDIT_STEPS = 3  # a new page redeems this many barren ones on the way to it, such as a day, a month and a year
MAX_SET_ASIDE = 20_000
MAX_REPORTED = 200


@dataclass(slots=True)
class _Kind:
    fetched: int = 0
    useful: int = 0
    barren: int = 0  # in a row
    identical: int = 0  # in a row
    refusals: int = 0


class _Barren(NamedTuple):
    depth: int  # barren pages in a row on the way here, with this one
    via: int
    kinds: tuple[int, ...]


@dataclass
class Suspicion:
    name: str
    pattern: str
    kind: int = 0
    evidence: _Kind = field(default_factory=_Kind)


class Learner:
    def __init__(self) -> None:
        self.sessions = Sessions()
        self.traps: dict[str, Trap] = {}
        self._kinds: defaultdict[int, _Kind] = defaultdict(_Kind)
        self._vocabularies: defaultdict[int, set[str]] = defaultdict(set)
        self._barren: dict[int, _Barren] = {}
        self._aside: dict[int, list[tuple[Candidate, Suspicion]]] = {}
        self._aside_count = 0

    def doubts(self, candidate: Candidate) -> bool:
        """Return whether the URL should wait until all others are done."""
        address = Address.of(candidate.url)
        return any(self._kind(key).barren >= PUT_LAST for key in self._keys(address, candidate))

    def suspects(self, candidate: Candidate) -> Suspicion | None:
        """Return why the URL should be skipped. Ever more rarely one is let through, in case its kind has recovered."""
        suspicion = None if candidate.hops.endswith(Hop.SITEMAP + Hop.LINK) else self._suspicion(candidate)
        if suspicion:
            suspicion.evidence.refusals += 1
            count = suspicion.evidence.refusals
            if count >= 16 and count.bit_count() == 1:
                return None
        return suspicion

    def set_aside(self, candidate: Candidate, suspicion: Suspicion) -> bool:
        """Keep a URL in case its kind recovers. False if there is no room."""
        if self._aside_count >= MAX_SET_ASIDE:
            return False
        self._aside_count += 1
        self._aside.setdefault(suspicion.kind, []).append((candidate, suspicion))
        return True

    def abandoned(self) -> Iterator[tuple[Candidate, Suspicion]]:
        for waiting in self._aside.values():
            # The pattern for the simplest of them covers the rest.
            suspicion = min(waiting, key=lambda pair: pair[0].url.count("/") + pair[0].url.count("&"))[1]
            yield from ((candidate, suspicion) for candidate, _ in waiting)

    def observe(self, candidate: Candidate, brought: Yield) -> list[Candidate]:
        """Learn from a response. Return the URLs that were set aside and should now be fetched after all."""
        keys: tuple[int, ...] = ()
        address = Address.of(candidate.url)
        if not candidate.is_requisite:
            keys = self._keys(address, candidate)
            self.sessions.observe(candidate.url, brought)
            if address.parameters or address.family in keys:
                self._vocabularies[address.family] |= words_in(candidate.url)
        for key in keys:
            kind = self._kinds[key]
            kind.fetched += 1
            kind.barren += 1
            kind.identical = kind.identical + 1 if brought == Yield.NOTHING else 0
        if brought != Yield.NEW:
            self._barren[hash(candidate.url)] = _Barren(self._depth(candidate) + 1, hash(candidate.via), keys)
            return []
        via = hash(candidate.via)
        for _ in range(0 if address.hint and not candidate.is_requisite else CREDIT_STEPS):
            if not (redeemed := self._barren.pop(via, None)):
                break
            keys, via = keys + redeemed.kinds, redeemed.via
        return [revived for key in keys for revived in self._reward(key)]

    def pass_through(self, candidate: Candidate) -> None:
        """Count a redirect as being as barren as the page that led to it."""
        if depth := self._depth(candidate):
            self._barren[hash(candidate.url)] = _Barren(depth, hash(candidate.via), ())

    def count_dropped(self, url: str, name: str, pattern: str, fetched: int = 0, useful: int = 0) -> None:
        if pattern in self.traps or len(self.traps) < MAX_REPORTED:
            trap = self.traps.setdefault(pattern, Trap(name, pattern, url))
            trap.fetched, trap.useful = max(trap.fetched, fetched), max(trap.useful, useful)
            trap.dropped += 1

    def _suspicion(self, candidate: Candidate) -> Suspicion | None:
        address, depth = Address.of(candidate.url), self._depth(candidate)
        if address.hint and self._kind(address.view).barren >= GIVE_UP_VIEW:
            return Suspicion("trap-variant", address.view_pattern(), address.view, self._kind(address.view))
        shape, family = self._kind(address.shape), self._kind(address.family)
        if (depth and shape.barren >= GIVE_UP_SHAPE) or (address.parameters and shape.identical >= GIVE_UP_SHAPE):
            name = "trap-endless" if depth else "trap-variant"
            name = "trap-calendar" if address.is_dated else name
            return Suspicion(name, address.shape_pattern(), address.shape, shape)
        if family.barren < GIVE_UP_FAMILY or (shape.useful and shape.barren < PUT_LAST):
            return None
        no_new_words = words_in(candidate.url) <= self._vocabularies[address.family]
        is_long_run = depth > 1 and family.barren >= GIVE_UP_NEW_WORDS
        if is_long_run or (no_new_words and (depth or address.refines(candidate.via))):
            name = "trap-filters" if no_new_words else "trap-endless"
            name = "trap-calendar" if address.is_dated else name
            return Suspicion(name, address.family_pattern(), address.family, family)
        return None

    def _keys(self, address: Address, candidate: Candidate) -> tuple[int, ...]:
        keys = [address.view, address.shape] if address.hint else [address.shape]
        if self._depth(candidate) or address.refines(candidate.via):
            keys.append(address.family)
        return tuple(keys)

    def _reward(self, key: int) -> list[Candidate]:
        kind = self._kinds[key]
        kind.useful += 1
        kind.barren = kind.identical = kind.refusals = 0
        revived = self._aside.pop(key, [])
        self._aside_count -= len(revived)
        return [candidate for candidate, _ in revived]

    def _kind(self, key: int) -> _Kind:
        return self._kinds.get(key) or _Kind()

    def _depth(self, candidate: Candidate) -> int:
        barren = self._barren.get(hash(candidate.via))
        return barren.depth if barren else 0


def repeating_pattern(url: str) -> str:
    """Return a pattern for URLs that repeat a segment of their path as this one does."""
    segment, times = Counter(filter(None, url.partition("?")[0].split("/")[3:])).most_common(1)[0]
    return f"^https?://[^/]+(/[^?]*)?(/{re.escape(segment)}(/[^?]*)?){{{times}}}(\\?|$)"
