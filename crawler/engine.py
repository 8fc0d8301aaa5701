"""One capture, from its seeds to its closed files."""

import math
import threading
import time
from collections import Counter, deque
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from crawler import log, reports, rules
from crawler.asks import Ask
from crawler.capture import journal, seeds
from crawler.capture.admission import Admission, Ranker
from crawler.capture.cpu_turns import computing
from crawler.capture.recall import Recall
from crawler.capture.recorder import Recorder
from crawler.capture.revalidation import Revalidator
from crawler.capture.state import State
from crawler.capture.visits import Visitor
from crawler.earlier import Earlier
from crawler.explain import explain
from crawler.fetcher import Credentials, Fetcher
from crawler.frontier import Candidate, Tier
from crawler.guard import Guard
from crawler.http import proxy_replies
from crawler.http.client import Client, HostTaken, TryLater
from crawler.http.shared_cache import SharedCache
from crawler.http.sharing import Sharing
from crawler.outcome import SIGN_IN_FAILED, UNCONFIRMED, Outcome, Progress, SeedResult, read_outcome
from crawler.politeness import Gate, LocalGate
from crawler.settings import Rule, Settings
from crawler.shortages import raise_if_shortage
from crawler.statuses import Cancelled, FetchError, Status
from crawler.traps.report import write_traps
from crawler.urls import host_of, origin_of
from crawler.warc.writer import Original, WarcWriter

if TYPE_CHECKING:
    from crawler.embeds.taker import Taker
    from crawler.signin.keeper import Keeper

__all__ = ["Credentials", "Engine", "Outcome", "Progress", "SeedResult"]

NEAR_LIMIT = 0.75  # from this share of its time or bytes, a capture finishes its pages before it begins others
LONG_PAUSE = 5  # seconds; a capture that waits out a longer pause at its own host needs no place meanwhile
LONG_WAIT = 0.25  # the same, of waiting behind other captures or for another host
MIN_GRACE = 600  # seconds; pauses at other hosts are free of the time limit up to its own length, and at least this

_LEFT_STATUS = {"max_urls": Status.OVER_QUOTA, "max_bytes": Status.OVER_QUOTA, "max_seconds": Status.OVER_TIME}


