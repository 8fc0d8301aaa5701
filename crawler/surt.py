"""Look-up keys for archived URLs."""

import hashlib
import json
import re
import socket
from urllib.parse import parse_qsl

import surt
from surt import GoogleURLCanonicalizer

MAX_KEY_LENGTH = 2000  # a PostgreSQL index entry holds about 2,700 bytes

_NUMERIC = re.compile(rb"[0-9]+(\.[0-9]+){1,3}")
_PLAIN_URL = re.compile(
    r"(https?)://([a-z0-9-]+(?:\.[a-z0-9-]+)+)(?::([1-9][0-9]{0,3}|[1-5][0-9]{4}))?((?:/[\w~-][\w~.-]*+)*+/?)", re.ASCII
)
_IPV4 = re.compile(r"((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])(\.|$)){4}")
_WWW = re.compile(r"^www[0-9]*\.")
_BOUNDARY = re.compile(r'boundary="?([^";\s]+)', re.IGNORECASE)
_BUSTER_NAME = re.compile(r"_+|_dc|cb|(no|anti)_?cache|cache_?bust(er)?|bust|rnd|utm_\w+|fbclid|gclid")
_CLOCK_NAME = re.compile(r"_?(t|ts|r|v|time|timestamp|now|rand|random|ord|z)")
_SECONDS = re.compile(r"1\d{9}(\.\d+)?")
_MILLISECONDS_OR_RANDOM = re.compile(r"1\d{12}(\.\d+)?|0\.\d{8,}")
_CALLBACK = re.compile(r"\D+[\d_]{6,}")  # jQuery19107_1385123456789


def _dotted(host: bytes) -> bytes | None:
    """Return an IPv4 address in its usual spelling, or None for a name."""
    try:
        if host.isdigit():
            return socket.inet_ntoa((int(host) % 2**32).to_bytes(4)).encode()
        return socket.inet_ntoa(socket.inet_aton(host.decode())).encode() if _NUMERIC.fullmatch(host) else None
    except OSError:
        return None


# The library's own asks the resolver, which would look up a host such as 1.2.3.999 on the network.
GoogleURLCanonicalizer.attemptIPFormats = _dotted


def url_key(url: str) -> str:
    """Return the SURT form of a URL, which ignores scheme, www, letter case and the order of parameters.

    Different URLs can share a key, so use it to find candidates and then prefer the exact URL.
    """
    plain = len(url) < MAX_KEY_LENGTH and _PLAIN_URL.fullmatch(url)
    return (plain and _plain_key(*plain.groups())) or _any_key(url)


def _plain_key(scheme: str, host: str, port: str | None, path: str) -> str:
    """Return what the library would for a URL that needs no cleaning, ten times as quickly. Return "" if unsure."""
    if host[-1].isdigit() and not _IPV4.fullmatch(host):
        return ""
    labels = _WWW.sub("", host).split(".")
    shown_port = f":{port}" if port and port != {"http": "80", "https": "443"}[scheme] else ""
    return f"{','.join(reversed(labels))}{shown_port}){path.lower().removesuffix('/') or '/'}"


def _any_key(url: str) -> str:
    try:
        key: str = surt.surt(url)
    except ValueError:  # such as a port that is no number, in another tool's archive
        key = url
    return key.encode("ascii", "backslashreplace").decode().replace("\0", "%00")[:MAX_KEY_LENGTH]


def is_cache_buster(name: str, value: str) -> bool:
    """Return whether a parameter differs from visit to visit without changing the answer."""
    name = name.lower()
    if _BUSTER_NAME.fullmatch(name):
        return True
    if name in ("callback", "jsonp", "jsoncallback"):
        return bool(_CALLBACK.fullmatch(value))
    if not value:  # ?1385123456789
        return bool(_SECONDS.fullmatch(name) or _MILLISECONDS_OR_RANDOM.fullmatch(name))
    if _CLOCK_NAME.fullmatch(name) and _SECONDS.fullmatch(value):
        return True
    return not name.endswith("id") and bool(_MILLISECONDS_OR_RANDOM.fullmatch(value))


def request_digest(content_type: str, body: bytes) -> str:
    """Return a digest of a request's body that ignores order, spacing, cache-busters and the multipart boundary."""
    return hashlib.sha1(_normalised(content_type, body), usedforsecurity=False).hexdigest()


def _normalised(content_type: str, body: bytes) -> bytes:
    if boundary := _BOUNDARY.search(content_type):
        return body.replace(boundary[1].encode(errors="replace"), b"")
    try:  # whatever the stated type: scripts often send JSON as plain text
        return json.dumps(json.loads(body), sort_keys=True).encode()
    except (ValueError, RecursionError):
        if "x-www-form-urlencoded" not in content_type.lower():
            return body
    pairs = parse_qsl(body.decode("latin-1"), keep_blank_values=True, encoding="latin-1")
    return json.dumps(sorted(pair for pair in pairs if not is_cache_buster(*pair))).encode()
