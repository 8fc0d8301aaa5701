"""A signed-in session, and the fetcher that alone sees its secrets."""

import hashlib
import re
import secrets
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from typing import Any
from urllib.parse import urlsplit

import requests

from crawler.fetcher import IN_MEMORY_BYTES, Exchange, Fetcher, digest_label
from crawler.http.cookies import Cookies
from crawler.signin.credentials import SignIn
from crawler.signin.masks import Masks
from crawler.urls import host_of, origin_of, target_of, without_www

MAX_UNPACKED_BYTES = 512 * 1024 * 1024  # of a compressed body; no more of it is searched or, if it has a secret, kept
TOKEN_BYTES = 256 * 1024

_COOKIE_LINE = re.compile(rb"^(?:set-)?cookie2?:.*\n(?:[ \t].*\n)*", re.IGNORECASE | re.MULTILINE)
_OF_THE_BODY = ("content-encoding", "content-length", "content-md5", "etag", "digest")
_BODY_LINE = re.compile(rb"^(?=(?:%s):)" % "|".join(_OF_THE_BODY).encode(), re.IGNORECASE | re.MULTILINE)
_MEDIA = re.compile(r"(?:video|audio|font|image)/(?!svg|.*mpegurl)")
_TEXT = re.compile(r"text/|.*(?:json|xml|script|mpegurl)|$")
_TOKEN_NAME = (
    r"(?:x-)?(?:(?:access|auth|id|refresh|session|bearer|api|user)[_-]?)?(?:token|jwt)|session(?:[_-]?id)?|sid"
)
_TOKEN_HEADER = re.compile(rf"authorization|{_TOKEN_NAME}", re.IGNORECASE)
_TOKEN_MEMBER = re.compile(rf'"({_TOKEN_NAME}|access|refresh)"\s*:\s*"([^"\s]{{8,4096}})"', re.IGNORECASE)
_CONDITIONS = ("if-none-match", "if-modified-since")


