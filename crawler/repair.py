"""Fetching what a reviewer's page asks for, for as long as Repair is on."""

import math
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from crawler.actions import link_acts
from crawler.asks import Ask
from crawler.capture.recorder import Recorder
from crawler.capture.visits import Visitor
from crawler.fetcher import Exchange
from crawler.frontier import Candidate, Hop
from crawler.index import Entry
from crawler.links import Link
from crawler.patching import PatchEngine
from crawler.statuses import Cancelled, FetchError, Status

MAX_LINKED_PAGES = 200
FINISHING_SECONDS = 120  # for the links that are still queued when Repair is switched off
IDLE_SECONDS = 30

# Unless a page asks for one of these, it waits until Repair is off, or the reviewer's requests would wait behind it.
_LARGE = re.compile(r"\.(?:mp[34]|m4[av]|web[ma]|og[gv]|mov|avi|mkv|wav|flac|pdf|pptx?|zip|gz|7z|iso)(?:\?|$)", re.I)


class Result(NamedTuple):
    """A record that can be read from the open WARC file, or else the rule that kept a request out."""

    ask: Ask | None  # none for what was found in another file
    entry: Entry | None = None
    rule: str = ""
    page: str = ""


class _Reporter(Recorder):
    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        self.written: list[tuple[Candidate, Entry]] = []

    def fetched(self, candidate: Candidate, exchange: Exchange, links: Sequence[Link], notes: Sequence[str]) -> Entry:
        entry = super().fetched(candidate, exchange, links, notes)
        if candidate.last_hop != Hop.PREREQUISITE:
            self.written.append((candidate, entry))
        return entry


class RepairEngine(PatchEngine):
    """Fetches what it is asked for and, between those requests, what they need and link to.

    Another thread calls `ask` and `switch_off`, takes `results`, and keeps `is_closed` up to date.
    """

    _recorder: _Reporter
    _recorder_class = _Reporter

    def __init__(self, *parts: Any, **options: Any) -> None:
        super().__init__(*parts, **options)
        self._state.players.are_sought = False  # a film would keep the reviewer waiting
        self.results: deque[Result] = deque()
        self.is_closed: Callable[[str], bool] = lambda url: False
        self._inbox: deque[Ask] = deque()
        self._news = threading.Event()
        self._ends_at = math.inf
        self._is_cut_short = False
        self._linked: set[str] = set()
        self._large: list[Candidate] = []
        self._obtained: dict[str, Entry] = {}

    def follow_seed(self, seed: str, target: str) -> None:
        """Take in the address to which a seed led the capture. Call it before `run`."""
        self._state.scope.follow_seed(seed, target)

    def ask(self, ask: Ask) -> None:
        self._inbox.append(ask)
        self._news.set()

    def switch_off(self, *, at_once: bool = False) -> None:
        """Make `run` return when the queue is empty or, with `at_once`, after the present request."""
        self._is_cut_short |= at_once
        self._ends_at = min(self._ends_at, time.monotonic() + FINISHING_SECONDS)
        self._news.set()

    def stop(self) -> None:
        super().stop()
        self._news.set()

    def _crawl(self, visitor: Visitor) -> str:
        began = time.monotonic()
        while True:
            self._news.clear()
            is_on = self._ends_at == math.inf
            if self._stop.is_set():
                return ""
            if self._is_cut_short or time.monotonic() > self._ends_at:
                return "stopped"
            if limit := self._limit():
                return limit
            if self._inbox:
                self._answer(visitor, self._inbox.popleft())
            elif self._state.frontier:
                self._follow(visitor, is_on=is_on)
            elif is_on:
                self._news.wait(IDLE_SECONDS)
            elif self._large:
                self._queue_large()
            else:
                return ""
            self.progress.seconds = time.monotonic() - began
            if self._state.has_news or self._recorder.has_news:
                self._recorder.commit(self._state.take_events())
            self._publish(None)

    def _answer(self, visitor: Visitor, ask: Ask) -> None:
        if self.is_closed(ask.url):
            self.results.append(Result(ask, rule="closed"))
        elif ask.method == "GET" and ask.url in self._obtained:
            self.results.append(Result(ask, self._obtained[ask.url]))
        else:
            ending = self._fetch_asked(visitor, ask, self._inbox)
            if isinstance(ending, FetchError):
                self.results.append(Result(ask, rule=ending.rule))
            self._publish(ask)

    def _follow(self, visitor: Visitor, *, is_on: bool) -> None:
        """Visit the next queued URL. A host's pause is waited out here, where a reviewer's request can end the wait."""
        frontier = self._state.frontier
        taken = frontier.take()
        if not isinstance(taken, Candidate):
            self._news.wait(taken)
        elif self.is_closed(taken.url):  # not even the log may name it
            self._state.record("done", taken.url)
        elif rule := self._rule_against(taken):
            self._recorder.missed(taken, Status.BLOCKED, rule)
            self._state.record("done", taken.url)
        elif is_on and _LARGE.search(taken.url):
            self._large.append(taken)
        elif frontier.ready_at > time.monotonic():
            frontier.put_back(taken)
            self._news.wait(frontier.ready_at - time.monotonic())
        else:
            if not taken.is_requisite:
                self._linked.add(taken.url)
            try:
                visitor.visit(taken)
            except Cancelled:
                frontier.put_back(taken)

    def _queue_large(self) -> None:
        for candidate in self._large:
            if candidate.url not in self._obtained:
                self._state.record("revived", candidate)
        self._large.clear()

    def _rule_against(self, candidate: Candidate) -> str:
        if candidate.hops.endswith(Hop.REDIRECT):
            return "action" if link_acts(candidate.url, is_marked=True) else ""
        is_new_page = not candidate.is_requisite and candidate.url not in self._linked
        return "repair-links" if is_new_page and len(self._linked) >= MAX_LINKED_PAGES else ""

    def _publish(self, ask: Ask | None) -> None:
        for candidate, entry in self._recorder.written:
            if entry.method == "GET" and entry.status < 400:
                self._obtained[entry.url] = entry
            self.results.append(Result(ask, entry, page=candidate.via))
        self._recorder.written.clear()