class Engine:
    """Captures into `folder`, in WARC files whose names begin with `name`. Each Engine runs once.

    `run` does the work in the calling thread. `stop`, `exclude` and `progress` are for other threads.
    It carries on from what `folder` holds or, if that is nothing, from `resume_from`, which it never changes.
    `originals` maps the payload digests of the site's earlier captures to their records.
    `earlier` has the files of which the hosts are only asked whether they have changed.
    `lessons` are those in the outcome of the site's last capture.
    `credentials` are for basic authentication or, if they are a `SignIn`, for signing in. Nothing is then shared.
    `rank` orders the frontier, lowest first, in place of breadth first.
    Captures with the same `cache` folder fetch a robots.txt or a fresh requisite once for all of them.
    `remembered` are the requests of the site's repairs, which are made again.
    A long crawl.log is compressed at the end, unless `plain_log` is set.
    With `awaits_proxy`, a proxy that fails the site as a whole counts as being down, and ends the run.
    """

    _recorder_class: type[Recorder] = Recorder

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
        credentials: Credentials | None = None,
        resume_from: Path | None = None,
        rank: Ranker | None = None,
        plain_log: bool = False,
        lessons: Mapping[str, int] | None = None,
        cache: SharedCache | None = None,
        earlier: Earlier | None = None,
        remembered: Iterable[Ask] = (),
        awaits_proxy: bool = False,
    ) -> None:
        if awaits_proxy:
            guard = replace(guard, is_outage=self._costs_the_site)
        self.progress = Progress()
        self.only_renders = False  # all that can be fetched without a browser has been
        self._settings, self._folder, self._resume_from = settings, folder, resume_from
        self._rank = rank
        self._plain_log = plain_log
        self._stop = threading.Event()
        self._visitor: Visitor | None = None
        self._taker: Taker | None = None
        self._new_rules: deque[Rule] = deque()
        self._lessons = lessons or {}
        self._state = State(settings, self.progress, self._lessons)
        originals = dict(originals or {})
        self._warcs = WarcWriter(folder, name, settings, originals, self._stop)
        self._guard, self._credentials = guard, credentials
        gate = gate or LocalGate()
        self._keeper = self._make_keeper(gate, priority)
        if self._keeper:  # what a member gets is not what anyone else got
            cache = earlier = None
        self._remembered = [ask for ask in remembered if self._keeper or not ask.is_for_members]
        self._recall = Recall((), ())
        self._revalidator = Revalidator(earlier or Earlier(), originals, folder, self._stop)
        self._fetcher = self._make_fetcher(self._stop)
        sharing = Sharing(cache, settings, guard, folder, has_password=bool(credentials)) if cache else None
        on_pause = self._state.frontier.rest
        self._client = Client(settings, self._fetcher, gate, priority, self._stop, on_pause, sharing)
        self._resting_until = -math.inf
        self._grace = max(settings.max_seconds, MIN_GRACE)

    @property
    def is_waiting(self) -> bool:
        """Return whether the capture has begun, and has nothing to do but wait for a host. Any thread may ask."""
        now = time.monotonic()
        is_in_line = self._client.in_line_from + LONG_WAIT < now and not self._state.frontier.has_other_work
        return self.progress.urls > 0 and (is_in_line or now < self._resting_until)

    def stop(self) -> None:
        """Make `run` close its files and return within 10 seconds. The capture can be resumed."""
        self._stop.set()
        if self._visitor:
            self._visitor.wake()

    def exclude(self, rule: Rule) -> None:
        """Add an exclusion, which also covers what is queued and outlasts a pause. Raises BadRuleError."""
        self._new_rules.append(rules.make_rule("exclude", rule["kind"], rule["value"], rule["source"]))

    def run(self) -> Outcome:
        """Run the capture. A disk that fills gives the limit "disk".

        Raises OSError if the folder cannot be set up, and ProxyDownError, after which the capture can be resumed.
        """
        return self._run(fetch=True)

    def finish(self) -> Outcome:
        """End a stopped or crashed capture for good, without fetching more. Call it in place of `run`."""
        return self._run(fetch=False)

    def _costs_the_site(self, url: str, rule: str) -> bool:
        """Return whether the proxy's failure at a URL would cost a seed, or all that is left at a seed's host."""
        seeds = [*self._settings.seeds, *list(self._state.answers)]
        origins = {origin_of(seed) for seed in seeds}
        if rule in (proxy_replies.UNREACHABLE, proxy_replies.NO_NAMES):
            return origin_of(url) in origins
        return url in seeds or url.removesuffix("/robots.txt") in origins

    def _make_keeper(self, gate: Gate, priority: int) -> "Keeper | None":
        if not self._credentials:
            return None
        from crawler.signin.credentials import SignIn  # few captures need these, which are slow to load
        from crawler.signin.keeper import Keeper

        if not isinstance(self._credentials, SignIn):
            return None
        return Keeper(self._credentials, self._settings, self._guard, gate, priority, self._folder)

    def _make_fetcher(self, cancel: threading.Event) -> Fetcher:
        if self._keeper:
            return self._keeper.make_fetcher(cancel)
        settings = self._settings
        fetcher = Fetcher(
            self._guard, settings.user_agent, cancel=cancel, stall_seconds=settings.stall_seconds, spool=self._folder
        )
        if self._credentials:
            fetcher.sign_in(self._credentials, settings.seeds)
        return fetcher

    def _make_visitor(self) -> Visitor:
        fetching = self._fetcher.cookies, self._client, self._revalidator
        parts = self._settings, self._state, self._admission, self._recorder, *fetching, self._stop
        if self._settings.engine == "plain":
            return Visitor(*parts)
        from crawler.browser.visits import BrowsingVisitor  # a plain capture need not pay for loading it

        return BrowsingVisitor(*parts, folder=self._folder, make_fetcher=self._make_fetcher)

    def _run(self, *, fetch: bool) -> Outcome:
        self._folder.mkdir(parents=True, exist_ok=True)
        sizes = journal.recover(self._folder, self._resume_from)
        if finished := read_outcome(self._folder):
            vars(self.progress).update(vars(finished[1]))
            return finished[0]
        self._recorder = self._recorder_class(self._folder, self._warcs, self._settings.warc_bytes, sizes)
        self._admission = Admission(self._settings, self._state, self._recorder, self._rank, self._keeper)
        if sizes:
            self._restore()
        self._recall = Recall(self._remembered, self._state.recalled)
        self._recorder.commit([("settings", self._settings.to_json()), *self._state.take_events()])
        try:
            with closing(self._recorder), closing(self._fetcher), closing(self._make_visitor()) as visitor:
                self._visitor = visitor
                visitor.recall = self._recall
                limit = self._crawl_signed_in(visitor) if fetch else ""
            with computing(brief=self.progress.urls + self.progress.queued < 200):
                return self._end(limit, for_good=not fetch or bool(limit) or not self._left())
        except OSError as error:
            raise_if_shortage(error)
            return self._end_without_room(error)

    def _restore(self) -> None:
        for event in journal.read_events(self._folder):
            self._state.apply(event)
        self._revalidator.unreliable |= self._state.unreliable
        self._admission.resume((line.url, line.rule) for line in log.read_log(self._folder, "rule:"))
        self.progress.queued = self._left()

    def _left(self) -> int:
        state = self._state
        return len(state.frontier) + len(state.trials) + len(self._recall) + len(state.players)

    def _crawl_signed_in(self, visitor: Visitor) -> str:
        """Do as `_crawl` does, after signing in if there is a sign-in."""
        keeper = self._keeper
        if not keeper:
            return self._crawl(visitor)
        limit = ""
        with suppress(Cancelled):
            keeper.begin(self._stop, resumes=self.progress.urls > 0)
            limit = self._crawl(visitor)
            if not keeper.error and not self._stop.is_set():
                with visitor.unlocked():
                    keeper.confirm(self._stop)
        return SIGN_IN_FAILED if keeper.error else limit

    def _crawl(self, visitor: Visitor) -> str:
        """Visit URLs until none is left or the capture must end. Return the limit that was reached, if any."""
        state, frontier = self._state, self._state.frontier
        began = time.monotonic() - self.progress.seconds
        while not self._stop.is_set() and (
            visitor.is_busy() or frontier or self._recall.release_rest() or state.players
        ):
            if limit := self._limit():
                return limit
            while self._new_rules:
                state.record("rule", self._new_rules.popleft())
            self.only_renders = not frontier and not self._recall.ready
            if state.players and self._is_time_for_films(visitor):
                self._take_film(visitor)
            elif self.only_renders or visitor.needs_the_room():
                visitor.wait(self._settings.max_seconds - self.progress.seconds)
            elif self._recall.ready:
                self._repeat(visitor, self._recall.ready.popleft())
            else:
                self._step(visitor)
            self.progress.seconds = time.monotonic() - began - state.seconds_excused
            self.progress.queued = self._left()
            if state.has_news or self._recorder.has_news:
                self._recorder.commit(state.take_events())
        self._recorder.commit([("rule", rule) for rule in self._new_rules.copy()] + state.take_events())
        return ""

    def _step(self, visitor: Visitor) -> None:
        """Visit the next URL, or wait for one. Idle time behind other captures or for another host is excused."""
        state, frontier = self._state, self._state.frontier
        taken = frontier.take(finish_pages=self._is_near_limit())
        began = time.monotonic()
        in_line_before = self._client.seconds_in_line
        pause = 0 if frontier.has_other_work else frontier.ready_at - began
        is_elsewhere = pause > 0 and self._is_elsewhere(frontier.awaited)
        self._resting_until = frontier.ready_at if pause > (LONG_WAIT if is_elsewhere else LONG_PAUSE) else -math.inf
        if isinstance(taken, Candidate):
            try:
                visitor.visit(taken)
            except Cancelled:
                frontier.put_back(taken)
        else:
            time_left = self._settings.max_seconds - self.progress.seconds
            visitor.wait(min(taken, time_left + (self._grace if is_elsewhere else 0)))
        if is_elsewhere:
            excused = min(pause, time.monotonic() - began, self._grace)
            self._grace -= excused
            state.seconds_excused += excused
        if not frontier.has_other_work:
            state.seconds_excused += self._client.seconds_in_line - in_line_before

    def _repeat(self, visitor: Visitor, ask: Ask) -> None:
        """Make a remembered request, unless the capture has come to its address by itself."""
        if ask.method == "GET" and self._state.frontier.tier(ask.url) == Tier.DONE:
            return
        ending = self._fetch_asked(visitor, ask, self._recall.ready)
        if ending is not None:
            self._state.record("recalled", ask.id, isinstance(ending, int) and ending < 400)

    def _fetch_asked(self, visitor: Visitor, ask: Ask, queue: deque[Ask]) -> int | FetchError | None:
        """Return the answer's status, or why there is none. None says that the request has gone back to its queue."""
        try:
            return visitor.visit_asked(ask)
        except FetchError as error:
            return error
        except TryLater as later:
            visitor.wait(min(later.seconds, LONG_PAUSE))
        except (HostTaken, Cancelled):
            pass
        queue.append(ask)
        return None

    def _is_time_for_films(self, visitor: Visitor) -> bool:
        """Embedded films come last, so that they hold up no page, unless a limit would then cut them off."""
        frontier = self._state.frontier
        if not frontier and not self._recall.ready and not visitor.is_busy():
            return True
        is_near = self._is_near_limit() or self.progress.urls >= NEAR_LIMIT * self._settings.max_urls
        return is_near and not frontier.urgent_count

    def _take_film(self, visitor: Visitor) -> None:
        from crawler.embeds.taker import Taker  # most captures meet no player

        self.only_renders = False
        self._resting_until = -math.inf
        parts = self._settings, self._state, self._recorder, self._client, visitor, self._stop, self._folder
        self._taker = self._taker or Taker(*parts)
        self._taker.step()

    def _is_elsewhere(self, candidate: Candidate | None) -> bool:
        return bool(candidate and candidate.is_requisite and not self._state.scope.is_own_host(candidate.url))

    def _is_near_limit(self) -> bool:
        settings, progress = self._settings, self.progress
        return (
            progress.urls + self._state.frontier.urgent_count >= settings.max_urls
            or progress.bytes >= NEAR_LIMIT * (settings.max_bytes or math.inf)
            or progress.seconds >= NEAR_LIMIT * settings.max_seconds
        )

    def _limit(self) -> str:
        settings, progress = self._settings, self.progress
        if self._keeper and self._keeper.error:
            return SIGN_IN_FAILED
        # The smallest limit still leaves room for a seed after its robots.txt.
        if progress.urls >= settings.max_urls and self._state.answers:
            return "max_urls"
        if settings.max_bytes is not None and progress.bytes >= settings.max_bytes:
            return "max_bytes"
        return "max_seconds" if progress.seconds >= settings.max_seconds else ""

    def _end(self, limit: str, *, for_good: bool) -> Outcome:
        state = self._state
        if for_good:
            for candidate, suspicion in state.learner.abandoned():
                self._admission.drop(candidate, suspicion)
            for candidate in state.frontier:
                self._recorder.missed(candidate, _LEFT_STATUS.get(limit, Status.BLOCKED), limit or "stopped")
            for candidate in state.trials:
                self._recorder.missed(candidate, _LEFT_STATUS.get(limit, Status.BLOCKED), "not-rendered")
            for player in state.players:
                self._recorder.missed(player.record, _LEFT_STATUS.get(limit, Status.BLOCKED), limit or "stopped")
            self._recorder.write_lines()
        outcome = self._outcome(limit)
        outcome.steps = [asdict(report) for report in state.step_reports]
        self._report(outcome)
        if for_good:
            ending = {"outcome": asdict(outcome), "progress": vars(self.progress)}
            self._recorder.seal(ending, plain_log=self._plain_log)
        return outcome

    def _end_without_room(self, error: OSError) -> Outcome:
        """End after a failed write. What was completed stays valid, and can be resumed once there is room."""
        self._recorder.roll_back()
        self._state = State(self._settings, self.progress, self._lessons)
        self._restore()
        outcome = self._outcome("disk")
        outcome.problem = (
            f"The capture could not write to {self._folder} ({error.strerror or error}). What it had is safe. "
            "Make room on that disk, then resume it or capture the site again."
        )
        with suppress(OSError):
            if waiting := next(iter(self._state.frontier), None):
                self._recorder.missed(waiting, Status.BLOCKED, "disk")
            self._recorder.write_lines()
            self._report(outcome)
        return outcome

    def _outcome(self, limit: str) -> Outcome:
        left = self.progress.queued = self._left()
        results = [seeds.result_for(seed, self._state.answers) for seed in dict.fromkeys(self._settings.seeds)]
        remaining = "1 URL was" if left == 1 else f"{left:,} URLs were"
        advice = f"{remaining} left. Raise the limit, or exclude what is not wanted."
        problems = [f"{explain(limit)} {advice}" if limit else ""]
        keeper = self._keeper
        if keeper and keeper.error:
            problems = [str(keeper.error)]
            for result in (each for each in results if not each.status):
                result.problem = "Signing in failed."
        elif keeper and keeper.result == UNCONFIRMED and (limit or not left):
            problems.append(explain("sign-in-unconfirmed"))
        if self._settings.engine != "plain":
            from crawler.browser.visits import rendering_problems

            problems += rendering_problems(self._folder)
        problem = " ".join(filter(None, problems))
        learnt = self._state.trials.lessons(), sorted(self._revalidator.unreliable)
        outcome = Outcome(
            results, limit, bool(left) and not limit, left, problem, *learnt, keeper.result if keeper else ""
        )
        outcome.recalled = sorted(self._state.recalled.items())
        return outcome

    def _report(self, outcome: Outcome) -> None:
        remaining = Counter(host_of(candidate.url) for candidate in self._state.frontier)
        reports.write_reports(self._folder, outcome.seeds, remaining)
        write_traps(self._folder, self._state.learner.traps.values())
