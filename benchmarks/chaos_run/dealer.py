"""Dealing the planned blows at a steady pace, each at a process that is at work."""

import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from benchmarks.chaos_run.blows import Blow
from benchmarks.chaos_run.fleet import CRAWLER, DATABASE_ERRORS, INDEXER, POSTGRESQL, REDIS, USER, Fleet, Member, pid_in

PACE_SECONDS = 1.1
AIM_SECONDS = 1.5  # for which a blow waits for a claim to index or check, as those are brief
STAGES = CRAWLING, INDEXING, CHECKING = "crawling", "indexing", "checking"
_CLAIMS = f"""
    SELECT DISTINCT CASE state WHEN 'running' THEN '{CRAWLING}' ELSE '{INDEXING}' END, worker FROM acquisition_capture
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
        self._listed = fleet.listed()
        self._crawling: set[int] = set()  # the ids of the processes that hold captures
        self._stages: set[str] = set()  # that were under way at the last look

    def deal(self, blows: list[Blow], deadline: float) -> None:
        """Deal the blows, and wait until each has healed. One whose target is out of action lets the next go first."""
        waiting = list(blows)
        began = time.monotonic()
        under_way: list[Future] = []
        with ThreadPoolExecutor(len(self._fleet.members)) as threads:
            try:
                while waiting and time.monotonic() < deadline:
                    time.sleep(max(0.05, began + len(under_way) * PACE_SECONDS - time.monotonic()))
                    if aimed := self._aim(waiting):
                        blow, member = aimed
                        waiting.remove(blow)
                        under_way.append(threads.submit(self._strike, blow, member))
                        self._note(blow, member, time.monotonic() - began)
            except BaseException:
                self._fleet.ending.set()
                raise
        self.problems += [repr(error) for each in under_way if (error := each.exception())]
        if waiting:
            self.problems.append(f"{len(waiting)} blows found nothing to strike in time")

    def _aim(self, waiting: list[Blow]) -> tuple[Blow, Member] | None:
        """Return the next blow that has a target, and mark that as struck."""
        self._stages = self._look()
        is_last = len(waiting) == 1
        for blow in waiting if is_last else waiting[:-1]:
            members = self._free(blow.role)
            if not members:
                continue
            if blow.role == INDEXER or (blow.role == POSTGRESQL and blow.draw % 2):
                members = self._await_claim(CHECKING if blow.draw % 4 < 2 else INDEXING, members)
            member = members[blow.draw % len(members)]
            with member.lock:
                member.is_struck = True
                member.is_out = blow.kind != "no connections"
            return blow, member
        return None

    def _free(self, role: str) -> list[Member]:
        """Return the members that may be struck. An idle crawl worker is spared while another holds captures."""
        members = self._fleet.of(role) if role in (REDIS, POSTGRESQL) else self._listed
        if role == CRAWLER:
            members = self._crawlers_at_work() or members
        return [each for each in members if each.role == role and not each.is_struck and each.main.is_alive()]

    def _crawlers_at_work(self) -> list[Member]:
        return [member for member in self._fleet.of(CRAWLER) if member.process.pid in self._crawling]

    def _await_claim(self, stage: str, members: list[Member]) -> list[Member]:
        """Wait a little for a new claim. Return the indexer that seems to have made it, or else all the members."""
        deadline = time.monotonic() + AIM_SECONDS
        while stage not in self._stages and self._fleet.has_database and time.monotonic() < deadline:
            time.sleep(0.01)
            self._stages = self._look(quickly=True)
        names = []
        if stage in self._stages and self._fleet.setup == "shared":
            with suppress(*DATABASE_ERRORS):
                names = [name for (name,) in self._fleet.ask(_LAST_TO_WORK)]
        return [member for member in members if member.name in names] or members

    def _look(self, *, quickly: bool = False) -> set[str]:
        """Return the stages that are under way. While the database is out, the captures are as they were last seen."""
        new = set()
        if self._fleet.has_database:
            with suppress(*DATABASE_ERRORS):
                claims = self._fleet.ask(_CLAIMS)
                self._crawling = {pid_in(worker) for stage, worker in claims if stage == CRAWLING}
                new = {stage for stage, worker in claims if stage != CRAWLING and worker not in self._seen}
                self._seen |= {worker for _stage, worker in claims}
                self._listed = self._listed if quickly else self._fleet.listed()
        return new | {CRAWLING} if self._crawlers_at_work() else new

    def _strike(self, blow: Blow, member: Member) -> None:
        try:
            blow.strike(self._fleet, member)
        finally:
            if member in self._listed and blow.kind in ("SIGKILL", "SIGTERM"):
                self._listed = [each for each in self._listed if each != member]  # until it has started up
            member.is_out = False
            member.is_struck = False

    def _note(self, blow: Blow, member: Member, seconds: float) -> None:
        self.dealt[blow.role, blow.kind] += 1
        self.during.update(self._stages or ["idleness"])
        with (self._fleet.folder / "blows.txt").open("a") as log:
            when = f"{time.strftime('%H:%M:%S')} {seconds:5.1f}"
            print(when, member.name, blow.kind, blow.whom, f"{blow.seconds:.1f} s", *sorted(self._stages), file=log)
