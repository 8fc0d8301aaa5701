"""Filling in a sign-in form in the browser, and taking a picture of the result."""

import logging
import re
import threading
from base64 import b64decode
from collections.abc import Callable
from contextlib import closing
from typing import Any

from crawler.browser import chromium, pool
from crawler.browser.process import BrowserError
from crawler.browser.proxy import REFUSED, Answer, Request
from crawler.browser.reads import Intent
from crawler.browser.traffic import is_unsafe
from crawler.fetcher import Exchange
from crawler.frontier import Hop
from crawler.links import redirect_of
from crawler.shortages import ProxyDownError
from crawler.signin import links
from crawler.signin.attempt import Fetch, fill_in, is_spared
from crawler.signin.failures import Failure, SignInError
from crawler.signin.forms import CAPTCHA_WIDGETS, Field, Form, Screen, has_sign_out
from crawler.signin.masks import holds_secret
from crawler.signin.prober import Prober
from crawler.statuses import Cancelled, FetchError
from crawler.urls import origin_of, resolve, target_of

MAX_REQUESTS = 600
MAX_BYTES = 16 * 1024 * 1024  # of one answer
SETTLING_SECONDS = 30
COMMAND_SECONDS = 120

_NOT_PASSED_ON = re.compile(r"accept-encoding|user-agent|sec-ch-.*")
_GOING_ON = re.compile(r"(?:log|sign) ?(?:in|on)|next|continue|submit|enter|anmelden|weiter|connexion|entrar|acced")
_NOT_GOING_ON = re.compile(r"\b(?:show|hide|with|cancel|back|forgot|reset|regist\w+|up|create|toggle|visib\w+)\b")
_STEP = re.compile(r"auth|token|session|log-?in|sign-?in|callback|sso", re.IGNORECASE)
_BLANK = Answer(200, [("Content-Type", "text/html")], b"")

logger = logging.getLogger(__name__)


class _Relay:
    """Answers a window's requests through the session. Nothing is archived, and only reads leave."""

    def __init__(self, prober: Prober, cancel: threading.Event) -> None:
        self._session = prober.session
        self._sign_in = prober.session.sign_in
        self._make_fetcher = prober.make_fetcher
        self._cancel = cancel
        self._count = 0
        self._outage: ProxyDownError | None = None

    def answer(self, request: Request) -> Answer:
        self._count += 1
        if self._count > MAX_REQUESTS or "range" in request.headers or "upgrade" in request.headers:
            return REFUSED
        if request.is_navigation and is_spared(request.url, self._sign_in):
            return _BLANK
        if not self._may_leave(request):
            return REFUSED
        headers = {name.title(): value for name, value in request.headers.items() if not _NOT_PASSED_ON.fullmatch(name)}
        try:
            exchange = self._fetch(request, method=request.method, headers=headers, body=request.body)
        except (FetchError, Cancelled):
            return REFUSED
        except ProxyDownError as error:
            self._outage = error
            return REFUSED
        with exchange.body:
            return Answer(exchange.status, exchange.headers, exchange.body.read())

    def _may_leave(self, request: Request) -> bool:
        is_read = request.method == "OPTIONS" or (not is_unsafe(request) and Intent(request).is_plainly_a_read())
        return is_read and not self._acts(request.url)

    def _acts(self, url: str) -> bool:
        return self._session.is_own(url) and bool(links.rule_against(url, url, Hop.EMBED))

    def _fetch(self, request: Request, **details: Any) -> Exchange:
        with closing(self._make_fetcher(self._cancel)) as fetcher:
            return fetcher.fetch(request.url, max_bytes=MAX_BYTES, max_seconds=SETTLING_SECONDS, **details)


