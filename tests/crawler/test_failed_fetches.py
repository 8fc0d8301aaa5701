"""Whatever goes wrong with one URL costs that URL alone."""

import socket
import struct
import threading
from contextlib import suppress

import pytest

from crawler import fetcher
from crawler.capture import visits
from crawler.capture.admission import Admission
from crawler.http.robots import RobotsFile
from crawler.index import read_index
from crawler.log import read_log
from tests.crawler.support import articles, assert_sound, engine_for, rules_in
from tests.testweb.casebook import page


@pytest.fixture
def resetting_host():
    """The address of a host that resets each TLS handshake."""
    listener = socket.create_server(("127.0.0.1", 0))

    def reset_each():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection:
                    connection.recv(4096)
                    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    threading.Thread(target=reset_each, daemon=True).start()
    with listener:
        yield f"https://127.0.0.1:{listener.getsockname()[1]}"
        listener.shutdown(socket.SHUT_RDWR)


def test_a_reset_handshake_costs_one_picture(web, tmp_path, resetting_host):
    picture = f"{resetting_host}/counter.gif"
    server = web({"/": page(f'<a href=/next>next</a><img src="{picture}">'), "/next": page("arrived")})
    outcome = engine_for(server.url(), tmp_path, max_tries=1).run()
    assert not outcome.left and server.url("/next") in {entry.url for entry in read_index(tmp_path)}
    assert rules_in(tmp_path)[picture] == "tls-failed"


@pytest.mark.parametrize(
    ("owner", "step", "error", "is_archived"),
    [
        (fetcher.Fetcher, "_send", AttributeError, False),
        (RobotsFile, "refusal", RecursionError, False),
        (Admission, "clears", ValueError, False),
        (visits, "read_links", OSError, True),
        (Admission, "learn", KeyError, True),
        (Admission, "consider", UnicodeError, True),
    ],
)
def test_a_fault_at_any_step_costs_that_url_alone(web, tmp_path, monkeypatch, owner, step, error, is_archived):
    server = web(articles(3))
    cursed = server.url("/1")
    sound = getattr(owner, step)

    def failing(*arguments, **options):
        if any(getattr(each, "url", each) == cursed for each in arguments):
            raise error
        return sound(*arguments, **options)

    monkeypatch.setattr(owner, step, failing)
    outcome = engine_for(server.url(), tmp_path).run()
    archived = {entry.url for entry in read_index(tmp_path)}
    assert not outcome.limit and not outcome.left
    assert {server.url("/0"), server.url("/2")} <= archived and (cursed in archived) == is_archived
    (line,) = (line for line in read_log(tmp_path) if line.url == cursed)
    assert line.status == (200 if is_archived else -5)
    assert_sound(tmp_path)
