import gzip
import itertools
import socket
import ssl
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from crawler.fetcher import Credentials, Fetcher
from crawler.http import sockets
from crawler.log import read_log
from crawler.statuses import Cancelled, FetchError, Status
from tests.crawler.support import LOOPBACK, engine_for, records
from tests.testweb.casebook import page, redirect
from tests.testweb.wire import Raw, Reply

OK = b"HTTP/1.1 200 OK\r\n"
LOGIN = Credentials("ann", "sésame")


@pytest.fixture
def fetcher():
    with closing(Fetcher(LOOPBACK, "test", stall_seconds=0.4)) as fetcher:
        yield fetcher


def endless(start, *parts):
    return lambda request: Raw(itertools.chain([start], itertools.cycle(parts)))


def test_the_request_is_sent_and_kept_exactly_as_spelled(serve, fetcher):
    server = serve({"*": page("ok")})
    exchange = fetcher.fetch(server.url("/%7ea/[b]?c=d|e&f=%zz"), method="POST", body=b"q=1", headers={"X-A": "b"})
    seen = server.log[0]
    assert (seen.method, seen.target, seen.body, seen.headers["x-a"]) == ("POST", "/%7ea/[b]?c=d|e&f=%zz", b"q=1", "b")
    assert exchange.request_head.startswith(b"POST /%7ea/[b]?c=d|e&f=%zz HTTP/1.1\r\nHost: 127.0.0.1:")
    assert (exchange.request_body, exchange.address) == (b"q=1", "127.0.0.1")


def test_the_head_is_kept_as_sent_and_the_body_stays_coded(serve, fetcher):
    body = gzip.compress(b"hello")
    head = b"HTTP/1.1 200 Tr\xe8s bien\r\nb:1\r\nodd line\r\nA: \xe9\r\nb: 2\r\nContent-Encoding: gzip\r\n\r\n"
    exchange = fetcher.fetch(serve({"/": Raw([head + body])}).url())
    assert (exchange.head, exchange.body.read(), exchange.truncated) == (head, body, "")
    assert exchange.header_values("b") == ["1", "2"]


def test_stored_headers_do_not_promise_the_chunking_that_was_taken_off(serve, fetcher):
    exchange = fetcher.fetch(serve({"/": Reply(b"x" * 100, chunked=True, headers={"Content-Length": "7"})}).url())
    assert exchange.body.read() == b"x" * 100
    assert b"\nX-Archive-Orig-Transfer-Encoding: chunked" in exchange.head
    assert b"\nContent-Length" not in exchange.head


def test_many_folded_and_spaced_headers_are_read(serve, fetcher):
    head = OK + b"X: y\r\n" * 300 + b"Link: <a>,\r\n <b>\r\nContent-Length : 2\r\n\r\n"
    exchange = fetcher.fetch(serve({"/": Raw([head + b"ok and more", 60])}).url())
    assert (exchange.header("link"), exchange.body.read(), exchange.truncated) == ("<a>, <b>", b"ok", "")


@pytest.mark.parametrize(
    "rest",
    [
        b"Transfer-Encoding: Chunked\r\n\r\n3;a=b\r\nhel\r\n02 \r\nlo\r\n0\r\nTrailer: 1\r\n\r\n",
        b"Transfer-Encoding: chunked\n\n3\nhel\n2\nlo\n0\n\n",
        b"Content-Length: 5\r\nContent-Length: 5\r\n\r\nhello",
        b"Content-Length: 5, 5\r\n\r\nhello",
    ],
)
@pytest.mark.parametrize("piece", [1, 1000])
def test_a_body_ends_where_its_framing_says_however_it_arrives(serve, rest, piece):
    message = b"\r\nHTTP/1.1 103 Early Hints\r\nLink: <a>\r\n\r\n" + OK + rest
    server = serve({"/": Raw([*(message[at : at + piece] for at in range(0, len(message), piece)), 60])})
    with closing(Fetcher(LOOPBACK, "test")) as fetcher:
        exchange = fetcher.fetch(server.url())
    assert (exchange.body.read(), exchange.truncated, exchange.header("link")) == (b"hello", "", "")


