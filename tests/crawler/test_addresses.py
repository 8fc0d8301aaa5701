"""A host with several addresses, of which some do not answer."""

import socket
import sys
import threading
from contextlib import ExitStack, closing

import pytest

from crawler.fetcher import Fetcher
from crawler.guard import Guard
from crawler.http import addresses, sockets, time_limits
from crawler.statuses import Cancelled, FetchError, Status
from tests.crawler.support import LOOPBACK
from tests.crawler.test_fetcher import certified
from tests.testweb.casebook import page

GOOD = "127.0.0.1"
OTHERS = [f"127.0.0.{number}" for number in range(11, 17)]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's way of ignoring a connection")


class Network:
    """The addresses of every name, and a note of each attempt to connect."""

    def __init__(self, stack):
        self.addresses = []
        self.tried = []
        self._stack = stack

    def mute(self, address, port):
        """Accept connections, and say nothing."""
        self._stack.enter_context(socket.create_server((address, port)))

    def silence(self, address, port):
        """Ignore attempts to connect, as a listener does whose queue is full."""
        self._stack.enter_context(socket.create_server((address, port), backlog=0))
        assert self._stack.enter_context(socket.socket()).connect_ex((address, port)) == 0


@pytest.fixture
def network(monkeypatch):
    resolve, connect = socket.getaddrinfo, socket.socket.connect
    with ExitStack() as stack:
        network = Network(stack)
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **k: [resolve(a, 0, **k)[0] for a in network.addresses])
        monkeypatch.setattr(socket.socket, "connect", lambda s, to: network.tried.append(to[0]) or connect(s, to))
        monkeypatch.setattr(addresses.experience, "_latest", {})
        monkeypatch.setattr(sockets, "HEAD_START", 0.02)
        yield network


def fetch(url, guard=LOOPBACK, **options):
    with closing(Fetcher(guard, "test", **options)) as fetcher:
        return fetcher.fetch(url)


def test_silent_addresses_do_not_use_up_the_fetch_and_the_good_one_is_remembered(serve, network, monkeypatch):
    server = serve({"/": page("here")})
    for address in OTHERS:
        network.silence(address, server.port)
    network.addresses = [*OTHERS, GOOD]
    assert fetch(server.url("/", "site.test")).address == GOOD
    assert network.tried == [*OTHERS, GOOD]

    network.tried.clear()
    monkeypatch.setattr(sockets, "HEAD_START", 60)
    assert fetch(server.url("/", "site.test")).body.read() == b"here"
    assert network.tried == [GOOD]


def test_a_refusal_starts_the_next_address_at_once(serve, network, monkeypatch):
    monkeypatch.setattr(sockets, "HEAD_START", 60)
    network.addresses = [*OTHERS, GOOD]
    assert fetch(serve({"/": page("here")}).url("/", "site.test")).address == GOOD


def test_the_guard_checks_every_address_even_one_that_has_answered(serve, network):
    server = serve({"/": page("inside")})
    network.silence(OTHERS[0], server.port)
    network.addresses = [OTHERS[0], GOOD, "127.0.0.2"]
    assert fetch(server.url()).address == GOOD
    network.tried.clear()
    assert fetch(server.url("/", "site.test"), Guard.parse(f"{OTHERS[0]}, 127.0.0.2")).address == "127.0.0.2"
    assert network.tried == [OTHERS[0], "127.0.0.2"]


def test_a_host_whose_addresses_are_all_silent_cannot_be_reached(serve, network, monkeypatch):
    monkeypatch.setattr(sockets, "CONNECT_SECONDS", 0.1)
    server = serve({})
    network.addresses = OTHERS[:3]
    for address in network.addresses:
        network.silence(address, server.port)
    with pytest.raises(FetchError, match=r"could not be reached .* \(timed out\)") as failure:
        fetch(server.url("/", "site.test"))
    assert (failure.value.status, failure.value.passing, network.tried) == (Status.CONNECT_FAILED, True, OTHERS[:3])


def test_connecting_can_be_cancelled(serve, network, monkeypatch):
    monkeypatch.setattr(time_limits, "WAKE_SECONDS", 0.02)
    server, cancel = serve({}), threading.Event()
    network.silence(OTHERS[0], server.port)
    threading.Timer(0.05, cancel.set).start()
    with pytest.raises(Cancelled):
        fetch(server.url("/", OTHERS[0]), cancel=cancel)


def test_an_address_that_never_shakes_hands_gives_way(serve, network, monkeypatch, tmp_path):
    monkeypatch.setattr(sockets, "CONNECT_SECONDS", 1.5)
    server = serve({"/": page("here")}, tls=certified(tmp_path, "site.test", 30))
    network.mute(OTHERS[0], server.port)
    network.addresses = [OTHERS[0], GOOD]
    assert fetch(server.url("/", "site.test")).address == GOOD


def test_the_next_try_avoids_an_address_that_accepted_and_then_said_nothing(serve, network):
    server = serve({"/": page("here")})
    network.mute(OTHERS[0], server.port)
    network.addresses = [OTHERS[0], GOOD]
    with pytest.raises(FetchError):
        fetch(server.url("/", "site.test"), stall_seconds=0.2)
    assert fetch(server.url("/", "site.test")).address == GOOD


def test_the_families_take_turns_and_experience_fades(monkeypatch):
    experience = addresses.Experience()
    found = ["2001:db8::1", "2001:db8::2", "2001:db8::3", "192.0.2.1", "192.0.2.2"]
    by_turns = [found[index] for index in (0, 3, 1, 4, 2)]
    assert experience.ordered(found, 80) == by_turns
    experience.note(found[0], 80, answered=False)
    experience.note(found[4], 80, answered=True)
    assert experience.ordered(found, 80) == [found[index] for index in (4, 3, 1, 2, 0)]
    assert experience.ordered(found, 443) == by_turns
    monkeypatch.setattr(addresses, "REMEMBERED_SECONDS", -1)
    assert experience.ordered(found, 80) == by_turns
