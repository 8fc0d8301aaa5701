"""A host's turn and its pause, shared by every worker through Redis."""

import logging
import math
import secrets
import threading
import time
from contextlib import suppress

import redis

from crawler.politeness import LocalGate

BEAT_SECONDS = 1.0
HOLD_SECONDS = 15.0  # a dead worker's turn lapses after this, and the host's usual pause
SETTLE_SECONDS = 5.0  # after Redis has lost its memory, the workers have this long to say what they hold
POLL_SECONDS = 0.05
PROMISE_SECONDS = 2.0

log = logging.getLogger(__name__)

# Every script goes by Redis's clock, so the workers' clocks need not agree. Times are in seconds.
_PRELUDE = """
local clock = redis.call('TIME')
local now, me, hold = clock[1] + clock[2] / 1e6, ARGV[1], tonumber(ARGV[2])
redis.call('SET', KEYS[1], now + ARGV[3], 'NX')
local function number(key, field) return tonumber(redis.call('HGET', key, field)) or 0 end
local function keep(key)
    redis.call('EXPIRE', key, math.ceil(600 + math.max(number(key, 'opens') - now, number(key, 'pause'))))
end
local function take(key) redis.call('HSET', key, 'holder', me, 'held', now + hold + number(key, 'pause')) end
local function close(key, seconds) redis.call('HSET', key, 'opens', math.max(number(key, 'opens'), now + seconds)) end
"""
# Returns the milliseconds to wait, or 0 for "go". Whoever must wait reserves the next turn, unless that is promised.
# Pages and what follows them each have a promise, and a page goes first once the pause between pages is over.
_ENTER = """
local key, priority, follows_page = KEYS[2], tonumber(ARGV[4]), ARGV[6] == '1'
local line = follows_page and 'follower' or 'next'
local function is_mine(of)
    return redis.call('HGET', key, of) == me or number(key, of .. '_until') < now
        or priority < number(key, of .. '_priority')
end
local my_turn = is_mine(line)
local pages_open = number(key, 'pages_open')
local yields = follows_page and pages_open <= now and not is_mine('next')
local wait = math.max(number(key, 'opens'), follows_page and 0 or pages_open, redis.call('GET', KEYS[1])) - now
local is_free = redis.call('HGET', key, 'holder') == me or number(key, 'held') < now
if wait <= 0 and my_turn and is_free and not yields then
    redis.call('HDEL', key, line, line .. '_until')
    take(key)
    keep(key)
    return 0
end
if my_turn then redis.call('HSET', key, line, me, line .. '_priority', priority, line .. '_until', now + ARGV[7]) end
keep(key)
return math.ceil(1000 * (wait > 0 and wait or ARGV[5]))
"""
_LEAVE = """
local key = KEYS[2]
if redis.call('HGET', key, 'holder') == me then redis.call('HDEL', key, 'holder', 'held') end
redis.call('HSET', key, 'pause', math.max(ARGV[4], ARGV[5]))
redis.call('HSET', key, 'pages_open', math.max(number(key, 'pages_open'), now + ARGV[5]))
close(key, ARGV[4])
keep(key)
"""
# For each key, the seconds that its host is still to rest, or "held". A turn that lapsed and went to another stays so.
_REMIND = """
for n = 2, #KEYS do
    local key, seconds = KEYS[n], tonumber(ARGV[n + 2])
    if seconds then close(key, seconds)
    elseif redis.call('HGET', key, 'holder') == me or number(key, 'held') < now then take(key) end
    keep(key)
end
"""
_SETTLED_AT = "gleanery:gates-settled-at"
_NO_ANSWER = (redis.RedisError, OSError)  # the client passes some of the system's errors on as they are


class RedisGate:
    """A `crawler.politeness.Gate` that errs on the side of waiting: while Redis is away, no request goes out.

    A process's own captures queue in a LocalGate, so that only the first in line for each host asks Redis.
    Redis is only a noticeboard. Each worker knows its own turns and pauses, and posts them again at every beat.
    """

    def __init__(self, url: str) -> None:
        pool = redis.BlockingConnectionPool.from_url(url, max_connections=8, timeout=5, socket_timeout=5)
        self._redis = redis.Redis(connection_pool=pool)
        self._enter, self._leave, self._remind = (
            self._redis.register_script(_PRELUDE + script) for script in (_ENTER, _LEAVE, _REMIND)
        )
        self._me = secrets.token_hex(8)
        self._local = LocalGate()
        self._lock = threading.Lock()  # so that a beat cannot post a turn that has just been given back
        self._held: set[str] = set()
        self._resting: dict[str, float] = {}  # until when, by this process's clock
        self._closing = threading.Event()
        self._keeper = threading.Thread(target=self._keep, name="gate", daemon=True)
        self._keeper.start()

    def close(self) -> None:
        self._closing.set()
        self._keeper.join()
        self._redis.connection_pool.disconnect()

    def enter(
        self,
        host: str,
        *,
        priority: int,
        cancel: threading.Event,
        follows_page: bool = False,
        seconds: float = math.inf,
        since: float | None = None,
    ) -> bool:
        deadline = time.monotonic() + seconds
        since = since or time.monotonic()
        while self._local.enter(
            host, priority=priority, cancel=cancel, follows_page=follows_page, seconds=seconds, since=since
        ):
            promise = min(PROMISE_SECONDS, deadline - time.monotonic())  # or the host would be kept for one who left
            arguments = self._arguments(priority, POLL_SECONDS, int(follows_page), promise)
            try:
                wait = self._enter([_SETTLED_AT, _key(host)], arguments) / 1000
            except _NO_ANSWER:
                wait = BEAT_SECONDS
            if not wait:
                self._held.add(host)
                return True
            wait = min(wait, BEAT_SECONDS)  # meanwhile, a more urgent capture may come first
            self._local.leave(host, wait if follows_page else 0, wait)
            seconds = deadline - time.monotonic()
        return False

    def leave(self, host: str, pause: float, page_pause: float = 0) -> None:
        with self._lock:
            self._held.discard(host)
            self._resting[host] = time.monotonic() + pause
        with suppress(*_NO_ANSWER):  # the turn lapses, and the next beat posts the pause
            self._leave([_SETTLED_AT, _key(host)], self._arguments(pause, page_pause))
        self._local.leave(host, pause, page_pause)

    def _arguments(self, *more: float | str) -> list[float | str]:
        return [self._me, HOLD_SECONDS, SETTLE_SECONDS, *more]

    def _keep(self) -> None:
        was_away = False
        while not self._closing.is_set():
            try:
                if was_away:  # it may have come back with an old copy of its memory
                    self._redis.delete(_SETTLED_AT)
                self._beat()
                was_away = False
            except _NO_ANSWER as error:
                if not was_away:
                    log.warning("Redis does not answer (%s). Captures wait until it does.", error)
                was_away = True
            self._closing.wait(BEAT_SECONDS)

    def _beat(self) -> None:
        with self._lock:
            now = time.monotonic()
            self._resting = {host: until for host, until in self._resting.items() if until > now}
            # A short pause is over before Redis could have forgotten it and settled again.
            long = {host: until - now for host, until in self._resting.items() if until - now > SETTLE_SECONDS / 2}
            notices: dict[str, float | str] = {**long, **dict.fromkeys(self._held.copy(), "held")}
            self._remind([_SETTLED_AT, *map(_key, notices)], self._arguments(*notices.values()))


def _key(host: str) -> str:
    return f"gleanery:gate:{host}"