@pytest.mark.parametrize("length", [b"-5", b"five", b"", b"9" * 5000])
def test_a_body_of_no_usable_length_ends_with_the_connection(serve, fetcher, length):
    exchange = fetcher.fetch(serve({"/": Raw([OK + b"Content-Length: " + length + b"\r\n\r\nhello"])}).url())
    assert (exchange.body.read(), exchange.truncated) == (b"hello", "")


@pytest.mark.parametrize(
    ("target", "headers"), [("/a b", {}), ("/\r\nX: y", {}), ("/", {"X": "a\r\nY: b"}), ("/", {"X": "€"})]
)
def test_a_request_that_cannot_be_written_is_not_sent(serve, fetcher, target, headers):
    server = serve({"*": page("ok")})
    with pytest.raises(FetchError) as failure:
        fetcher.fetch(server.url(target), headers=headers)
    assert (failure.value.status, server.log) == (Status.UNUSABLE_URL, [])


def test_a_large_request_is_sent_whole(serve):
    server = serve({"/": page("ok")})
    with closing(Fetcher(LOOPBACK, "test")) as fetcher:
        fetcher.fetch(server.url(), method="POST", body=b"0123456789" * 800_000)
    assert server.log[0].body == b"0123456789" * 800_000


def test_one_connection_serves_many_requests(serve, fetcher, monkeypatch):
    server, opened, real = serve({"/": page("ok"), "/none": Reply(status="204 No Content")}), [], socket.socket.connect
    monkeypatch.setattr(socket.socket, "connect", lambda sock, to: opened.append(to) or real(sock, to))
    assert [fetcher.fetch(server.url(target)).status for target in ("/", "/none", "/")] == [200, 204, 200]
    assert len(opened) == 1


@pytest.mark.parametrize(
    ("reply", "limits", "truncated"),
    [
        (Raw([OK + b"Content-Length: 99\r\n\r\nshort"]), {}, "disconnect"),
        (Raw([OK + b"Transfer-Encoding: chunked\r\n\r\n5\r\nshort\r\nrubbish\r\n"]), {}, "disconnect"),
        (Raw([OK + b"Content-Length: 99\r\n\r\nshort", 60]), {}, "time"),
        (endless(OK + b"\r\nshort", 0.05, b"."), {}, "time"),
        (endless(OK + b"\r\nshort", 0.05, b"." * 2000), {"max_seconds": 0.5}, "time"),
        (endless(OK + b"\r\nshort", b"." * 50_000), {"max_bytes": 1_000_000}, "length"),
    ],
    ids=["lying", "bad-chunk", "stalled", "dripping", "live-stream", "endless"],
)
def test_a_body_that_goes_wrong_is_kept_as_far_as_it_came(serve, fetcher, reply, limits, truncated):
    server = serve({"/": reply, "/next": page("fine")})
    exchange = fetcher.fetch(server.url(), **limits)
    assert (exchange.truncated, exchange.body.read(5)) == (truncated, b"short")
    assert exchange.size <= 1_000_000
    assert fetcher.fetch(server.url("/next")).body.read() == b"fine"


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (None, Status.CONNECTION_LOST),
        (Raw([b"SSH-2.0-hello\r\n"]), Status.CONNECTION_LOST),
        (endless(OK, b"no colon here\r\n" * 1000), Status.CONNECTION_LOST),
        (endless(b"", b"HTTP/1.1 100 Continue\r\n\r\n" * 1000), Status.CONNECTION_LOST),
        (Raw([OK + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nok"]), Status.CONNECTION_LOST),
        (Raw([60]), Status.TIMEOUT),
        (endless(OK + b"X: ", 0.05, b"."), Status.TIMEOUT),
    ],
    ids=["dropped", "not-http", "endless-head", "endless-continue", "two-lengths", "silent", "dripping-head"],
)
def test_no_proper_answer_is_an_error_with_advice(serve, fetcher, reply, status):
    with pytest.raises(FetchError, match="again later") as failure:
        fetcher.fetch(serve({"/": reply}).url())
    assert failure.value.status == status


def test_an_unknown_name_is_reported(fetcher, monkeypatch):
    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    with pytest.raises(FetchError, match=r"gone\.test was not found") as failure:
        fetcher.fetch("http://gone.test/")
    assert (failure.value.status, failure.value.passing) == (Status.DNS_FAILED, False)


def test_a_hanging_look_up_can_be_cancelled(monkeypatch):
    cancel, release = threading.Event(), threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: (cancel.set(), release.wait(), [])[2])
    with pytest.raises(Cancelled):
        Fetcher(LOOPBACK, "test", cancel=cancel).fetch("http://slow.test/")
    release.set()


