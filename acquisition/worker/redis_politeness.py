"""A host's turn and its pause, shared by every worker through Redis."""

import logging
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
_ENTER = """
local key, priority = KEYS[2], tonumber(ARGV[4])
local holder, promised = unpack(redis.call('HMGET', key, 'holder', 'next'))
local my_turn = promised == me or number(key, 'next_until') < now or priority < number(key, 'next_priority')
local wait = math.max(number(key, 'opens'), tonumber(redis.call('GET', KEYS[1]))) - now
if wait <= 0 and my_turn and (holder == me or number(key, 'held') < now) then
    redis.call('HDEL', key, 'next', 'next_until')
    take(key)
    keep(key)
    return 0
end
if my_turn then redis.call('HSET', key, 'next', me, 'next_priority', priority, 'next_until', now + 2) end
keep(key)
return math.ceil(1000 * (wait > 0 and wait or ARGV[5]))
"""
_LEAVE = """
local key = KEYS[2]
if redis.call('HGET', key, 'holder') == me then redis.call('HDEL', key, 'holder', 'held') end
redis.call('HSET', key, 'pause', ARGV[4])
close(key, ARGV[4])
keep(key)
"""
# For each key, the seconds that its host is still to rest, or "held".
_REMIND = """
for n = 2, #KEYS do
    local key, seconds = KEYS[n], tonumber(ARGV[n + 2])
    if seconds then close(key, seconds) else take(key) end
    keep(key)
end
"""
_SETTLED_AT = "gleanery:gates-settled-at"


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

    def enter(self, host: str, *, priority: int, cancel: threading.Event) -> bool:
        while self._local.enter(host, priority=priority, cancel=cancel):
            try:
                wait = self._enter([_SETTLED_AT, _key(host)], self._arguments(priority, POLL_SECONDS)) / 1000
            except redis.RedisError:
                wait = BEAT_SECONDS
            if not wait:
                self._held.add(host)
                return True
            self._local.leave(host, min(wait, BEAT_SECONDS))  # meanwhile, a more urgent capture may come first
        return False

    def leave(self, host: str, pause: float) -> None:
        with self._lock:
            self._held.discard(host)
            self._resting[host] = time.monotonic() + pause
        with suppress(redis.RedisError):  # the turn lapses, and the next beat posts the pause
            self._leave([_SETTLED_AT, _key(host)], self._arguments(pause))
        self._local.leave(host, pause)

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
            except redis.RedisError as error:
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
