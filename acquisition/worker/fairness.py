"""Which of the waiting captures a worker takes next."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from typing import NamedTuple

PER_HOST = 8  # more would only take memory while they wait for the same host's pause
RESERVE_SHARE = 5  # even a full worker has this fraction of its slots again for captures that are more urgent

# A capture that was running at several deaths of a worker may be their cause. Such suspects run in ever smaller
# groups, until the guilty one dies alone. By number of deaths: the share of a worker's probation that each takes.
_PROBATION = 50
_SUSPICION = {0: 0, 1: 0, 2: 1, 3: 10}


class Contender(NamedTuple):
    """A capture that is waiting or running."""

    pk: int
    host: str
    priority: int
    deaths: int
    worker: str


def choose(
    waiting: Iterable[Contender], running: Iterable[Contender], worker: str, slots: int, placeless: Container[int] = ()
) -> list[int]:
    """Return the ids of the captures to take. `waiting` is in order of priority, and `running` covers all workers.

    Nothing less urgent than a capture counts against it: not at its host, and not in the reserve.
    The running captures in `placeless` hold no slot.
    """
    at_host: defaultdict[str, Counter[int]] = defaultdict(Counter)
    own: Counter[int] = Counter()
    suspicion = 0
    chosen = []
    for capture in running:
        at_host[capture.host][capture.priority] += 1
        if capture.worker == worker:
            own[capture.priority] += capture.pk not in placeless
            suspicion += _SUSPICION.get(capture.deaths, _PROBATION)
    for capture in waiting:
        reserve = slots // (RESERVE_SHARE if own.total() < 2 * slots else 10 * RESERVE_SHARE)  # or memory runs out
        if own.total() >= slots and _as_urgent(own, capture) >= max(1, reserve):
            break
        weight = _SUSPICION.get(capture.deaths, _PROBATION)
        if _as_urgent(at_host[capture.host], capture) < PER_HOST and (not weight or suspicion + weight <= _PROBATION):
            chosen.append(capture.pk)
            at_host[capture.host][capture.priority] += 1
            own[capture.priority] += 1
            suspicion += weight
    return chosen


def _as_urgent(by_priority: Counter[int], capture: Contender) -> int:
    return sum(count for priority, count in by_priority.items() if priority <= capture.priority)