def test_cookies_go_back_only_to_their_host_and_stay_bounded(serve, fetcher):
    server = serve({"*": lambda request: Reply(headers={"Set-Cookie": f"c{request.target[1:]}=1"})})
    for number in range(60):
        fetcher.fetch(server.url(f"/{number}"))
    fetcher.fetch(server.url("/", "127.0.0.2"))
    assert server.log[1].headers["cookie"] == "c0=1"
    assert server.log[59].headers["cookie"].count("=") == 50
    assert "cookie" not in server.log[60].headers


def test_a_password_goes_to_the_seeds_host_alone_and_into_no_file(serve, tmp_path):
    server = serve(pages := {})
    pages |= {
        "/": page(f'<img src="{server.url("/a.gif", "127.0.0.2")}">'),
        "/away": redirect(server.url("/", "127.0.0.3")),
    }
    engine_for([server.url(), server.url("/away")], tmp_path, options={"credentials": LOGIN}).run()
    sent = {(request.host, request.headers.get("authorization")) for request in server.log}
    assert sent == {("127.0.0.1", "Basic YW5uOnPDqXNhbWU="), ("127.0.0.2", None), ("127.0.0.3", None)}
    written = b"".join((gzip.open if path.suffix == ".gz" else open)(path, "rb").read() for path in tmp_path.iterdir())
    assert b"WARC-Type: request" in written
    assert b"YW5uOn" not in written
    assert "sésame" not in written.decode() + repr(LOGIN)


def certified(folder, name, days):
    """A server's TLS context, with a certificate that it signed itself."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - timedelta(99), now + timedelta(days))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "site.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "site.pem")
    return context


@pytest.mark.parametrize(
    ("name", "days", "trusted", "flaw", "password_sent"),
    [
        ("localhost", 30, True, "", True),
        ("localhost", -1, True, "expired", True),
        ("localhost", -1, False, "self-signed", False),
        ("other.test", -1, True, "wrong-name", False),
    ],
)
def test_a_site_with_a_bad_certificate_is_captured_and_noted(
    serve, tmp_path, monkeypatch, name, days, trusted, flaw, password_sent
):
    server = serve({"/": page("still here")}, tls=certified(tmp_path, name, days))
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "site.pem"))
    sockets._context.cache_clear()
    seed = engine_for(server.url("/", "localhost"), tmp_path / "out", options={"credentials": LOGIN}).run().seeds[0]
    sockets._context.cache_clear()
    assert (seed.captured, seed.certificate_flaw, "certificate" in seed.note) == (True, flaw, bool(flaw))
    assert bool(seed.certificate_expires) == (not flaw)
    assert list(read_log(tmp_path / "out"))[-1].annotations == ((f"certificate:{flaw}",) if flaw else ())
    assert b"still here" in [record.payload for record in records(tmp_path / "out")]
    assert ("authorization" in server.log[-1].headers) == password_sent
