"""Fetching politely: a host's turn, its pause, backing off from it, and trying again."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from crawler.fetcher import Exchange, Fetcher
from crawler.politeness import Gate, pause_after
from crawler.settings import Settings
from crawler.statuses import Cancelled, FetchError, Status
from crawler.urls import host_of

MAX_RETRY_AFTER = 300
MAX_BACK_OFF = 60
RECHECK_SECONDS = 0.5
BACK_OFF_AFTER = 3  # URLs in a row that failed
GIVE_UP_AFTER = 25  # URLs in a row that got no answer at all, which takes a quarter of an hour

_BUSY = (408, 429, 502, 503, 504)
_NO_ANSWER = (Status.CONNECT_FAILED, Status.DNS_FAILED, Status.TIMEOUT)


class TryLater(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


@dataclass(slots=True)
class _Host:
    crawl_delay: float = 0
    failures: int = 0
    silences: int = 0
    pause: float = 0  # the latest
    held_until: float = 0  # for this capture alone


@dataclass(eq=False, repr=False)
class Client:
    _settings: Settings
    _fetcher: Fetcher
    _gate: Gate
    _priority: int
    _cancel: threading.Event
    _on_pause: Callable[[str, float], None]  # told for how long each host is closed

    def __post_init__(self) -> None:
        self.tries = 0  # that the latest URL has had
        self._hosts: defaultdict[str, _Host] = defaultdict(_Host)
        self._earlier_tries: dict[str, int] = {}

    def twin(self, fetcher: Fetcher, cancel: threading.Event) -> "Client":
        """Return a client for another thread of the capture, with the same cookies and knowledge of each host."""
        fetcher.cookies = self._fetcher.cookies
        twin = Client(self._settings, fetcher, self._gate, self._priority, cancel, self._on_pause)
        twin._hosts = self._hosts
        return twin

    def close(self) -> None:
        self._fetcher.close()

    def obey_crawl_delay(self, host: str, seconds: float) -> None:
        self._hosts[host].crawl_delay = seconds
        if seconds > pause_after(0, self._settings.delay):  # the pause that followed robots.txt was too short
            self._enter(host)
            self._leave(host, seconds)

    def take_turn(self, host: str) -> None:
        """Wait for the host's turn without fetching, for a page that a script shows."""
        self._enter(host)
        self._leave(host, self._hosts[host].pause)

    def pause_anew(self, name: str) -> None:
        """Start the host's pause again, since a rendered page ends only with its last embedded file."""
        host = self._hosts[name]
        host.held_until = time.monotonic() + host.pause
        self._on_pause(name, host.pause)

    def fetch(self, url: str, *, is_taken: Callable[[str], bool] | None = None, **request: Any) -> Exchange:
        """Try once, with the arguments of `Fetcher.fetch`. Raises TryLater, or FetchError after the last try.

        When the host's turn has come, `is_taken` is asked whether someone else is getting the URL meanwhile.
        """
        name = host_of(url)
        host = self._hosts[name]
        self.tries = self._earlier_tries.pop(url, 0) + 1
        if host.silences >= GIVE_UP_AFTER:
            message = f"{name} has stopped answering. Capture it again later."
            raise FetchError(Status.RETRIES_USED_UP, message, "host-given-up")
        self._enter(name)
        if is_taken and is_taken(url):
            self._gate.leave(name, 0)
            raise TryLater(RECHECK_SECONDS)
        pause = max(pause_after(0, self._settings.delay), host.crawl_delay)
        wait = max(1, 3 * pause_after(0, self._settings.delay)) * 3 ** min(self.tries - 1, 3)
        began = time.monotonic()
        try:
            exchange = self._fetcher.fetch(url, **request)
        except FetchError as error:
            if self.tries == 1 and error.status in _NO_ANSWER:
                host.silences += 1
            pause = max(pause, pause_after(time.monotonic() - began, self._settings.delay), self._back_off(host))
            # Waiting out a timeout is costly, so it gets one more try at most.
            max_tries = min(self._settings.max_tries, 2 if error.status == Status.TIMEOUT else 99)
            if not error.passing or self.tries >= max_tries:
                raise
        else:
            host.silences = 0
            pause = max(pause, pause_after(exchange.seconds, self._settings.delay))
            asked = _retry_after(exchange)
            if exchange.status in _BUSY:
                rate_limit = wait if exchange.status == 429 and not asked else 0
                pause = max(pause, self._back_off(host), min(asked, MAX_RETRY_AFTER), rate_limit)
            else:
                host.failures = 0
            if self.tries >= self._tries_for(exchange, asked):
                return exchange
            exchange.body.close()
            wait = asked or wait
        finally:
            self._leave(name, pause)
        self._earlier_tries[url] = self.tries
        raise TryLater(wait)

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
        if host.failures < BACK_OFF_AFTER:
            return 0
        pause = max(0.1, pause_after(0, self._settings.delay))
        return min(pause * 2 ** min(host.failures - BACK_OFF_AFTER + 1, 10), MAX_BACK_OFF)

    def _enter(self, host: str) -> None:
        if held_until := self._hosts[host].held_until:
            self._cancel.wait(held_until - time.monotonic())
        if not self._gate.enter(host, priority=self._priority, cancel=self._cancel):
            raise Cancelled

    def _leave(self, host: str, pause: float) -> None:
        self._gate.leave(host, pause)
        self._hosts[host].pause = pause
        self._on_pause(host, pause)


def _retry_after(exchange: Exchange) -> float:
    value = exchange.header("retry-after").strip() if exchange.status in _BUSY else ""
    if value.isdecimal():
        return float(value)
    try:
        until, now = (parsedate_tz(text) for text in (value, value and exchange.header("date")))
        # Measured against the host's own clock, where it gives one.
        return max(0, mktime_tz(until) - (mktime_tz(now) if now else time.time())) if until else 0
    except (ValueError, OverflowError):
        return 0
