"""The arithmetic of a draw. It rests on SHA-256, not on a language's random numbers, so anyone can repeat it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import sha256


def draw(method: str, seed: int, size: int, strata: Sequence[str]) -> set[int]:
    """The numbers drawn, from 1. `strata` has an item for each line of the frame."""
    total = len(strata)
    if method == "systematic":
        start = _ticket(seed, "start") % total
        return {(start + step * total) // size + 1 for step in range(size)}
    if method == "random":
        return _luckiest(seed, range(1, total + 1), size)
    members = defaultdict(list)
    for number, stratum in enumerate(strata, 1):
        members[stratum].append(number)
    shares = {stratum: divmod(size * len(numbers), total) for stratum, numbers in members.items()}
    spare = size - sum(whole for whole, _rest in shares.values())
    rounded_up = set(sorted(shares, key=lambda stratum: (-shares[stratum][1], _ticket(seed, stratum)))[:spare])
    return {
        number
        for stratum, numbers in members.items()
        for number in _luckiest(seed, numbers, shares[stratum][0] + (stratum in rounded_up))
    }


def _luckiest(seed: int, numbers: Iterable[int], count: int) -> set[int]:
    return set(sorted(numbers, key=lambda number: _ticket(seed, number))[:count])


def _ticket(seed: int, name: object) -> int:
    return int.from_bytes(sha256(f"{seed}:{name}".encode()).digest())
