import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from crawler import politeness
from crawler.explain import explain
from crawler.fetcher import Fetcher
from crawler.http import client
from crawler.log import read_log
from crawler.politeness import LocalGate, pause_after
from tests.crawler.support import articles, asked, engine_for, linking, rules_in, wait_until
from tests.testweb.casebook import GIF, page
from tests.testweb.wire import NOT_FOUND, Raw, Reply


class NotingGate:
    """Notes each pause, and makes nobody wait."""

    def __init__(self):
        self.pauses = []  # before a page

    def enter(self, host, **asking):
        return True

    def leave(self, host, pause, page_pause=0):
        self.pauses.append(max(pause, page_pause))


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


def illustrated(count=3):
    pictures = {f"/{n}.gif": Reply(GIF, "image/gif") for n in range(count)}
    return {"/": page("".join(f'<img src="{path}">' for path in pictures) + '<a href="/next">go</a>'), **pictures}


def pauses_asked(server, folder, monkeypatch, seconds=0.01, delay=None):
    """Run a capture in which each fetch seems to take `seconds`. Return the pause that it asks before each file."""
    pauses, before, fetch = [(0, 0)], {}, Fetcher.fetch

    def timed(fetcher, url, **request):
        before[url.rpartition("/")[2]] = pauses[-1][not url.endswith(".gif")]
        return replace(fetch(fetcher, url, **request), seconds=seconds)

    def leave(_client, _host, pause, requisite_pause, **_):
        pauses.append((min(pause, requisite_pause), pause))

    monkeypatch.setattr(Fetcher, "fetch", timed)
    monkeypatch.setattr(client.Client, "_leave", leave)
    engine_for(server.url(), folder, delay=delay, max_tries=1, options={"gate": NotingGate()}).run()
    return [before[name] for name in ("0.gif", "1.gif", "2.gif", "next")]


@pytest.mark.parametrize(
    ("pages", "options", "expected"),
    [
        ({}, {}, [0, 0, 0, 1]),
        ({"/0.gif": NOT_FOUND}, {}, [0, 0, 0, 1]),
        ({}, {"delay": 0.5}, [0.5] * 4),
        ({"/robots.txt": Reply(b"User-agent: *\nCrawl-delay: 2", "text/plain")}, {}, [2] * 4),
        ({}, {"seconds": 1}, [4, 4, 4, 5]),
        ({"/0.gif": busy()}, {}, [0, 1, 1, 1]),
        ({"/0.gif": busy("403 Forbidden")}, {}, [0, 1, 0, 1]),
    ],
)
def test_requisites_have_no_pause_unless_it_is_fixed_or_the_host_is_slow_or_complains(
    serve, tmp_path, monkeypatch, pages, options, expected
):
    server = serve(illustrated() | pages)
    assert pauses_asked(server, tmp_path, monkeypatch, **options) == pytest.approx(expected, abs=0.01)


def test_requisites_pass_the_pause_between_pages_and_the_next_page_keeps_it(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(politeness, "MIN_PAUSE", 0.3)
    server, followers = serve(illustrated()), []

    class Watched(LocalGate):
        def enter(self, host, **asking):
            followers.append(asking["follows_page"])
            return super().enter(host, **asking)

    engine_for(server.url(), tmp_path, delay=None, options={"gate": Watched()}).run()
    assert followers == [False, False, True, True, True, False]
    assert min(gaps(server)[0], gaps(server)[-1]) >= 0.3