class Session:
    """The real cookies and tokens, saved whenever they change. Any thread may use it."""

    def __init__(self, sign_in: SignIn, *, whole_domain: bool) -> None:
        saved = sign_in.store.load()
        self.sign_in = sign_in
        self.masks = Masks(saved.get("salt") or secrets.token_hex(16), saved.get("secrets", {}))
        self.notes: dict[str, Any] = saved.get("notes", {})  # what else is to outlast a pause
        self.is_signing_in = False
        self._whole_domain = whole_domain
        self._lock = threading.RLock()
        self._jar = Cookies()
        self._authorizations: dict[str, str] = saved.get("authorizations", {})  # that scripts sent, by host
        self._as_pasted: list[str] = saved.get("as_pasted", [])  # the cookies whose domain is only a guess
        for cookie in saved.get("cookies", []):
            self._jar.adopt(**cookie)
        if not saved:
            self._take_pasted()

    def is_own(self, url: str) -> bool:
        return self.sign_in.is_for(url, whole_domain=self._whole_domain)

    def cookies(self) -> list[dict[str, Any]]:
        with self._lock:
            return self._jar.listed()

    def masked_cookies(self) -> list[dict[str, Any]]:
        return [cookie | {"value": self.masks.hide_text(cookie["value"])} for cookie in self.cookies()]

    @property
    def storage(self) -> dict[str, Any]:
        """Return, with masks, what the sign-in page's scripts left in the browser's storage, by origin."""
        return self.notes.get("storage", {})

    def keep_storage(self, origins: dict[str, Any]) -> None:
        with self._lock:
            own = {origin: kinds for origin, kinds in origins.items() if self.is_own(f"{origin}/")}
            for items in (items for kinds in own.values() for items in kinds.values()):
                for key, value in items.items():
                    if _TOKEN_HEADER.fullmatch(key):
                        self.masks.add_token(f"storage {key}", value)
                    items[key] = self.masks.hide(value.encode(errors="replace")).decode()
            self.notes["storage"] = own

    def grants(self) -> str:
        """Return a text that changes whenever the site gives a cookie or a token."""
        with self._lock:
            return repr((self._jar.listed(), self.masks.secrets))

    def clear(self) -> None:
        """Start as a new visitor. What was secret stays masked."""
        with self._lock:
            self._jar = Cookies()
            self._authorizations = {}
            self.notes.pop("storage", None)
            self.notes["is_signed_in"] = False

    def hide_password(self, public_text: str) -> None:
        """Mask the password, unless it is a word that the site shows to everyone, as masking would give it away."""
        with self._lock:
            if self.sign_in.password not in " ".join([public_text, self.sign_in.page, *self.sign_in.seeds]):
                self.masks.add_password(self.sign_in.username, self.sign_in.password)

    def adopt(self, cookies: list[dict[str, Any]]) -> None:
        """Take over the cookies that a script has set in the browser."""
        known = {cookie["name"] for cookie in self.cookies()}
        hosts = self._host_names()
        with self._lock:
            for cookie in cookies:
                domain = cookie["domain"]
                if cookie["name"] not in known and any(f".{host}".endswith(f".{domain.lstrip('.')}") for host in hosts):
                    value = self.masks.reveal_text(cookie["value"])
                    self._jar.adopt(cookie["name"], value, domain, cookie["path"], cookie["secure"])
            self._learn_cookies()

    def save(self) -> None:
        with self._lock:
            session = {
                "salt": self.masks.salt,
                "secrets": self.masks.secrets,
                "cookies": self._jar.listed(),
                "as_pasted": self._as_pasted,
                "authorizations": self._authorizations,
                "notes": dict(self.notes),
            }
            self.sign_in.store.save(session)

    def headers_for(self, url: str, given: Mapping[str, str]) -> dict[str, str]:
        """Return a request's headers with the secrets in them."""
        headers = {name.title(): self.masks.reveal_text(value) for name, value in given.items()}
        host = host_of(url)
        with self._lock:
            own = [pair for pair in self._jar.header_for(url).split("; ") if pair]
            if authorization := headers.get("Authorization"):
                self._note_authorization(host, authorization)
            elif host in self._authorizations:
                headers["Authorization"] = self._authorizations[host]
        names = {pair.partition("=")[0] for pair in own}
        others = [
            pair for pair in headers.pop("Cookie", "").split("; ") if pair and pair.partition("=")[0] not in names
        ]
        return headers | {"Cookie": "; ".join(own + others)} if own or others else headers

    def learn(self, exchange: Exchange) -> None:
        """Take the cookies and tokens from an answer of the site's."""
        host = host_of(exchange.url)
        tokens = [(name, value.rpartition(" ")[2]) for name, value in exchange.headers if _TOKEN_HEADER.fullmatch(name)]
        may_grant = self.is_signing_in or not exchange.request_head.startswith(b"GET ")
        if may_grant and "json" in exchange.mime:
            text = exchange.content(TOKEN_BYTES).decode(errors="replace").replace("\\/", "/")
            tokens += _TOKEN_MEMBER.findall(text)[:10]
        set_cookies = exchange.header_values("set-cookie")
        if not (tokens or set_cookies):
            return
        with self._lock:
            for name, token in tokens:
                self.masks.add_token(f"{host} {name}", token)
            for name in {line.partition("=")[0].strip() for line in set_cookies}.intersection(self._as_pasted):
                self._as_pasted.remove(name)
                self._jar.discard(name)
            self._jar.accept(exchange.url, set_cookies)
            self._learn_cookies()
            self.save()

    def _note_authorization(self, host: str, authorization: str) -> None:
        if self._authorizations.get(host) != authorization:
            self._authorizations[host] = authorization
            token = authorization.rpartition(" ")[2]
            if self.masks.hide_text(token) == token:
                self.masks.add_token(f"{host} authorization", token)
            self.save()

    def _learn_cookies(self) -> None:
        for cookie in self._jar.listed():
            place = without_www(cookie["domain"].lstrip(".")) + cookie["path"]
            self.masks.add_cookie(place, cookie["name"], cookie["value"], self.sign_in.username)

    def _take_pasted(self) -> None:
        for cookie in self.sign_in.cookies:
            if not cookie.expires or cookie.expires > time.time():
                for domain in [cookie.domain] if cookie.domain else self._host_names():
                    self._jar.adopt(cookie.name, cookie.value, domain, cookie.path, cookie.secure)
        self._as_pasted = list({cookie.name for cookie in self.sign_in.cookies if not cookie.domain})
        self._learn_cookies()

    def _host_names(self) -> set[str]:
        """Return the site's hosts, less any "www.". The jar sends a host's cookies to its subdomains too."""
        urls = filter(None, (*self.sign_in.seeds, self.sign_in.page))
        return {without_www(urlsplit(url).hostname or "") for url in urls}


