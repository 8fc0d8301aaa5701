"""The proxy, the mail servers, the sign-on provider and the archive's own two addresses."""

import json
import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from http.client import HTTPConnection, HTTPException, HTTPResponse
from urllib.parse import urlsplit

from django.conf import settings
from django.urls import reverse

from archive_site.doctor.findings import Examination, Finding, note, ok, problem
from core.server_connections import Server, ServerError, TunnelRefusedError, connect, explained, is_loopback, tunnel
from crawler.http import proxy_check
from notification import mail_checks

TIMEOUT_SECONDS = 10


def check_proxy(examination: Examination) -> Iterator[Finding]:
    proxy = settings.NETWORK_GUARD.proxy
    url = examination.url
    if url:
        fault = proxy_check.check_proxy(settings.NETWORK_GUARD, url)
        way = f"through the proxy at {proxy}" if proxy and proxy.carries(url) else "without a proxy"
        hint = "" if proxy else " If this machine reaches the web only through a proxy, set GLEANERY_PROXY."
        yield problem(fault + hint) if fault else ok(f"{url} answers, {way}.")
    elif proxy:
        try:
            with suppress(TunnelRefusedError):  # it need not be able to reach our own address
                tunnel(proxy, Server.at("GLEANERY_URL", settings.APP_URL), TIMEOUT_SECONDS).close()
            yield ok(f"The proxy at {proxy} answers. To try a site through it, add --url and the site's address.")
        except ServerError as error:
            yield problem(str(error))
    elif any(os.environ.get(name) for name in ("https_proxy", "HTTPS_PROXY", "http_proxy")):
        yield note("This system names a proxy, but captures and mail use only the one in GLEANERY_PROXY. Set that too.")
    else:
        yield ok("None is set, so sites are reached directly. To try one, add --url and its address.")


def check_sending(examination: Examination) -> Iterator[Finding]:
    if not settings.MAIL_IS_SENT:
        yield note("No mail is sent, so site owners get no notices. Set EMAIL_URL: see docs/mail.md.")
        return
    try:
        mail_checks.check_sending()
        yield ok(f"The server takes mail from {settings.DEFAULT_FROM_EMAIL}. Send a test under Administration › Mail.")
    except ServerError as error:
        yield problem(str(error))
    if not settings.CONTACT:
        yield note("Set GLEANERY_CONTACT to an address at which site owners can reach you.")


def check_mailbox(examination: Examination) -> Iterator[Finding]:
    if settings.IMAP_URL:
        try:
            yield ok(str(mail_checks.check_mailbox()))
        except ServerError as error:
            yield problem(str(error))
    elif settings.MAIL_IS_SENT:
        yield note("Bounces and replies are not read. Set IMAP_URL: see docs/mail.md.")


def check_sign_on(examination: Examination) -> Iterator[Finding]:
    if settings.OIDC:
        from collection.accounts.provider import check_provider  # slow to load

        fault = check_provider()
        yield problem(fault) if fault else ok(f"{settings.OIDC.issuer} answers, and accepts our secret.")


def check_addresses(examination: Examination) -> Iterator[Finding]:
    replay = urlsplit(settings.REPLAY_URL)
    if replay.scheme != "https" and not is_loopback(replay.hostname or ""):
        yield problem("Browsers can replay only over HTTPS. Give GLEANERY_REPLAY_URL an https:// address.")
    if os.environ.get("GLEANERY_URL"):
        yield _try_address(examination, "GLEANERY_URL", settings.APP_URL + reverse("health"), _is_application)
        if not os.environ.get("GLEANERY_REPLAY_URL") and not is_loopback(settings.ALLOWED_HOSTS[0]):
            yield problem("Only this machine can see archived pages. Set GLEANERY_REPLAY_URL to a second host name.")
    if os.environ.get("GLEANERY_REPLAY_URL"):
        yield _try_address(examination, "GLEANERY_REPLAY_URL", settings.REPLAY_URL + "/", _is_replay)


def _try_address(examination: Examination, setting: str, url: str, is_ours: Callable[[HTTPResponse], bool]) -> Finding:
    parts = urlsplit(url)
    server = Server.at(setting, url)
    fault = problem if examination.is_running else note
    try:
        with explained(server), closing(HTTPConnection(server.host, server.port)) as client:
            client.sock = _connect_to_ourselves(server, secure=parts.scheme == "https")
            client.request("GET", parts.path, headers={"Host": parts.netloc})
            response = client.getresponse()
            works = is_ours(response)
    except ServerError as error:
        return fault(str(error))
    except HTTPException:
        return problem(f"What answers at {server} is no web server. Check the scheme and the port in {setting}.")
    with suppress(ValueError):
        their_time = parsedate_to_datetime(response.getheader("Date", ""))
        examination.clock_leads[server.host] = time.time() - their_time.timestamp()
    if works:
        return ok(f"{parts.scheme}://{parts.netloc} leads to Gleanery.")
    return fault(
        f"{url} ({setting}) does not lead to this archive (status {response.status}). Check that `gleanery web` runs "
        "with the same settings, and that the web server in front does what deploy/nginx.conf does."
    )


def _connect_to_ourselves(server: Server, *, secure: bool) -> socket.socket:
    """Connect directly if the proxy refuses. Only this check goes there, so the proxy need not allow it."""
    try:
        return connect(server, TIMEOUT_SECONDS, secure=secure)
    except TunnelRefusedError:
        return connect(server, TIMEOUT_SECONDS, secure=secure, direct=True)


def _is_application(response: HTTPResponse) -> bool:
    with suppress(ValueError, TypeError):
        return "database" in json.loads(response.read(10_000))
    return False


def _is_replay(response: HTTPResponse) -> bool:
    return response.getheader("Location") == settings.APP_URL + "/"
