"""The web server, met over real sockets by clients that are slow, that stall and that leave."""

import hashlib
import json
import shutil
import socket
import sys
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection, HTTPResponse, IncompleteRead

import pytest

from tests.archive_site.web.toy_site import block
from tests.support.archive import Archive
from tests.support.needs import ROOT, eventually

ENDLESS = 10**6
CROWD = 30  # more than all of the server's threads


@contextmanager
def toy_site(folder, empty_sqlite, **limits):
    shutil.copytree(empty_sqlite, folder / "data")
    environment = {f"LIMIT_{name}": str(value) for name, value in limits.items()}
    command = (sys.executable, "-m", "tests.archive_site.web.toy_site")
    with Archive(folder, command, PYTHONPATH=str(ROOT), GLEANERY_MIN_FREE_MB="1", **environment) as archive:
        yield archive.serve("web")


@pytest.fixture(scope="module")
def site(tmp_path_factory, empty_sqlite):
    with toy_site(tmp_path_factory.mktemp("toy"), empty_sqlite) as archive:
        yield archive


@pytest.fixture
def connect():
    with ExitStack() as sockets:

        def connect(site, sent=b""):
            client = sockets.enter_context(socket.create_connection(("127.0.0.1", site.port), timeout=60))
            client.sendall(sent)
            return client

        yield connect


def head(target, *lines, method="GET", version="1.1"):
    return "\r\n".join([f"{method} {target} HTTP/{version}", "Host: localhost", *lines, "", ""]).encode()


def answer(client):
    response = HTTPResponse(client)
    response.begin()
    return response


def events(site, name):
    return json.load(site.get("/events")).get(name, 0)


def whole(count):
    return b"".join(map(block, range(count)))


def rest_of(client):
    """All that comes until the server closes the connection."""
    received = bytearray()
    with suppress(ConnectionResetError):
        while content := client.recv(1 << 20):
            received += content
    return bytes(received)


def test_stalled_downloads_hold_no_thread_and_are_made_no_further(site, connect):
    clients = [connect(site, head(f"/file/stalled/{ENDLESS}")) for _ in range(CROWD)]
    for client in clients:
        assert client.recv(12) == b"HTTP/1.1 200"
    assert site.get("/file/other/40").read() == whole(40)
    assert events(site, "stalled made") < CROWD * 64  # 4 MB each, most of it in the client's own buffer
    for client in clients:
        client.close()
    eventually(lambda: events(site, "stalled closed") == CROWD)


def test_a_body_with_a_cursor_is_finished_while_its_client_stalls(site, connect):
    clients = [connect(site, head("/rows/rows/40")) for _ in range(10)]
    eventually(lambda: events(site, "rows closed") == 10)
    assert all(answer(client).read() == whole(40) for client in clients)


def test_work_stops_when_the_client_leaves(site, connect):
    client = connect(site, head(f"/rows/left/{ENDLESS}"))
    eventually(lambda: events(site, "left made"))
    client.close()
    eventually(lambda: events(site, "left closed"))
    assert events(site, "left made") < 30_000

    client = connect(site, head("/patient"))
    eventually(lambda: events(site, "waiting"))
    client.close()
    eventually(lambda: events(site, "gave up"))


def test_slow_senders_hold_up_neither_pages_nor_uploads(site, connect):
    content = whole(16)
    begun = events(site, "uploads begun")
    for _ in range(CROWD):
        connect(site, head("/events")[:-10])
    forms = [connect(site, head("/upload", "Content-Length: 10", method="POST") + b"12345") for _ in range(CROWD)]
    long_head = head("/upload", f"Content-Length: {len(content)}", method="POST")
    uploads = [connect(site, long_head + content[:1000]) for _ in range(CROWD)]
    eventually(lambda: events(site, "uploads begun") == begun + CROWD)

    forms[0].sendall(b"67890")
    assert answer(forms[0]).read().decode() == hashlib.sha256(b"1234567890").hexdigest()
    uploads[-1].sendall(content[1000:])
    assert answer(uploads[-1]).read().decode() == hashlib.sha256(content).hexdigest()


