"""The blows, and the seeded plan of them. Each runs in a thread of its own, and heals what it did before it returns."""

import random
import resource
import signal
import time
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

import redis

from benchmarks.chaos_run.fleet import CRAWLER, INDEXER, POSTGRESQL, REDIS, SCHEDULER, USER, Fleet, Handle, Member
from tests.support.needs import eventually

LONG_STOP = "long SIGSTOP"
PAST_LEASE_SECONDS = 55
PAST_TURN_SECONDS = 20  # longer than a worker may hold a host's turn in silence
LEAVING_SECONDS = 90  # after SIGTERM


class Blow(NamedTuple):
    kind: str
    role: str
    seconds: float
    whom: str  # "all" its processes, the "first" alone, or one "child" if it has any
    draw: int  # chooses among equals

    def strike(self, fleet: Fleet, member: Member) -> None:
        member.children()  # so that any which outlive it are known
        KINDS[self.kind](self, fleet, member)

    def targets(self, member: Member) -> list[Handle]:
        children = member.children()
        if self.whom == "child" and children:
            return [children[self.draw % len(children)]]
        return [member.main, *children] if self.whom == "all" else [member.main]


def kill(blow: Blow, fleet: Fleet, member: Member) -> None:
    if member.role == POSTGRESQL:
        member.main.send(signal.SIGSTOP)  # so that it starts no child unseen
    targets = blow.targets(member)
    _send(targets, signal.SIGKILL)
    if member.main in targets:
        _start_again(blow, fleet, member)


def terminate(blow: Blow, fleet: Fleet, member: Member) -> None:
    # PostgreSQL takes SIGTERM to mean "when every client has left".
    member.main.send(signal.SIGINT if member.role == POSTGRESQL else signal.SIGTERM)
    deadline = time.monotonic() + LEAVING_SECONDS
    while member.main.is_alive() and not fleet.ending.wait(0.1):
        if time.monotonic() > deadline:
            member.main.send(signal.SIGKILL)
            raise TimeoutError(f"{member.name} still ran {LEAVING_SECONDS} s after SIGTERM")
    _start_again(blow, fleet, member)


def stop(blow: Blow, fleet: Fleet, member: Member) -> None:
    targets = blow.targets(member)
    _send(targets, signal.SIGSTOP)
    fleet.ending.wait(blow.seconds)
    _send(targets, signal.SIGCONT)


def starve_of_cpu(blow: Blow, fleet: Fleet, member: Member) -> None:
    """Let it run for a twentieth of the time, which costs the rest of the machine nothing."""
    targets = blow.targets(member)
    for _ in range(round(blow.seconds / 0.2)):
        _send(targets, signal.SIGSTOP)
        fleet.ending.wait(0.19)
        _send(targets, signal.SIGCONT)
        fleet.ending.wait(0.01)


def starve_of_descriptors(blow: Blow, fleet: Fleet, member: Member) -> None:
    _limit(blow, fleet, member, resource.RLIMIT_NOFILE, 4 + blow.draw % 16)


def starve_of_disk(blow: Blow, fleet: Fleet, member: Member) -> None:
    """Let no file grow past a size, so that writes are torn and then refused, as on a full disk."""
    _limit(blow, fleet, member, resource.RLIMIT_FSIZE, blow.draw % 40_000)


