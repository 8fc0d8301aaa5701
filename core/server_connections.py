"""Connecting to a server that a setting names, through the outbound proxy, and saying plainly why that failed.

An administrator gave the address, so the crawler's guard has no say.
"""

import atexit
import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from ipaddress import ip_address
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import urlsplit

import certifi
from django.conf import settings
from django.utils.translation import gettext as _

MAX_PROXY_LINES = 100
MAX_QUOTED = 220  # characters of a server's own words


class ServerError(OSError):
    """A server cannot be used. The message says which setting to change, and holds no secret."""


class TunnelRefusedError(ServerError):
    """The proxy answers, but forbids this server or cannot reach it."""


@dataclass(frozen=True)
class Server:
    setting: str
    host: str
    port: int

    @classmethod
    def at(cls, setting: str, url: str) -> "Server":
        """Return the server of an http or https address."""
        parts = urlsplit(url)
        return cls(setting, parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def words(self) -> dict[str, Any]:
        """Return what messages say of it."""
        return {"server": str(self), "setting": self.setting, "host": self.host, "port": self.port}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def proxy_to(server: Server) -> Any:
    """Return the proxy through which the server is reached, or None."""
    proxy = settings.NETWORK_GUARD.proxy
    if not proxy or proxy.exceptions.cover(server.host, server.port):
        return None
    if is_loopback(server.host) and not is_loopback(proxy.host):  # the proxy would take that to mean its own machine
        return None
    if proxy.exceptions.networks:
        with suppress(OSError, UnicodeError):
            found = socket.getaddrinfo(server.host, server.port, type=socket.SOCK_STREAM)
            if any(proxy.exceptions.cover(str(address[0]), server.port) for *_kind, address in found):
                return None
    return proxy


def connect(server: Server, timeout: float, *, secure: bool = False, direct: bool = False) -> socket.socket:
    """Return an open socket. Raises OSError, which `explained` puts into words."""
    proxy = None if direct else proxy_to(server)
    sock = tunnel(proxy, server, timeout) if proxy else socket.create_connection((server.host, server.port), timeout)
    return tls_context().wrap_socket(sock, server_hostname=server.host) if secure else sock


def tls_context() -> ssl.SSLContext:
    """Return a context that checks certificates and host names."""
    return _tls_context(settings.CA_FILE)


@cache
def _tls_context(ca_file: str) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if ca_file:
        context.load_verify_locations(ca_file)
    return context


def trusted_bundle() -> str:
    """Return a file of every authority that we trust, for libraries that take a path and no context."""
    bundle = _bundle(settings.CA_FILE)
    if not bundle.exists():  # temporary files may be cleared while we run
        _bundle.cache_clear()
        bundle = _bundle(settings.CA_FILE)
    return str(bundle)


@cache
def _bundle(ca_file: str) -> Path:
    sources = filter(None, (certifi.where(), ssl.get_default_verify_paths().cafile, ca_file))
    with NamedTemporaryFile(prefix="gleanery-authorities-", suffix=".pem", delete=False) as file:
        file.write(b"\n".join(Path(source).read_bytes() for source in sources))
    atexit.register(Path(file.name).unlink, missing_ok=True)
    return Path(file.name)


def request_options(server: Server, timeout: float) -> dict[str, Any]:
    """Return the arguments that send an Authlib session's request our way, and to this server alone."""
    options = {"timeout": timeout, "allow_redirects": False, "verify": trusted_bundle()}
    if settings.NETWORK_GUARD.proxy:  # an empty address overrules https_proxy in the environment
        proxy = proxy_to(server)
        options["proxies"] = dict.fromkeys(("http", "https"), proxy.url if proxy else "")
    return options


def certificate_fault(server: Server, error: Exception) -> str:
    """Return what to do, if a library's error came from the server's certificate, and else ""."""
    return _certificate_advice(str(error)) % server.words if "CERTIFICATE_VERIFY_FAILED" in str(error) else ""


def way_out_advice(server: Server) -> str:
    """Return what to check besides the server, when a request brings no answer."""
    if proxy := proxy_to(server):
        return _("The proxy at %s may be down, or may refuse the password or that host: check GLEANERY_PROXY.") % proxy
    if settings.NETWORK_GUARD.proxy:
        return _("It is reached directly: check GLEANERY_NO_PROXY.")
    return _("If this machine reaches the web only through a proxy, set GLEANERY_PROXY.")


def tunnel(proxy: Any, server: Server, timeout: float) -> socket.socket:
    """Have the proxy connect us to the server. Raises ServerError."""
    place = str(server).encode("idna").decode()
    words = server.words | {"proxy": proxy}
    with ExitStack() as unless_open:
        try:
            sock = unless_open.enter_context(socket.create_connection((proxy.host, proxy.port), timeout))
        except OSError as error:
            text = _("The proxy at %(proxy)s cannot be reached (%(cause)s). Check that it runs, and GLEANERY_PROXY.")
            raise ServerError(text % (words | {"cause": _cause(error)})) from None
        status = 0
        with suppress(OSError):
            sock.sendall(f"CONNECT {place} HTTP/1.1\r\nHost: {place}\r\n{proxy.login_header}\r\n".encode())
            status = _read_status(sock)
        if not 200 <= status < 300:
            raise _refusal(status, words)
        unless_open.pop_all()
    return sock


def _read_status(sock: socket.socket) -> int:
    """Read the head of the proxy's answer. Return its status, or 0 if it has none."""
    # Unbuffered, unlike http.client's tunnel, which can swallow the greeting of a server that speaks first.
    with sock.makefile("rb", buffering=0) as answer:
        status = re.match(rb"HTTP/1\.\d (\d{3})", answer.readline(8192))
        for _line in range(MAX_PROXY_LINES if status else 0):
            if not answer.readline(8192).strip():
                break
    return int(status[1]) if status else 0


def _refusal(status: int, words: dict[str, Any]) -> ServerError:
    if status in (401, 407):
        text = _("The proxy at %(proxy)s wants another user name or password than GLEANERY_PROXY gives.")
        return ServerError(text % words)
    if 400 <= status < 500:
        text = _(
            "The proxy at %(proxy)s (GLEANERY_PROXY) forbids connections to %(server)s (%(setting)s). To connect "
            "directly, add %(host)s to GLEANERY_NO_PROXY. Or have the proxy allow CONNECT to port %(port)d."
        )
    else:
        text = _(
            "The proxy at %(proxy)s (GLEANERY_PROXY) could not reach %(server)s. Check the address in %(setting)s. "
            "If that server is on your own network, add %(host)s to GLEANERY_NO_PROXY."
        )
    return TunnelRefusedError(text % words)


@contextmanager
def explained(server: Server) -> Iterator[None]:
    """Turn a fault of the network or of TLS into a ServerError."""
    try:
        yield
    except ServerError:
        raise
    except (OSError, UnicodeError) as error:
        raise ServerError(_advice(error) % (server.words | {"cause": _cause(error)})) from None


def _advice(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return _certificate_advice(str(error))
    if isinstance(error, ssl.SSLError):
        return _("No encrypted connection to %(server)s could be made. Check the scheme and the port in %(setting)s.")
    if isinstance(error, socket.gaierror | UnicodeError):
        return _("The name %(host)s was not found. Check its spelling in %(setting)s.")
    return _(
        "The server at %(server)s does not answer (%(cause)s). Check the scheme, host and port in %(setting)s, that "
        "the server is running, and that no firewall blocks that port."
    )


def _certificate_advice(complaint: str) -> str:
    """Return what to do about OpenSSL's complaint, with gaps for `Server.words`."""
    if "mismatch" in complaint:
        return _("The certificate of %(server)s is for another name. In %(setting)s, use the name that it bears.")
    if "expired" in complaint or "not yet valid" in complaint:
        return _(
            "The certificate of %(server)s (%(setting)s) has expired, or is not valid yet. Have it renewed, and "
            "check this machine's clock."
        )
    return _(
        "The certificate of %(server)s (%(setting)s) is not trusted. If your institution issued it, name the "
        "authority's certificate in GLEANERY_CA_FILE."
    )


def _cause(error: Exception) -> str:
    return quoted(getattr(error, "strerror", None) or error)


def quoted(words: object, *secrets: str | None) -> str:
    """Return a server's words as one short line, without any secret that it has repeated."""
    text = words.decode(errors="replace") if isinstance(words, bytes) else str(words)
    for secret in filter(None, secrets):
        text = text.replace(secret, "…")
    return " ".join(re.sub(r"[\x00-\x1f]", " ", text).split())[:MAX_QUOTED]
