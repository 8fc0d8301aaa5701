"""Two gates stand for two workers."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
import redis

from acquisition.worker import redis_politeness
from crawler.politeness import LocalGate
from tests.support.needs import eventually
from tests.support.servers import free_port

NEVER = threading.Event()


@pytest.fixture
def gates(redis_url, monkeypatch):
    for name, seconds in {"BEAT_SECONDS": 0.05, "SETTLE_SECONDS": 0.5, "HOLD_SECONDS": 1.0}.items():
        monkeypatch.setattr(redis_politeness, name, seconds)
    with ExitStack() as stack:
        yield [stack.enter_context(closing(redis_politeness.RedisGate(redis_url))) for _ in range(2)]


def enters_within(seconds, one, host="host", priority=50):
    cancel = threading.Event()
    timer = threading.Timer(seconds, cancel.set)
    timer.start()
    entered = one.enter(host, priority=priority, cancel=cancel)
    timer.cancel()
    return entered


def shortest_gap(gates):
    def visit(one):
        one.enter("host", priority=50, cancel=NEVER)
        began = time.monotonic()
        time.sleep(0.02)
        visited = (began, time.monotonic())
        one.leave("host", 0.1)
        return visited

    with ThreadPoolExecutor(8) as pool:
        visits = sorted(pool.map(visit, gates * 4))
    return min(later[0] - earlier[1] for earlier, later in itertools.pairwise(visits))


def test_a_hosts_pause_holds_across_workers(gates):
    assert shortest_gap(gates) >= 0.099


def test_without_redis_it_would_not():
    assert shortest_gap([LocalGate(), LocalGate()]) < 0.099


def test_the_more_urgent_goes_first_whichever_worker_has_it(gates, redis_url):
    order = []

    def visit(one, priority):
        one.enter("host", priority=priority, cancel=NEVER)
        order.append(priority)
        one.leave("host", 0)

    def promised(priority):
        return redis.from_url(redis_url).hget("gleanery:gate:host", "next_priority") == str(priority).encode()

    with closing(redis_politeness.RedisGate(redis_url)) as holder, ThreadPoolExecutor(2) as pool:
        holder.enter("host", priority=0, cancel=NEVER)
        for one, priority in zip(gates, (70, 10), strict=True):
            pool.submit(visit, one, priority)
            eventually(lambda priority=priority: promised(priority))
        holder.leave("host", 0)
    assert order == [10, 70]


def test_a_flush_loses_neither_a_turn_nor_a_long_pause(gates, redis_url):
    one, other = gates
    for host in ("busy", "resting"):
        one.enter(host, priority=50, cancel=NEVER)
    one.leave("resting", 60)
    redis.from_url(redis_url).flushall()
    assert not enters_within(1.2, other, "busy")
    assert not enters_within(0.2, other, "resting")
    assert enters_within(30, other, "elsewhere")


def test_a_dead_holders_turn_lapses_after_the_hosts_pause(gates):
    dying, other = gates
    dying.enter("host", priority=50, cancel=NEVER)
    dying.leave("host", 0.5)
    dying.enter("host", priority=50, cancel=NEVER)
    began = time.monotonic()
    dying.close()
    assert enters_within(30, other)
    assert time.monotonic() - began > redis_politeness.HOLD_SECONDS + 0.3


def test_no_request_goes_out_while_redis_is_away(caplog):
    with closing(redis_politeness.RedisGate(f"redis://127.0.0.1:{free_port()}/0")) as alone:
        assert not enters_within(0.2, alone)
    assert "Captures wait" in caplog.text


@pytest.mark.parametrize("kind", ["redis", "local"])
def test_a_requisite_passes_the_pause_between_pages_but_no_other(gates, kind):
    one, other = gates if kind == "redis" else [LocalGate()] * 2
    asking = {"priority": 50, "cancel": NEVER}
    one.enter("host", **asking)
    assert not other.enter("host", follows_page=True, seconds=0.1, **asking)
    one.leave("host", 0, 600)
    assert not other.enter("host", seconds=0.1, **asking)
    assert other.enter("host", follows_page=True, seconds=30, **asking)
    other.leave("host", 600)
    assert not one.enter("host", follows_page=True, seconds=0, **asking)


def test_a_worker_that_wakes_does_not_take_its_lapsed_turn_from_another(gates):
    stalled, other = gates
    assert stalled.enter("host", priority=50, cancel=NEVER)
    with stalled._lock:  # so it sends no beat
        assert enters_within(60, other)
    with other._lock:
        stalled._beat()
        assert other._redis.hget(redis_politeness._key("host"), "holder").decode() == other._me


def test_a_host_is_not_kept_for_ever_after_an_error_of_the_system(gates, monkeypatch):
    one = gates[0]
    errors, script = [OSError("Too many open files")], one._enter

    def fail_once(*arguments):
        if errors:
            raise errors.pop()
        return script(*arguments)

    monkeypatch.setattr(one, "_enter", fail_once)
    assert enters_within(60, one) and not errors
