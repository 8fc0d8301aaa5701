"""One try at a sign-in form. The password is sent once at most, and only if the form looks as it should."""

import re
from collections.abc import Callable
from typing import Any, Protocol
from urllib.parse import urlencode

from urllib3 import encode_multipart_formdata

from crawler.content.html import parse_html
from crawler.fetcher import Exchange
from crawler.frontier import Hop
from crawler.links import redirect_of
from crawler.scope import MAX_REDIRECTS
from crawler.signin import links
from crawler.signin.credentials import SignIn
from crawler.signin.failures import Failure, SignInError
from crawler.signin.forms import Field, Form, Screen, read_screen
from crawler.signin.signs import EXAMINED_BYTES
from crawler.urls import host_of, origin_of, resolve, without_route

Fetch = Callable[..., Exchange]  # takes what `Fetcher.fetch` does

_REFRESH = re.compile(r"\s*\d\s*[;,]\s*url\s*=\s*['\"]?([^'\"]+)", re.IGNORECASE)
_REFUSAL = re.compile(
    r"(?:wrong|incorrect|invalid|bad|unknown)\W+(?:\w+\W+){0,3}(?:password|credentials|user|login)"
    r"|password\W+(?:\w+\W+){0,5}(?:wrong|incorrect|invalid)|(?:log|sign|authenticat)\w*[ -]?(?:in )?failed",
    re.IGNORECASE,
)


class Surface(Protocol):
    """Where the form is filled in: in a browser, or by plain requests."""

    def open(self) -> Screen:
        """Show the sign-in page."""

    def submit(self, form: Form, values: dict[Field, str]) -> Screen:
        """Send a form of the latest screen with these values, and return where that leads."""


def fill_in(surface: Surface, sign_in: SignIn) -> tuple[Screen, Screen]:
    """Take the form's steps. Return the screen with the password field, and the one that answered it."""
    screen = surface.open()
    _check_reached(screen)
    has_given_name = False
    if not screen.password_form and (first := screen.name_form) and first.user:
        _check_form(screen, first, sign_in)
        screen = surface.submit(first, {first.user: sign_in.username})
        _check_reached(screen)
        has_given_name = True
    form = screen.password_form
    if not form or not form.password:
        raise SignInError(_why_no_password_field(screen, has_given_name=has_given_name))
    _check_form(screen, form, sign_in)
    values = {form.user: sign_in.username} if form.user else {}
    return screen, surface.submit(form, values | {form.password: sign_in.password})


def failure_shown(before: Screen, after: Screen) -> Failure | None:
    """Return the failure that the answer to the password shows, if it shows one."""
    if after.has_sign_out and not before.has_sign_out and not (after.wants_code and len(after.text) < 1000):
        return None
    is_refused = bool(_REFUSAL.search(after.text)) and not _REFUSAL.search(before.text) and len(after.text) < 5000
    if after.has_captcha and not is_refused and (after.password_form or len(after.text) < 1000):
        return Failure.CAPTCHA
    if after.wants_code and not is_refused:
        return Failure.SECOND_FACTOR
    if is_refused or after.status == 401:
        return Failure.WRONG_PASSWORD
    if after.status >= 500 or after.status == 429:
        return Failure.UNANSWERED
    if after.password_form or after.status == 403:
        return Failure.WRONG_PASSWORD
    return Failure.FORM_CHANGED if after.status >= 400 and after.status != 404 else None


def _check_reached(screen: Screen) -> None:
    if (screen.status >= 500 or screen.status in (408, 429)) and not screen.has_captcha:
        raise SignInError(Failure.UNREACHABLE, f"It answered {screen.status}.")


def _check_form(screen: Screen, form: Form, sign_in: SignIn) -> None:
    if screen.has_captcha:
        raise SignInError(Failure.CAPTCHA)
    if any(each.is_required for each in form.typed if each not in (form.user, form.password)) and screen.wants_code:
        raise SignInError(Failure.SECOND_FACTOR)
    if form.wants_more:
        raise SignInError(Failure.FORM_CHANGED)
    for url in filter(None, (screen.url, form.action)):
        if not sign_in.may_get_password(url):
            raise SignInError(Failure.OTHER_HOST, f"It is {origin_of(url)}.")