def starve_of_connections(blow: Blow, fleet: Fleet, member: Member) -> None:
    """Cut every connection, and refuse new ones."""
    if member.role == POSTGRESQL:
        fleet.ask(f"ALTER ROLE {USER} CONNECTION LIMIT 0")
        fleet.ask(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '{USER}'")
        fleet.ending.wait(blow.seconds)
        fleet.ask(f"ALTER ROLE {USER} CONNECTION LIMIT -1")
        return
    with _redis(fleet) as client:
        client.config_set("maxclients", 1)
        client.client_kill_filter(_type="normal", skipme=True)
        fleet.ending.wait(blow.seconds)
        client.config_set("maxclients", 1000)


def starve_of_memory(blow: Blow, fleet: Fleet, member: Member) -> None:
    with _redis(fleet) as client:
        client.config_set("maxmemory", 1)
        fleet.ending.wait(blow.seconds)
        client.config_set("maxmemory", 0)


def empty(blow: Blow, fleet: Fleet, member: Member) -> None:
    with _redis(fleet) as client:
        client.flushall()


def _send(targets: list[Handle], number: int) -> None:
    for target in targets:
        target.send(number)


def _limit(blow: Blow, fleet: Fleet, member: Member, kind: int, soft: int) -> None:
    targets = blow.targets(member)
    for target in targets:
        target.limit(kind, soft)
    fleet.ending.wait(blow.seconds)
    for target in [*targets, *member.children()]:  # a child that was started meanwhile has the limit too
        target.limit(kind, None)


def _redis(fleet: Fleet) -> closing[redis.Redis]:
    return closing(redis.Redis.from_url(fleet.redis_url, single_connection_client=True, socket_timeout=30))


def _start_again(blow: Blow, fleet: Fleet, member: Member) -> None:
    if fleet.ending.wait(blow.seconds / 4):
        return
    if member.role == POSTGRESQL:
        eventually(lambda: not member.survivors())
    member.restart()
    if member.role == POSTGRESQL:
        eventually(fleet.answers)
    fleet.ending.wait(0.5)


KINDS: dict[str, Callable[[Blow, Fleet, Member], None]] = {
    "SIGKILL": kill,
    "SIGTERM": terminate,
    "SIGSTOP": stop,
    LONG_STOP: stop,
    "no CPU": starve_of_cpu,
    "no descriptors": starve_of_descriptors,
    "no disk": starve_of_disk,
    "no connections": starve_of_connections,
    "no memory": starve_of_memory,
    "emptied": empty,
}
ROLES = (CRAWLER, INDEXER, SCHEDULER, REDIS, POSTGRESQL)
# How many of 200 blows each of the ROLES gets. Redis has few, since most of them stop all requests for five seconds.
SHARES = {
    "SIGKILL": (10, 12, 3, 3, 5),
    "SIGTERM": (8, 5, 2, 1, 3),
    "SIGSTOP": (16, 12, 6, 5, 6),
    LONG_STOP: (2, 2, 0, 1, 1),
    "no CPU": (14, 10, 4, 4, 5),
    "no descriptors": (12, 14, 3, 0, 0),
    "no disk": (10, 5, 0, 0, 0),
    "no connections": (0, 0, 0, 2, 9),
    "no memory": (0, 0, 0, 2, 0),
    "emptied": (0, 0, 0, 3, 0),
}


def plan(seed: int, count: int, roles: set[str]) -> list[Blow]:
    """Return the blows in order. One long stop halts everything, so it comes last: no blow would matter meanwhile."""
    chance = random.Random(seed)
    halts_all = (LONG_STOP, POSTGRESQL if POSTGRESQL in roles else CRAWLER)
    deck = []
    for kind, shares in SHARES.items():
        for role, share in zip(ROLES, shares, strict=True):
            if role in roles and (kind, role) != halts_all:
                deck += [(kind, role)] * share
    drawn: list[tuple[str, str]] = []
    while lacking := count - 1 - len(drawn):
        drawn += chance.sample(deck, min(len(deck), lacking))
    blows = []
    for kind, role in [*drawn, halts_all]:
        seconds = chance.uniform(0.4, 2.4)
        if kind == LONG_STOP:
            seconds = PAST_TURN_SECONDS if role == REDIS else PAST_LEASE_SECONDS
        whom = chance.choice(["all", "first", "child"]) if role == CRAWLER else "all"
        blows.append(Blow(kind, role, seconds, whom, chance.getrandbits(32)))
    return blows
