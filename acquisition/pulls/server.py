"""Requests to a WASAPI server and to the hosts of its files, and which of them get the password."""

from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _

from collection.profiles.crawl_settings import user_agent
from core.jobs import stopping
from crawler.fetcher import Exchange, Fetcher
from crawler.guard import SERVERS_VARIABLE, Guard
from crawler.shortages import ProxyDownError
from crawler.statuses import Cancelled, FetchError, Status
from crawler.urls import domain_of, host_of, origin_of, resolve

STALL_SECONDS = 60
MAX_SECONDS = 24 * 3600  # for one request: a server that knows no ranges sends a whole file
MAX_REDIRECTS = 10
MAX_TRIES = 3
FIRST_PAUSE_SECONDS = 2.0
MAX_PAUSE_SECONDS = 300

_REDIRECTS = (301, 302, 303, 307, 308)


class PullError(Exception):
    """Something could not be had. The message is for a curator. A `passing` cause may be gone at the next try."""

    def __init__(self, message: str, *, passing: bool = False, wait: int = 0) -> None:
        super().__init__(message)
        self.passing = passing
        self.wait = wait  # the seconds that the server asked for


class HaltError(PullError):
    """No other file would fare better, so the run ends."""


@dataclass(frozen=True)
class Login:
    username: str = ""
    password: str = field(default="", repr=False)
    token: str = field(default="", repr=False)

    def header(self) -> str:
        """Return the value for Authorization, or nothing for a server that asks for no login."""
        if self.token:
            return f"Token {self.token}"
        if self.username:
            return "Basic " + b64encode(f"{self.username}:{self.password}".encode()).decode()
        return ""


def is_same_server(server_url: str, url: str) -> bool:
    """Return whether a URL has the server's own host, and is no less secure."""
    return origin_of(url) in (origin_of(server_url), f"https://{host_of(server_url)}")


def is_sibling(server_url: str, url: str) -> bool:
    """Return whether both are https hosts of one owner. Archive-It lists on one host, and serves files on another."""
    if not all(each.startswith("https://") and ":" not in host_of(each) for each in (server_url, url)):
        return False
    return domain_of(host_of(server_url)) == domain_of(host_of(url))


def is_private(address: str) -> bool:
    """Return whether an IP address is on this machine or the library's own network."""
    with suppress(ValueError):
        return not Guard().permits(address)
    return False


def pause_before(try_number: int, error: PullError) -> None:
    """Wait before another try, or raise the error if there is to be none."""
    if not error.passing or try_number > MAX_TRIES or isinstance(error, HaltError):
        raise error
    if stopping.wait(min(max(error.wait, FIRST_PAUSE_SECONDS * (try_number - 1)), MAX_PAUSE_SECONDS)):
        raise Cancelled


class Server:
    """One server, for one thread. Large bodies wait in the folder `spool`. Close it."""

    def __init__(self, url: str, login: Login, spool: Path) -> None:
        self.url = url
        self._authorization = login.header()
        self._is_way_safe = url.startswith("https://") or not self._authorization
        guard = settings.NETWORK_GUARD.for_servers()
        self._fetcher = Fetcher(guard, user_agent(), cancel=stopping, stall_seconds=STALL_SECONDS, spool=spool)

    def close(self) -> None:
        self._fetcher.close()

    def get(self, url: str, headers: Mapping[str, str], max_bytes: int) -> Exchange:
        """Fetch an address that the server itself named, following redirects. Raises PullError.

        The login goes to the server, and to that address if it is a sibling's. No redirect takes it further.
        """
        self._check_way()
        named = url
        for _hop in range(MAX_REDIRECTS):
            is_named_sibling = is_sibling(self.url, url) and origin_of(url) == origin_of(named)
            has_login = bool(self._authorization) and (is_same_server(self.url, url) or is_named_sibling)
            login = {"Authorization": self._authorization} if has_login else {}
            exchange = self._fetch(url, {**headers, **login}, max_bytes)
            if exchange.status in (200, 206, 416):
                return exchange
            exchange.body.close()
            target = resolve(url, exchange.header("location")) if exchange.header("location") else None
            if exchange.status not in _REDIRECTS or not target:
                raise self._refusal(exchange, has_login=has_login)
            url = target
        raise PullError(_("%s redirects without end.") % host_of(named))

    def _check_way(self) -> None:
        """Refuse to send a login unencrypted, except within the library's own network."""
        if self._is_way_safe:
            return
        exchange = self._fetch(origin_of(self.url) + "/robots.txt", {}, 1000)
        exchange.body.close()
        proxy = settings.NETWORK_GUARD.proxy
        if not is_private(exchange.address) or (proxy and proxy.carries(self.url)):
            raise HaltError(_("The login would cross the internet unencrypted. Begin the address with https://."))
        self._is_way_safe = True

    def _fetch(self, url: str, headers: Mapping[str, str], max_bytes: int) -> Exchange:
        host = host_of(url)
        try:
            exchange = self._fetcher.fetch(url, headers=headers, max_bytes=max_bytes, max_seconds=MAX_SECONDS)
        except ProxyDownError as error:
            raise HaltError(str(error), passing=True) from None
        except FetchError as error:
            if error.rule == "private-address":
                text = _("%(host)s is a private address. If it is yours, ask your administrator to add it to %(name)s.")
                raise PullError(text % {"host": host, "name": SERVERS_VARIABLE}) from None
            if error.status == Status.TIMEOUT:
                raise PullError(_("%s stalled, and did not answer in time.") % host, passing=True) from None
            if error.status in (Status.CONNECT_FAILED, Status.CONNECTION_LOST, Status.DNS_FAILED):
                message = _("%s cannot be reached, or broke off the connection.") % host
                raise PullError(message, passing=True) from None
            raise PullError(str(error), passing=error.passing) from None
        if exchange.certificate.flaw not in ("", "expired"):
            exchange.body.close()
            text = _(
                "The security certificate of %s does not vouch for it, so it is not trusted. If your institution "
                "issued it, your administrator can name the authority's certificate in GLEANERY_CA_FILE."
            )
            raise PullError(text % host)
        return exchange

    def _refusal(self, exchange: Exchange, *, has_login: bool) -> PullError:
        details = {"host": host_of(exchange.url), "status": exchange.status}
        is_list = exchange.url.partition("?")[0] == self.url.partition("?")[0]
        if has_login and (exchange.status == 401 or (exchange.status == 403 and is_list)):
            # More tries could lock the account.
            return HaltError(_("%(host)s did not accept the user name and password, or the token.") % details)
        if exchange.status in (401, 403) and not self._authorization:
            return PullError(_("%(host)s asks for a user name and password, or a token.") % details)
        if exchange.status == 401:
            return PullError(_("%(host)s asks for a login, but is not the server that you gave yours for.") % details)
        wait = exchange.header("retry-after")[:6]
        is_passing = exchange.status in (408, 429) or exchange.status >= 500
        message = _("%(host)s answered with the status %(status)d.") % details
        return PullError(message, passing=is_passing, wait=int(wait) if wait.isdecimal() else 0)
