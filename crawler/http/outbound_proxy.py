"""The institution's HTTP proxy: its setting, and the hosts that are reached without it."""

import os
import re
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from urllib.parse import quote, unquote, urlsplit

VARIABLE = "GLEANERY_PROXY"
EXCEPTIONS_VARIABLE = "GLEANERY_NO_PROXY"
DNS_VARIABLE = "GLEANERY_PROXY_DNS"

_NAME = r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*"
_AUTHORITY = re.compile(rf"(?:\[([0-9a-f:.]+)\]|({_NAME})\.?):([0-9]{{1,5}})/?")
_DOMAIN = re.compile(rf"(?:\*?\.)?({_NAME})\.?(?::([0-9]{{1,5}}))?")
_SCHEME = re.compile(r"([a-z][a-z0-9+]*)://", re.IGNORECASE)
_YES = ("true", "yes", "on", "1")
_NO = ("false", "no", "off", "0", "")
_ADVICE = "Write it as http://proxy.example.edu:3128, or as http://NAME:PASSWORD@proxy.example.edu:3128."


@dataclass(frozen=True)
class Exceptions:
    """The hosts that are reached directly. A domain stands for itself and for every name under it."""

    domains: tuple[tuple[str, int | None], ...] = ()  # each with its port, if it has one
    networks: tuple[IPv4Network | IPv6Network, ...] = ()
    is_everything: bool = False

    @classmethod
    def parse(cls, text: str) -> "Exceptions":
        words = re.findall(r"[^\s,;]+", text.strip("\"' ").lower())
        domains = []
        networks = []
        for word in words:
            with suppress(ValueError):
                networks.append(ip_network(word.strip("[]"), strict=False))
                continue
            found = _DOMAIN.fullmatch(_in_ascii(word))
            if found:
                domains.append((found[1], int(found[2]) if found[2] else None))
            elif word != "*":
                shown = "An entry" if "@" in text else f'"{word}"'  # the proxy's own address may be here by mistake
                raise ValueError(
                    f"{EXCEPTIONS_VARIABLE}: {shown} is not a host, a domain or a network. "
                    "Write them as in example.edu, s3.example.org:9000, 10.0.0.0/8."
                )
        return cls(tuple(domains), tuple(networks), "*" in words)

    def as_no_proxy(self) -> str:
        """Return the names as other programs read them in `no_proxy`."""
        places = [f"{domain}:{port}" if port else domain for domain, port in self.domains]
        return "*" if self.is_everything else ",".join(f"{place},.{place}" for place in places)

    def cover(self, host: str, port: int) -> bool:
        """Return whether a host name or an IP address is among them. No name is looked up."""
        host = _in_ascii(host.lower().rstrip("."))
        with suppress(ValueError):
            address = ip_address(host)
            if any(address in network for network in self.networks):
                return True
        return self.is_everything or any(
            f".{host}".endswith(f".{domain}") and only_port in (None, port) for domain, only_port in self.domains
        )


@dataclass(frozen=True)
class OutboundProxy:
    """A proxy. As text it is its host and port, which are safe to show."""

    host: str
    port: int
    username: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    exceptions: Exceptions = Exceptions()
    checks_names: bool = False  # it refuses private addresses, so it may be given names that we cannot look up

    def __str__(self) -> str:
        return authority(self.host, self.port)

    @classmethod
    def parse(cls, text: str, exceptions: str = "", dns: str = "") -> "OutboundProxy | None":
        """Return the proxy that the settings describe, if any. Raises ValueError, which never quotes `text`."""
        text = text.strip().strip("\"'")
        if not text:
            return None
        scheme = _SCHEME.match(text)
        if scheme and scheme[1].lower() != "http":
            raise ValueError(f"{VARIABLE} must begin with http://, also for secure sites. {_ADVICE}")
        # Split by hand, since a password that is typed as it is may hold "@", "/" or "#".
        login, _, place = text[scheme.end() if scheme else 0 :].rpartition("@")
        found = _AUTHORITY.fullmatch(place.lower())
        if not found or not 0 < int(found[3]) < 65536:
            raise ValueError(f"{VARIABLE} does not end in a host and a port. {_ADVICE}")
        username, _, password = login.partition(":")
        host = found[1] or found[2]
        checks_names = dns.strip().lower() in _YES
        if not checks_names and dns.strip().lower() not in _NO:
            raise ValueError(f"{DNS_VARIABLE} must be true or false.")
        login_parts = unquote(username), unquote(password)
        return cls(host, int(found[3]), *login_parts, Exceptions.parse(exceptions), checks_names)

    @classmethod
    def from_environment(cls) -> "OutboundProxy | None":
        return cls.parse(*(os.environ.get(name, "") for name in (VARIABLE, EXCEPTIONS_VARIABLE, DNS_VARIABLE)))

    @property
    def url(self) -> str:
        """Return the address in the form that libraries take. It holds the password, so never show or log it."""
        login = f"{quote(self.username, safe='')}:{quote(self.password, safe='')}@" if self.username else ""
        return f"http://{login}{self}"

    @property
    def login_header(self) -> str:
        """Return the header line that carries the password, or "" if there is none."""
        login = b64encode(f"{self.username}:{self.password}".encode(errors="surrogateescape")).decode()
        return f"Proxy-Authorization: Basic {login}\r\n" if self.username else ""

    def carries(self, url: str) -> bool:
        """Return whether a request for `url` goes through the proxy."""
        parts = urlsplit(url)
        return not self.exceptions.cover(parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80))


def proxies_for(proxy: OutboundProxy | None, url: str) -> dict[str, str] | None:
    """Return the `proxies` argument of requests or botocore for `url`. Without a proxy, their defaults stand."""
    if not proxy:
        return None
    # An empty address keeps a library from falling back on https_proxy in the environment.
    return dict.fromkeys(("http", "https"), proxy.url if proxy.carries(url) else "")


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _in_ascii(name: str) -> str:
    with suppress(UnicodeError):
        return ".".join(label if label.isascii() else label.encode("idna").decode() for label in name.split("."))
    return name