class BrowserSurface(_Relay):
    """Its caller holds a slot of the pool. Once the password is typed, the page can reach the site's hosts alone."""

    def __init__(
        self, prober: Prober, fetch: Fetch, before_password: Callable[[], None], cancel: threading.Event
    ) -> None:
        super().__init__(prober, cancel)
        self.picture = b""
        self._guest = pool.Guest(prober.settings.user_agent, cancel)
        self._polite_fetch = fetch
        self._before_password = before_password
        self._lock = threading.Lock()
        self._status = 0
        self._is_typed = False
        self._has_sent = False  # anything but a plain GET, since the password was typed
        self._has_sent_password = False  # as it is: a script may have hashed it
        self._spent: set[str] = set()  # the addresses that have refused a POST
        self._redirects: set[str] = set()
        self._other_host = ""
        self._error: FetchError | None = None

    def fill_in(self, *, with_picture: bool) -> tuple[Screen, Screen] | None:
        """Do as `attempt.fill_in` does. Return None if the browser failed before the password was typed."""
        error = None
        try:
            with pool.for_captures().window(self._guest, self.answer) as self._visit:
                try:
                    screens = fill_in(self, self._sign_in)
                    self._session.keep_storage(self._do("storage"))
                except SignInError as raised:  # which must not pass for a fault of the browser
                    error = raised
                if with_picture:
                    self._do("blank_out", self._sign_in.password)
                    self.picture = b64decode(self._do("picture"))
        except BrowserError as fault:
            if self._is_typed:
                raise SignInError(Failure.UNANSWERED, "The browser failed.") from None
            logger.warning("The sign-in page could not be shown. %s", fault)
            return None
        if error:
            raise error
        self._session.adopt(self._guest.cookies)
        return screens

    def open(self) -> Screen:
        self._do("carry", self._session.masked_cookies(), {})
        self._do("go", self._sign_in.page, SETTLING_SECONDS)
        if self._error and not self._status:
            raise SignInError(Failure.UNREACHABLE, str(self._error))
        return self._screen()

    def submit(self, form: Form, values: dict[Field, str]) -> Screen:
        if form.password in values:
            self._before_password()
            self._is_typed = True
        self._error = None
        button = _button_after(form, max(field.place for field in values))
        typed = [(field.place, text) for field, text in values.items()]
        self._do("send", typed, button.place if button else None, SETTLING_SECONDS)
        screen = self._screen()
        if self._other_host and not self._has_sent_password and (not self._has_sent or screen.password_form):
            raise SignInError(Failure.OTHER_HOST, f"It is {self._other_host}.")
        if self._error:
            raise SignInError(Failure.UNANSWERED if self._is_typed else Failure.UNREACHABLE, str(self._error))
        if self._is_typed and not self._has_sent and screen.password_form:
            raise SignInError(Failure.CAPTCHA if screen.has_captcha else Failure.FORM_CHANGED)
        return screen

    def _screen(self) -> Screen:
        reports = self._do("screen", CAPTCHA_WIDGETS)
        url = (reports and resolve(reports[0]["url"], reports[0]["url"])) or self._sign_in.page
        screen = Screen(url, self._status, text=" ".join(" ".join(each["text"] for each in reports).split()))
        for report in reports:
            screen.forms += _forms_in(report, url)
            screen.has_widget |= report["has_widget"] is True
            screen.has_sign_out |= has_sign_out(url, report["links"])
        return screen

    def _do(self, command: str, *arguments: Any) -> Any:
        result = self._visit.do(command, *arguments, seconds=COMMAND_SECONDS)
        if self._outage:  # what the page shows now says nothing about the site
            raise self._outage
        return result

    def _may_leave(self, request: Request) -> bool:
        url = request.url
        is_own = self._session.is_own(url)
        is_plain = request.method in ("GET", "HEAD", "OPTIONS")
        if not self._is_typed:
            return is_plain or is_own
        has_password = holds_secret(url.partition("?")[2].encode() + b" " + request.body, self._sign_in.password)
        is_redirect = url in self._redirects
        if not (self._sign_in.may_get_password(url) if has_password else is_own or (is_redirect and is_plain)):
            if has_password or request.method == "OPTIONS" or (request.is_navigation and not is_plain):
                self._other_host = origin_of(url)
            return False
        with self._lock:
            if has_password:
                may_leave = is_redirect or not self._has_sent_password
            elif is_plain:
                may_leave = is_redirect or not self._acts(url)
            else:
                may_leave = url not in self._spent and (not self._has_sent_password or _may_follow_sign_in(request))
            self._has_sent_password |= has_password
            self._has_sent |= may_leave and (has_password or not is_plain)
        return may_leave

    def _fetch(self, request: Request, **details: Any) -> Exchange:
        is_step = request.is_navigation or request.method not in ("GET", "HEAD", "OPTIONS")
        if not is_step:
            return super()._fetch(request, **details)
        is_own = self._session.is_own(request.url)
        with self._lock:
            try:
                exchange = self._polite_fetch(request.url, **details)
            except FetchError as error:
                self._error = error if is_own else self._error
                raise
            if onward := redirect_of(exchange):
                self._redirects.add(onward)
            if exchange.status >= 400 and request.method != "GET":
                self._spent.add(request.url)
            is_answer = holds_secret(request.body, self._sign_in.password)
            if is_own and (request.is_navigation or is_answer):
                self._status = exchange.status
        return exchange


def _may_follow_sign_in(request: Request) -> bool:
    """Return whether a request that comes after the password completes the sign-in, or else only reads."""
    is_step = request.is_navigation or _STEP.search(target_of(request.url).partition("?")[0])
    return request.method == "POST" and bool(is_step or Intent(request).is_plainly_a_read())


def _forms_in(report: dict[str, Any], page: str) -> list[Form]:
    """Return a frame's forms. Fields outside any count as one more."""
    frame = resolve(page, report["url"]) or page
    forms: dict[int, Form] = {}
    for values in report["fields"]:
        action = resolve(frame, values["action"]) or frame
        form = forms.setdefault(values["form"], Form(action))
        form.fields.append(Field(**{name: values[name] for name in Field._fields}))
    return list(forms.values())


def _button_after(form: Form, place: int) -> Field | None:
    """Return the button that plainly sends the form, or else the only one that follows its fields."""
    buttons = [each for each in form.fields if each.kind == "submit" and each.is_shown and each.place > place]
    buttons = [each for each in buttons if each.hints and not _NOT_GOING_ON.search(each.words)]
    named = [each for each in buttons if _GOING_ON.search(each.words)]
    if named:
        return named[0]
    return buttons[0] if len(buttons) == 1 else None


def picture_of(url: str, prober: Prober, cancel: threading.Event, document: Answer | None = None) -> bytes:
    """Return a JPEG picture of a page as the session gets it, or of `document` in its place; none without a browser."""
    if chromium.absence():
        return b""
    session = prober.session
    settings = prober.settings
    relay = _Relay(prober, cancel)
    policy = "form-action 'none'" + ("; script-src 'none'" if settings.engine == "plain" else "")

    def answer(request: Request) -> Answer:
        given = document if document and request.is_navigation and request.url == url else relay.answer(request)
        return given._replace(headers=[*given.headers, ("Content-Security-Policy", policy)])

    try:
        with pool.for_captures().visit(pool.Guest(settings.user_agent, cancel), answer) as visit:
            visit.do("carry", session.masked_cookies(), session.storage, seconds=COMMAND_SECONDS)
            visit.do("go", url, SETTLING_SECONDS, seconds=COMMAND_SECONDS)
            return b64decode(visit.do("picture", seconds=COMMAND_SECONDS))
    except BrowserError as error:
        logger.warning("No picture of %s could be made. %s", url, error)
        return b""