def _why_no_password_field(screen: Screen, *, has_given_name: bool) -> Failure:
    if screen.has_captcha:
        return Failure.CAPTCHA
    if has_given_name and screen.wants_code:
        return Failure.SECOND_FACTOR
    return Failure.WRONG_PASSWORD if has_given_name and _REFUSAL.search(screen.text) else Failure.FORM_CHANGED


def is_spared(url: str, sign_in: SignIn) -> bool:
    """Return whether to stop short of a page to which signing in leads. Merely showing an editor may save a draft."""
    rule = links.rule_against(url, sign_in.page or sign_in.seeds[0], Hop.REDIRECT) if sign_in.is_for(url) else ""
    return rule in ("administration", "sign-out") and url not in sign_in.seeds


class PlainSurface:
    """Sends forms as a browser without scripts would. `before_password` is called just before the password leaves."""

    def __init__(self, fetch: Fetch, sign_in: SignIn, before_password: Callable[[], None]) -> None:
        self.content = b""  # of the latest page
        self.content_type = ""
        self.screen = Screen(sign_in.page, 0)
        self._fetch = fetch
        self._sign_in = sign_in
        self._before_password = before_password

    @property
    def has_script(self) -> bool:
        return bool(re.search(rb"(?i)<script\b|\son(?:submit|click)\s*=", self.content))

    def open(self) -> Screen:
        return self.screen if self.screen.status else self._follow(without_route(self._sign_in.page))

    def submit(self, form: Form, values: dict[Field, str]) -> Screen:
        if form.method != "post" or not form.action or not all(each.name for each in values):
            raise SignInError(Failure.NEEDS_BROWSER if self.has_script else Failure.FORM_CHANGED)
        pairs = [(each.name, values.get(each, each.value)) for each in form.fields if _is_sent(each, form)]
        if "multipart" in form.encoding:
            body, content_type = encode_multipart_formdata(pairs)
        else:
            body = urlencode(pairs).encode()
            content_type = "application/x-www-form-urlencoded"
        if form.password in values:
            self._before_password()
        page = self.screen.url
        headers = {"Content-Type": content_type, "Origin": origin_of(page), "Referer": page}
        screen = self._follow(form.action, method="POST", headers=headers, body=body)
        if screen.status == 404 and screen.url == form.action:
            raise SignInError(Failure.FORM_CHANGED)
        return screen

    def _follow(self, url: str, **request: Any) -> Screen:
        for _hop in range(MAX_REDIRECTS):
            exchange = self._fetch(url, **request)
            with exchange.body:
                self.content = exchange.content(EXAMINED_BYTES)
            self.content_type = exchange.header("content-type")
            tree = parse_html(self.content_type, self.content)
            meta = tree.css_first("head > meta[http-equiv=refresh i]")
            refresh = meta and _REFRESH.match(meta.attributes.get("content") or "")
            self.screen = read_screen(url, exchange.status, tree)
            onward = redirect_of(exchange) or (refresh and not self.screen.forms and resolve(url, refresh[1]))
            if not onward:
                return self.screen
            if is_spared(onward, self._sign_in):
                self.screen = Screen(onward, 200)
                return self.screen
            if exchange.status not in (307, 308):
                request = {}
            elif request and not self._sign_in.may_get_password(onward):
                raise SignInError(Failure.OTHER_HOST, f"It is {host_of(onward)}.")
            url = onward
        raise SignInError(Failure.FORM_CHANGED, "It redirects without ever reaching a page.")


def _is_sent(field: Field, form: Form) -> bool:
    if field.kind in ("checkbox", "radio"):
        return bool(field.name and field.is_checked)
    if field.kind == "submit":
        return bool(field.name) and field == form.button
    return bool(field.name) and field.kind not in ("button", "reset", "image", "file")