def test_an_upload_can_be_refused_before_it_is_sent(site, connect):
    client = connect(site, head("/refuse", f"Content-Length: {10**12}", "Expect: 100-continue", method="PUT"))
    assert client.recv(12) == b"HTTP/1.1 403"


@pytest.mark.parametrize("kind", ["file", "rows"])
def test_a_body_that_fails_does_not_look_whole(site, kind):
    with pytest.raises(IncompleteRead):
        site.get(f"/broken/{kind}").read()


def test_one_connection_serves_answers_with_and_without_bodies(site):
    connection = HTTPConnection("localhost", site.port, timeout=60)
    asked = [("HEAD", "/file/head/9"), ("GET", "/empty"), ("GET", "/rows/kept/9"), ("GET", "/file/kept/0")]
    bodies = []
    for method, target in asked:
        connection.request(method, target)
        bodies.append(connection.getresponse().read())
    connection.close()
    assert bodies == [b"", b"", whole(9), b""]
    assert events(site, "head made") == 0


def test_http_1_0_gets_no_chunks(site, connect):
    """nginx speaks it to the servers behind it."""
    received = rest_of(connect(site, head("/rows/old/9", version="1.0")))
    assert received.partition(b"\r\n\r\n")[2] == whole(9)


def test_a_view_gets_the_address_as_it_was_sent_and_no_forged_header(site, connect):
    lines = ("X-Forwarded-For: 192.0.2.1", "X_Forwarded_For: 192.0.2.2", "Cookie: a=1", "Cookie: b=2")
    seen = json.load(answer(connect(site, head("/echo/http://a.example//x%2Fy|é?q=é{}?", *lines))))
    assert seen["RAW_URI"] == "/echo/http://a.example//x%2Fy|%C3%A9?q=%C3%A9{}?"
    assert seen["PATH_INFO"] == "/echo/http://a.example//x/y|é"
    assert (seen["REMOTE_ADDR"], seen["HTTP_X_FORWARDED_FOR"]) == ("127.0.0.1", "192.0.2.1")
    assert seen["HTTP_COOKIE"] == "a=1; b=2"


@pytest.mark.parametrize(
    "sent",
    [
        head("/echo/" + "a" * 32_000),
        head("/events", *(f"X-{number}: a" for number in range(101))),
        head("/events", "X: " + "a" * 70_000),
        head("/events")[:-2] + b"X: " + b"a" * 70_000,
        b"\x16\x03\x01 not HTTP\r\n\r\n",
    ],
    ids=["address", "headers", "header", "endless header", "nonsense"],
)
def test_a_request_past_the_limits_is_refused(site, connect, sent):
    assert connect(site, sent).recv(12) == b"HTTP/1.1 400"


def test_clients_that_keep_us_waiting_are_dropped(tmp_path, empty_sqlite, connect):
    limits = {"HEAD_SECONDS": 2, "STALL_SECONDS": 1, "MAX_SPOOLED_BYTES": 0, "UNSPOOLED_SECONDS": 1}
    with toy_site(tmp_path, empty_sqlite, **limits) as site:
        silent = [connect(site), connect(site, b"GET /"), connect(site, head("/upload", "Content-Length: 9"))]
        silent.append(connect(site, head("/upload", "Content-Length: 9000000")))
        connect(site, head(f"/file/file/{ENDLESS}"))
        connect(site, head(f"/rows/rows/{ENDLESS}"))
        assert [rest_of(client) for client in silent] == [b""] * 4
        eventually(lambda: events(site, "file closed") and events(site, "rows closed"))
        assert events(site, "rows made") < 200
        assert "UnreadablePostError" not in site.log


def test_a_full_server_drops_the_longest_waiter_and_stops_cleanly(tmp_path, empty_sqlite, connect):
    with toy_site(tmp_path, empty_sqlite, MAX_CONNECTIONS=5) as site:
        first = connect(site, b"GET /")
        for kind in ("file", "file", "file", "rows"):
            assert connect(site, head(f"/{kind}/last/200")).recv(12) == b"HTTP/1.1 200"
        assert site.get("/events").status == 200
        assert rest_of(first) == b""
        site.server.terminate()
        assert site.server.wait(60) == 0
        assert site.log.endswith("Press Ctrl-C to stop.\n")
