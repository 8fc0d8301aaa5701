"""One capture, from its seeds to its closed files."""

import threading
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from crawler import index
from crawler.fetcher import Exchange, Fetcher
from crawler.frontier import Candidate, Frontier, Hop
from crawler.guard import Guard
from crawler.links import links_of, redirect_of
from crawler.log import CrawlLog
from crawler.politeness import Gate, LocalGate, pause_after
from crawler.robots import Robots
from crawler.scope import Scope
from crawler.settings import Settings
from crawler.statuses import FetchError, Status
from crawler.urls import host_of
from crawler.warc import Original, WarcWriter


@dataclass
class Progress:
    """Running totals, which another thread may read at any time."""

    urls: int = 0
    bytes: int = 0
    errors: int = 0
    queued: int = 0
    latest: str = ""


@dataclass
class SeedResult:
    url: str
    status: int = 0  # at the end of its redirects; negative as in `Status`; 0 if never tried
    final_url: str = ""
    problem: str = ""  # for a curator: what went wrong, and what to do

    @property
    def captured(self) -> bool:
        return 200 <= self.status < 300


@dataclass
class Outcome:
    seeds: list[SeedResult] = field(default_factory=list)
    limit: str = ""  # the setting that ended the capture early
    interrupted: bool = False


class _Interrupted(Exception):
    pass


class Engine:
    """Captures into `folder`: WARC files whose names begin with `name`, index.jsonl and crawl.log.

    `run` does the work in the calling thread. `stop` and `progress` are for other threads.
    `originals` maps the payload digests of the site's earlier captures to their records.
    """

    def __init__(
        self,
        settings: Settings,
        folder: Path,
        name: str,
        *,
        guard: Guard,
        gate: Gate | None = None,
        priority: int = 0,
        originals: Mapping[str, Original] | None = None,
    ) -> None:
        self.progress = Progress()
        self._settings, self._folder, self._priority = settings, folder, priority
        self._gate = gate or LocalGate()
        self._stop = threading.Event()
        self._scope = Scope(settings)
        self._frontier = Frontier()
        self._robots = Robots(self._fetch)
        self._fetcher = Fetcher(guard, settings.user_agent)
        self._warcs = WarcWriter(folder, name, settings, originals or {})
        self._seeds = {seed: SeedResult(seed) for seed in settings.seeds}
        self._refused: set[str] = set()

    def stop(self) -> None:
        """Make `run` close its files and return soon."""
        self._stop.set()

    def run(self) -> Outcome:
        outcome = Outcome(list(self._seeds.values()))
        self._folder.mkdir(parents=True, exist_ok=True)
        for seed in self._seeds:
            self._frontier.add(Candidate(seed, seed))
        with (
            (self._folder / index.FILE_NAME).open("w", encoding="utf-8") as self._index,
            closing(CrawlLog(self._folder)) as self._log,
            closing(self._warcs),
            closing(self._fetcher),
        ):
            try:
                while self._frontier and self.progress.urls < self._settings.max_urls:
                    self._visit(self._frontier.take())
                    self.progress.queued = len(self._frontier)
                outcome.limit = "max_urls" if self._frontier else ""
            except _Interrupted:
                outcome.interrupted = True
        return outcome

    def _visit(self, candidate: Candidate) -> None:
        try:
            self._robots.check(candidate)
            exchange = self._fetch(candidate)
        except FetchError as error:
            self.progress.errors += 1
            self._log.missed(candidate, error.status)
            if candidate.is_seed:
                self._seed_ended(candidate, error.status, str(error))
            return
        if candidate.is_seed:
            self._seed_answered(candidate, exchange)
        with exchange.body:
            for url, hop in links_of(exchange):
                self._consider(candidate, url, hop)

    def _consider(self, source: Candidate, url: str, hop: Hop) -> None:
        if self._frontier.knows(url):
            return
        candidate = source.onward(url, hop)
        decision = self._scope.decide(candidate)
        if decision.accepted:
            self._frontier.add(candidate)
        elif url not in self._refused:
            self._refused.add(url)
            self._log.missed(candidate, Status.OUT_OF_SCOPE, f"rule:{decision.rule}")

    def _fetch(self, candidate: Candidate) -> Exchange:
        """Fetch one URL in its host's turn, and archive it."""
        host = host_of(candidate.url)
        if not self._gate.enter(host, priority=self._priority, cancel=self._stop):
            raise _Interrupted
        seconds = 0.0
        try:
            exchange = self._fetcher.fetch(candidate.url)
            seconds = exchange.seconds
        finally:
            self._gate.leave(host, pause_after(seconds, self._settings.delay))
        entry = self._warcs.write(exchange, candidate.hops)
        exchange.body.seek(0)
        self._index.write(entry.to_line())
        self._log.fetched(candidate, exchange, "duplicate:digest" if entry.revisit else "")
        self.progress.urls += 1
        self.progress.bytes += exchange.size
        self.progress.latest = candidate.url
        return exchange

    def _seed_answered(self, candidate: Candidate, exchange: Exchange) -> None:
        problem = ""
        if location := redirect_of(exchange):
            self._scope.extend_to(location)
            problem = "The address redirects without ever reaching a page. Check it in a browser."
        elif exchange.status >= 300:
            problem = f"The site answered “{exchange.status} {exchange.reason}”. Check the address in a browser."
        self._seed_ended(candidate, exchange.status, problem)

    def _seed_ended(self, candidate: Candidate, status: int, problem: str) -> None:
        result = self._seeds[candidate.seed]
        result.status, result.final_url, result.problem = int(status), candidate.url, problem
