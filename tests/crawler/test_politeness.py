import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from crawler.explain import explain
from crawler.http import client
from crawler.log import read_log
from crawler.politeness import LocalGate, pause_after
from tests.crawler.support import articles, asked, engine_for, linking, rules_in, wait_until
from tests.testweb.casebook import page
from tests.testweb.wire import Raw, Reply


class NotingGate:
    """Notes each pause, and makes nobody wait."""

    def __init__(self):
        self.pauses = []

    def enter(self, host, *, priority, cancel):
        return True

    def leave(self, host, pause):
        self.pauses.append(pause)


def gaps(server):
    return [later.began - earlier.ended for earlier, later in itertools.pairwise(server.log)]


def busy(status="503 Busy", **headers):
    return Reply(status=status, headers={name.replace("_", "-"): value for name, value in headers.items()})


def test_the_pause_is_a_second_or_more_for_a_slow_host_unless_it_is_fixed(serve, tmp_path):
    assert [pause_after(seconds, None) for seconds in (0.01, 2, 60)] == [1, 10, 30]
    assert pause_after(60, 0.5) == 0.5
    server, gate = serve({"/": Raw([0.3, page("slow").encode()])}), NotingGate()
    engine_for(server.url(), tmp_path, delay=None, options={"gate": gate}).run()
    assert gate.pauses[0] >= 1
    assert gate.pauses[1] >= 1.5


@pytest.mark.parametrize("shared", [True, False])
def test_captures_that_share_a_gate_never_hurry_a_host(serve, tmp_path, shared):
    server, gate = serve(articles(1), latency=0.01), LocalGate()
    options = {"gate": gate} if shared else {}
    engines = [engine_for(server.url(), tmp_path / str(n), delay=0.05, options=options) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert all(outcome.seeds[0].captured for outcome in pool.map(lambda engine: engine.run(), engines))
    assert (min(gaps(server)) >= 0.05) == shared


def test_the_gate_lets_the_lowest_priority_go_first_and_can_be_left_waiting():
    gate, never, cancel, order = LocalGate(), threading.Event(), threading.Event(), []
    gate.enter("host", priority=0, cancel=never)

    def take_turn(priority):
        if gate.enter("host", priority=priority, cancel=cancel if priority == 0 else never):
            order.append(priority)
            gate.leave("host", 0)

    with ThreadPoolExecutor(4) as pool:
        turns = [pool.submit(take_turn, priority) for priority in (0, 3, 1, 2)]
        wait_until(lambda: len(gate._hosts["host"].lines[False]) == 4)
        cancel.set()
        turns[0].result()
        gate.leave("host", 0)
    assert order == [1, 2, 3]


def test_crawl_delay_holds_from_the_first_page_even_with_no_pause(serve, tmp_path):
    server = serve({"/robots.txt": Reply(b"User-agent: *\nCrawl-delay: 0.2", "text/plain"), **articles(1)})
    engine_for(server.url(), tmp_path).run()
    assert len(server.log) == 3
    assert min(gaps(server)) >= 0.2


def test_retry_after_closes_the_whole_host_and_the_url_is_tried_again(serve, tmp_path):
    replies = iter([busy(Date="Tue, 05 Nov 2002 10:00:00 GMT", Retry_After="Tue, 05 Nov 2002 10:00:01 GMT")])
    server = serve({**articles(2), "/0": lambda request: next(replies, page("now"))})
    engine_for(server.url(), tmp_path).run()
    assert sorted(asked(server)[2:]) == ["/0", "/0", "/1"]
    assert gaps(server)[2] >= 1
    line = next(read_log(tmp_path, server.url("/0")))
    assert (line.status, line.annotations, explain("2t")) == (200, ("2t",), "It was tried 2 times.")


def test_a_very_long_retry_after_is_not_waited_for(serve, tmp_path):
    server, gate = serve({"/": busy("429 Slow down", Retry_After="86400")}), NotingGate()
    seed = engine_for(server.url(), tmp_path, options={"gate": gate}).run().seeds[0]
    assert (seed.status, gate.pauses[-1], asked(server).count("/")) == (429, 300, 1)
    assert "longer pause" in seed.problem


def test_the_last_failure_is_what_is_kept(serve, tmp_path):
    lying = Raw([b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nshort"])
    server = serve({"/": linking("/busy", "/lying", "/dropped"), "/busy": busy(), "/dropped": None, "/lying": lying})
    engine = engine_for(server.url(), tmp_path, max_tries=2)
    engine.run()
    assert {(line.status, line.annotations) for line in list(read_log(tmp_path))[2:]} == {
        (503, ("2t",)),
        (200, ("2t", "disconnectTrunc")),
        (-3, ("rule:connection-lost", "2t")),
    }
    assert engine.progress.errors == 2


def test_a_failing_host_is_backed_off_from_until_it_recovers(serve, tmp_path):
    server, gate = serve(articles(7) | {f"/{n}": busy() for n in range(6)}), NotingGate()
    engine_for(server.url(), tmp_path, max_tries=1, options={"gate": gate}).run()
    assert gate.pauses == [0, 0, 0, 0, 0.2, 0.4, 0.8, 1.6, 0]


def test_a_host_that_has_gone_silent_is_given_up(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "GIVE_UP_AFTER", 2)
    server = serve({"/": linking(*"abcd"), "/robots.txt": page(""), "*": Raw([60])})
    engine_for(server.url(), tmp_path, max_tries=1, stall_seconds=0.3).run()
    assert list(rules_in(tmp_path).values()) == ["timeout", "timeout", "host-given-up", "host-given-up"]


def test_one_hosts_pause_is_spent_on_another(serve, tmp_path):
    server = serve(pages := {"*": page("")})
    pages["/"] = page("".join(f'<img src="{server.url(f"/{n}.gif", f"127.0.0.{h}")}">' for h in (2, 3) for n in "ab"))
    engine_for(server.url(), tmp_path, delay=0.2).run()
    assert [request.host[-1] for request in server.log[2:4]] == ["2", "3"]
