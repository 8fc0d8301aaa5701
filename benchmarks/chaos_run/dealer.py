"""Dealing the planned blows at a steady pace, each at a process that is at work."""

import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from benchmarks.chaos_run.blows import Blow
from benchmarks.chaos_run.fleet import CRAWLER, DATABASE_ERRORS, INDEXER, POSTGRESQL, REDIS, USER, Fleet, Member, pid_in

LEEWAY_SECONDS = 8  # by which a blow may be early or late, to meet the work that it is meant for
LOOK_SECONDS = 0.02  # a claim to index or check is brief
STAGES = CRAWLING, INDEXING, CHECKING = "crawling", "indexing", "checking"
_CLAIMS = f"""
    SELECT CASE state WHEN 'running' THEN '{CRAWLING}' ELSE '{INDEXING}' END, worker FROM acquisition_capture
    WHERE state IN ('running', 'indexing') AND worker != ''
    UNION SELECT '{CHECKING}', worker FROM qa_check WHERE is_due AND worker != ''
"""
_LAST_TO_WORK = f"""
    SELECT application_name FROM pg_stat_activity WHERE usename = '{USER}' AND application_name LIKE '{INDEXER}%'
    ORDER BY state_change DESC LIMIT 1
"""


class Dealer:
    def __init__(self, fleet: Fleet) -> None:
        self.dealt: Counter[tuple[str, str]] = Counter()
        self.during: Counter[str] = Counter()
        self.problems: list[str] = []
        self._fleet = fleet
        self._seen: set[str] = set()  # so that a claim which a dead indexer left is not taken for work under way
        self._crawling: set[int] = set()  # the ids of the processes that hold captures
        self._listed: dict[Member, int] = {}  # the workers that have started up, with the ids that they had then
        self._listed_at = 0.0

    def deal(self, blows: list[Blow], seconds: float) -> None:
        """Deal the blows in about so many seconds, and wait until each has healed."""
        waiting = {seconds * place / len(blows): blow for place, blow in enumerate(blows)}  # by when each is due
        began = time.monotonic()
        dealt: list[Future] = []
        with ThreadPoolExecutor(len(self._fleet.members)) as threads:
            try:
                while waiting and (now := time.monotonic() - began) < 2 * seconds + 60:
                    stages = self._look()
                    if aimed := self._aim(waiting, now, stages):
                        blow, member = waiting.pop(aimed[0]), aimed[1]
                        with member.lock:
                            member.is_struck = True
                            member.is_out = blow.kind != "no connections"
                        dealt.append(threads.submit(self._strike, blow, member))
                        self._note(blow, member, stages)
                    time.sleep(LOOK_SECONDS)
            except BaseException:
                self._fleet.ending.set()
                raise
        self.problems += [repr(error) for each in dealt if (error := each.exception())]
        if waiting:
            self.problems.append(f"{len(waiting)} blows found nothing to strike in time")

    def _aim(self, waiting: dict[float, Blow], now: float, stages: set[str]) -> tuple[float, Member] | None:
        """Return the first blow whose moment has come, and its target. The plan's last blow stays the last."""
        for due, blow in list(waiting.items())[: max(1, len(waiting) - 1)]:
            stage = _stage_for(blow)
            earliest = due if stage == CRAWLING else due - LEEWAY_SECONDS
            if now < (earliest if stage in stages else due + LEEWAY_SECONDS):
                continue
            if members := self._free(blow.role):
                return due, members[blow.draw % len(members)]
        return None

    def _free(self, role: str) -> list[Member]:
        """Return the members that may be struck. An idle worker is spared while another of its kind is at work."""
        members = self._fleet.of(role)
        if role == CRAWLER:
            members = self._crawlers_at_work() or members
        if role not in (REDIS, POSTGRESQL):
            members = [member for member in members if self._listed.get(member) == member.process.pid]
        members = [member for member in members if not member.is_struck and member.main.is_alive()]
        if role == INDEXER and len(members) > 1 and self._fleet.setup == "shared":
            names = [name for (name,) in self._ask(_LAST_TO_WORK) or ()]
            return [member for member in members if member.name in names] or members
        return members

    def _crawlers_at_work(self) -> list[Member]:
        return [member for member in self._fleet.of(CRAWLER) if member.process.pid in self._crawling]

    def _look(self) -> set[str]:
        """Return the stages that are under way. While the database is out, the captures are as they were last seen."""
        stages = set()
        claims = self._ask(_CLAIMS)
        if claims is not None:
            self._crawling = {pid_in(worker) for stage, worker in claims if stage == CRAWLING}
            stages = {stage for stage, worker in claims if stage != CRAWLING and worker not in self._seen}
            self._seen |= {worker for _stage, worker in claims}
            if time.monotonic() - self._listed_at > 0.5:
                with suppress(*DATABASE_ERRORS):
                    self._listed = {member: member.process.pid for member in self._fleet.listed()}
                self._listed_at = time.monotonic()
        return stages | {CRAWLING} if self._crawlers_at_work() else stages

    def _ask(self, sql: str) -> list[tuple] | None:
        with suppress(*DATABASE_ERRORS):
            return self._fleet.ask(sql) if self._fleet.has_database else None
        return None

    def _strike(self, blow: Blow, member: Member) -> None:
        try:
            blow.strike(self._fleet, member)
        finally:
            member.is_out = False
            member.is_struck = False

    def _note(self, blow: Blow, member: Member, stages: set[str]) -> None:
        self.dealt[blow.role, blow.kind] += 1
        self.during.update(stages or ["idleness"])
        with (self._fleet.folder / "blows.txt").open("a") as log:
            print(time.strftime("%X"), member.name, blow.kind, blow.whom, f"{blow.seconds:.1f} s", *stages, file=log)


def _stage_for(blow: Blow) -> str:
    if blow.role == INDEXER or (blow.role == POSTGRESQL and blow.draw % 3):
        return CHECKING if blow.draw % 4 < 2 else INDEXING
    return CRAWLING