class SessionFetcher(Fetcher):
    """Sends a session's secrets to its site alone, and returns exchanges that hold masks in their place."""

    def __init__(self, session: Session, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._session = session

    def _request(self, url: str, method: str, headers: Mapping[str, str], body: bytes) -> requests.PreparedRequest:
        session = self._session
        # An unchanged date does not say that a member gets what a stranger got.
        headers = {name: value for name, value in headers.items() if name.lower() not in _CONDITIONS}
        self._adapter.needs_trust = session.is_own(url)
        if not session.is_own(url):
            return super()._request(url, method, headers, body)
        given = {"Cookie": self.cookies.header_for(url), **headers}
        address = origin_of(url) + session.masks.reveal_text(target_of(url), quoted=True)
        is_form = any("urlencoded" in value for name, value in headers.items() if name.lower() == "content-type")
        sent = session.masks.reveal(body, quoted=is_form)
        return super()._request(address, method, session.headers_for(url, given), sent)

    def _received(self, exchange: Exchange) -> Exchange:
        masks = self._session.masks
        try:
            if self._session.is_own(exchange.url):
                self._session.learn(exchange)
            self._hide_in_body(exchange)
        except BaseException:
            exchange.body.close()
            raise
        exchange.body.seek(0)
        masked = replace(
            exchange,
            request_head=masks.hide(_COOKIE_LINE.sub(b"", exchange.request_head)),
            request_body=masks.hide(exchange.request_body),
            head=masks.hide(_COOKIE_LINE.sub(b"", exchange.head)),
            reason=masks.hide_text(exchange.reason),
            headers=[(name, masks.hide_text(value)) for name, value in exchange.headers],
            is_signed_in=True,
        )
        return super()._received(masked)

    def _hide_in_body(self, exchange: Exchange) -> None:
        """If the body holds a secret, replace it by one with masks, and make the head agree with that."""
        masks = self._session.masks
        is_text = bool(_TEXT.match(exchange.mime))
        if _MEDIA.match(exchange.mime) or not masks.occur_in(_unpacked(exchange), is_text=is_text):
            return
        body = SpooledTemporaryFile(IN_MEMORY_BYTES, dir=self._spool)  # noqa: SIM115 - the exchange's owner closes it
        digest = hashlib.sha1()
        for block in masks.hide_blocks(_unpacked(exchange), is_text=is_text):
            digest.update(block)
            body.write(block)
        exchange.body.close()
        exchange.body = body
        is_cut = _is_too_large(exchange, body.tell())
        exchange.size = body.tell()
        exchange.digest = digest_label(digest)
        if is_cut:
            exchange.truncated = "length"
        lines = _BODY_LINE.sub(b"X-Archive-Orig-", exchange.head).rstrip(b"\r\n")
        exchange.head = b"%s\r\nContent-Length: %d\r\nX-Archive-Masked: true\r\n\r\n" % (lines, exchange.size)
        kept = [pair for pair in exchange.headers if pair[0].lower() not in _OF_THE_BODY]
        exchange.headers = [*kept, ("Content-Length", str(exchange.size))]


def _is_too_large(exchange: Exchange, unpacked: int) -> bool:
    """Return whether unpacking must stop. A body may be packed without saying so, but then it grows."""
    return unpacked >= MAX_UNPACKED_BYTES and bool(exchange.labels.codings or unpacked > exchange.size)


def _unpacked(exchange: Exchange) -> Iterator[bytes]:
    size = 0
    for block in exchange.blocks():
        yield block
        size += len(block)
        if _is_too_large(exchange, size):
            return
