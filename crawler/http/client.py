"""Fetching politely: a shared answer or the host's turn, its pause, backing off from it, and trying again."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from crawler.fetcher import Exchange, Fetcher
from crawler.http.freshness import timestamp_in
from crawler.http.robots import crawl_delay_in
from crawler.http.sharing import Share, SharedExchange, Sharing
from crawler.politeness import CANCEL_SECONDS, Gate, pause_after, pause_before_requisite
from crawler.settings import Settings
from crawler.statuses import Cancelled, FetchError, Status
from crawler.urls import host_of

MAX_RETRY_AFTER = 300
MAX_BACK_OFF = 60
RECHECK_SECONDS = 0.5
BACK_OFF_AFTER = 3  # URLs in a row that failed
GIVE_UP_AFTER = 25  # URLs in a row that got no answer at all, which takes a quarter of an hour
WARY_SECONDS = 600  # after a host has failed or complained, its requisites get a page's pause for this long
HEAD_START = 3600  # seconds that a browser counts as having waited

_BUSY = (408, 429, 502, 503, 504)
_MISSING = (404, 410)
_NO_ANSWER = (Status.CONNECT_FAILED, Status.DNS_FAILED, Status.TIMEOUT)


class TryLater(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class HostTaken(Exception):
    """Other captures had the host for longer than this one was willing to wait. No try was spent."""


@dataclass(slots=True)
class _Host:
    """What one capture knows of a host. The times are monotonic."""

    crawl_delay: float = 0
    failures: int = 0
    silences: int = 0
    pause: float = 0  # the latest before a page
    answered_at: float = -math.inf
    wary_until: float = -math.inf
    ready_at: float = -math.inf  # when the pause that this capture asked of the gate is over
    pages_ready_at: float = -math.inf
    held_until: float = -math.inf  # a pause that the gate knows nothing of
    wanted_since: float | None = None  # its place in the host's line


@dataclass(slots=True)
class _Errand:
    """One try at a URL."""

    url: str
    host: str
    is_requisite: bool
    is_robots: bool
    deadline: float  # for getting a turn
    share: Share | None
    conditions: Mapping[str, str] | None
    is_taken: Callable[[str], bool] | None
    request: dict[str, Any]


@dataclass(eq=False, repr=False)
class Client:
    _settings: Settings
    _fetcher: Fetcher
    _gate: Gate
    _priority: int
    _cancel: threading.Event
    _on_pause: Callable[[str, float, float], None]  # told for how long a host is closed to requisites, and to pages
    sharing: Sharing | None = None

    def __post_init__(self) -> None:
        self.tries = 0  # that the latest URL has had
        self.seconds_in_line = 0.0  # spent behind other captures, which leaves out this one's own pauses
        self.in_line_from = math.inf  # the monotonic time from which the present wait counts as that
        self._hosts: defaultdict[str, _Host] = defaultdict(_Host)
        self._earlier_tries: dict[str, int] = {}

    def twin(self, fetcher: Fetcher, cancel: threading.Event) -> "Client":
        """Return a client for another thread of the capture, with the same cookies and knowledge of each host."""
        fetcher.cookies = self._fetcher.cookies
        twin = Client(self._settings, fetcher, self._gate, self._priority, cancel, self._on_pause, self.sharing)
        twin._hosts = self._hosts
        return twin

    def close(self) -> None:
        self._fetcher.close()

    def obey_crawl_delay(self, name: str, seconds: float) -> None:
        """Keep a Crawl-delay, beginning with the pause that follows robots.txt."""
        host = self._hosts[name]
        host.crawl_delay = seconds
        if seconds:
            is_known = host.answered_at > -math.inf  # it is not if the browser asked
            self._hold(name, seconds - (time.monotonic() - host.answered_at if is_known else 0))

    def paces_every_request(self, name: str) -> bool:
        """Return whether a host's pause holds for a browser's requests too: it is fixed, or the host has complained."""
        host = self._hosts[name]
        return not self._is_brisk(host) and bool(self._settings.delay != 0 or host.crawl_delay)

    def enter_for_browser(self, name: str, cancel: threading.Event) -> None:
        """Wait for a turn, from any thread. Browsers are few, so it goes first among equals. Raises Cancelled."""
        cancel.wait(max(0, self._hosts[name].held_until - time.monotonic()))
        if not self._gate.enter(name, priority=self._priority, cancel=cancel, since=time.monotonic() - HEAD_START):
            raise Cancelled

    def leave_for_browser(self, name: str) -> None:
        self._leave(name, max(pause_after(0, self._settings.delay), self._hosts[name].crawl_delay), math.inf)

    def take_turn(self, name: str) -> None:
        """Wait for the host's turn without fetching, for a page that a script shows."""
        host = self._hosts[name]
        self._enter(name)
        host.wanted_since = None
        self._leave(name, host.pause, 0 if self._is_brisk(host) else math.inf)

    def pause_anew(self, name: str) -> None:
        """Start the host's pause again, since a rendered page ends only with its last embedded file."""
        self._hold(name, self._hosts[name].pause)

    def fetch(
        self,
        url: str,
        *,
        is_requisite: bool = False,
        is_robots: bool = False,
        patience: float = math.inf,
        conditions: Mapping[str, str] | None = None,
        is_taken: Callable[[str], bool] | None = None,
        **request: Any,
    ) -> Exchange:
        """Try once, with the arguments of `Fetcher.fetch`. Raises TryLater, or FetchError after the last try.

        A requisite or a robots.txt may be answered from the shared cache. With both flags, it is a robots.txt that is
        read for a requisite's sake. Raises HostTaken if there is neither answer nor turn within `patience` seconds.
        A request with `conditions`, which are headers, may get the whole file, even if its method is HEAD.
        When the host's turn has come, `is_taken` is asked whether someone else is getting the URL meanwhile.
        """
        name = host_of(url)
        self.tries = self._earlier_tries.get(url, 0) + 1
        if self._hosts[name].silences >= GIVE_UP_AFTER:
            self._earlier_tries.pop(url, None)
            message = f"{name} has stopped answering. Capture it again later."
            raise FetchError(Status.RETRIES_USED_UP, message, "host-given-up")
        share = self._share(url, request, is_requisite=is_requisite, is_robots=is_robots)
        deadline = time.monotonic() + patience
        errand = _Errand(url, name, is_requisite, is_robots, deadline, share, conditions, is_taken, request)
        exchange = self._find_or_fetch(errand, share) if share else self._fetch_in_turn(errand)
        self._hosts[name].wanted_since = None
        if isinstance(exchange, SharedExchange):
            self.tries = 1
            self._earlier_tries.pop(url, None)
            ago = time.time() - exchange.began.timestamp() - exchange.seconds
            self._hosts[name].answered_at = max(self._hosts[name].answered_at, time.monotonic() - max(ago, 0))
        return exchange

    def _share(self, url: str, request: dict[str, Any], *, is_requisite: bool, is_robots: bool) -> Share | None:
        if not self.sharing or not (is_requisite or is_robots) or self._fetcher.cookies.header_for(url):
            return None
        if is_robots:
            return self.sharing.robots(url, for_requisite=is_requisite)
        return self.sharing.file(url, request.get("headers") or {}, request["max_bytes"])

    def _find_or_fetch(self, errand: _Errand, share: Share) -> Exchange:
        """Of the captures that want one file, one stands in the host's line, and the others wait for its answer."""
        while True:
            if errand.is_taken and errand.is_taken(errand.url):
                raise TryLater(RECHECK_SECONDS)
            if found := share.find():
                return found
            if not share.is_likely or self.tries > 1:
                return self._fetch_in_turn(errand)
            with share.queueing(self._priority) as left_off:
                if not left_off:
                    return self._fetch_in_turn(errand)
            with self._in_line(errand.host, self._hosts[errand.host].ready_at):
                self._await(left_off, errand.deadline)

    def _await(self, event: threading.Event, deadline: float) -> None:
        while not event.wait(max(0, min(deadline - time.monotonic(), CANCEL_SECONDS))):
            if self._cancel.is_set():
                raise Cancelled
            if time.monotonic() >= deadline:
                raise HostTaken

    def _fetch_in_turn(self, errand: _Errand) -> Exchange:
        host = self._hosts[errand.host]
        self._enter(errand.host, follows_page=errand.is_requisite and self._is_brisk(host), deadline=errand.deadline)
        if errand.is_taken and errand.is_taken(errand.url):
            self._gate.leave(errand.host, 0)
            raise TryLater(RECHECK_SECONDS)
        self._earlier_tries.pop(errand.url, None)
        place = host.wanted_since
        host.wanted_since = None
        try:
            return self._try(errand, host)
        except TryLater:
            self._earlier_tries[errand.url] = self.tries
            host.wanted_since = place  # so one capture finds out whether the host is down, and tells the others
            raise

    def _try(self, errand: _Errand, host: _Host) -> Exchange:
        """Make the request in the turn that is held, and give the turn back."""
        delay = self._settings.delay
        pause = max(pause_after(0, delay), host.crawl_delay)
        wait = max(1, 3 * pause_after(0, delay)) * 3 ** min(self.tries - 1, 3)
        requisite_pause = math.inf
        was_sent = False

        def send() -> Exchange:
            nonlocal was_sent
            was_sent = True
            return self._fetcher.fetch(errand.url, **_with_conditions(errand))

        began = time.monotonic()
        try:
            exchange = errand.share.find_or_fetch(send) if errand.share else send()
        except FetchError as error:
            if not was_sent:
                raise
            if self.tries == 1 and error.status in _NO_ANSWER:
                host.silences += 1
            pause = max(pause, pause_after(time.monotonic() - began, delay), self._back_off(host))
            # Waiting out a timeout is costly, so it gets one more try at most.
            max_tries = min(self._settings.max_tries, 2 if error.status == Status.TIMEOUT else 99)
            if not error.passing or self.tries >= max_tries:
                if errand.share:
                    errand.share.offer_failure(error)
                raise
        else:
            if not was_sent:
                return exchange
            host.silences = 0
            if errand.is_robots and self._settings.robots != "ignore":  # before another capture can have the host
                host.crawl_delay = max(host.crawl_delay, crawl_delay_in(exchange))
            pause = max(pause, pause_after(exchange.seconds, delay), host.crawl_delay)
            asked = _retry_after(exchange)
            if exchange.status in _BUSY:
                rate_limit = wait if exchange.status == 429 and not asked else 0
                pause = max(pause, self._back_off(host), min(asked, MAX_RETRY_AFTER), rate_limit)
            else:
                host.failures = 0
            if self._is_brisk(host) and _is_untroubled(exchange):
                requisite_pause = pause_before_requisite(exchange.seconds, exchange.size)
            if self.tries >= self._tries_for(exchange, asked):
                if errand.share:
                    errand.share.offer_failure(exchange)
                return exchange
            exchange.body.close()
            wait = asked or wait
        finally:
            if was_sent:
                self._leave(errand.host, pause, requisite_pause, was_page=not errand.is_requisite)
            else:
                self._gate.leave(errand.host, 0)
        raise TryLater(wait)

    def _is_brisk(self, host: _Host) -> bool:
        """Return whether requisites may follow a page as they do for a visitor."""
        return self._settings.delay is None and not host.crawl_delay and host.wary_until < time.monotonic()

    def _tries_for(self, exchange: Exchange, asked: float) -> int:
        max_tries = self._settings.max_tries
        if asked:  # a host that says when to come back gets more tries
            return 1 if asked > MAX_RETRY_AFTER else 2 * max_tries - 1
        if exchange.status in _BUSY:
            return max_tries
        stalled = exchange.truncated == "time" and exchange.seconds < 3 * self._settings.stall_seconds
        return min(max_tries, 2) if stalled or exchange.truncated == "disconnect" or exchange.status == 500 else 1

    def _back_off(self, host: _Host) -> float:
        host.failures += self.tries == 1
        host.wary_until = time.monotonic() + WARY_SECONDS
        if host.failures < BACK_OFF_AFTER:
            return 0
        pause = max(0.1, pause_after(0, self._settings.delay))
        return min(pause * 2 ** min(host.failures - BACK_OFF_AFTER + 1, 10), MAX_BACK_OFF)

    def _enter(self, name: str, *, follows_page: bool = False, deadline: float = math.inf) -> None:
        host = self._hosts[name]
        if not follows_page and host.held_until > time.monotonic():
            self._cancel.wait(host.held_until - time.monotonic())
        ready_at = host.ready_at if follows_page else host.pages_ready_at
        with self._in_line(name, ready_at):
            has_turn = self._gate.enter(
                name,
                priority=self._priority,
                cancel=self._cancel,
                follows_page=follows_page,
                seconds=max(deadline, ready_at) - time.monotonic(),
                since=host.wanted_since,
            )
        if not has_turn:
            raise Cancelled if self._cancel.is_set() else HostTaken

    @contextmanager
    def _in_line(self, name: str, ready_at: float) -> Iterator[None]:
        host = self._hosts[name]
        now = time.monotonic()
        host.wanted_since = host.wanted_since or now
        self.in_line_from = max(now, ready_at)
        try:
            yield
        finally:
            # The capture's own browser may have had the host meanwhile.
            self.seconds_in_line += max(0, time.monotonic() - max(self.in_line_from, host.ready_at))
            self.in_line_from = math.inf

    def _leave(self, name: str, pause: float, requisite_pause: float, *, was_page: bool = True) -> None:
        """Give the turn back. A requisite puts off only this capture's next page, or others' might never come."""
        host = self._hosts[name]
        requisite_pause = min(pause, requisite_pause)
        self._gate.leave(name, requisite_pause, pause if was_page else 0)
        now = time.monotonic()
        host.pause = pause
        host.answered_at = now
        host.ready_at = now + requisite_pause
        host.pages_ready_at = max(host.pages_ready_at, now + pause)
        if not was_page and requisite_pause < pause:
            host.held_until = max(host.held_until, now + pause)
        self._on_pause(name, requisite_pause, pause)

    def _hold(self, name: str, seconds: float) -> None:
        host = self._hosts[name]
        host.held_until = max(host.held_until, time.monotonic() + seconds)
        self._on_pause(name, 0 if self._is_brisk(host) else seconds, seconds)


def _with_conditions(errand: _Errand) -> dict[str, Any]:
    if not errand.conditions:
        return errand.request
    if errand.share and errand.share.is_wanted_whole():
        return errand.request | {"method": "GET"}
    return errand.request | {"headers": {**(errand.request.get("headers") or {}), **errand.conditions}}


def _is_untroubled(exchange: Exchange) -> bool:
    return (exchange.status < 400 or exchange.status in _MISSING) and exchange.truncated in ("", "length")


def _retry_after(exchange: Exchange) -> float:
    value = exchange.header("retry-after").strip() if exchange.status in _BUSY else ""
    if value.isdecimal():
        return float(value)
    until = timestamp_in(value)
    # Measured against the host's own clock, where it gives one.
    return max(0, until - (timestamp_in(exchange.header("date")) or time.time())) if until else 0
