"""Getting a session, by the form or from pasted cookies, unless an earlier failure forbids another try."""

import threading
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import Any

from crawler.fetcher import Exchange
from crawler.shortages import ProxyDownError
from crawler.signin.attempt import Fetch, PlainSurface, failure_shown, fill_in
from crawler.signin.failures import Failure, SignInError
from crawler.signin.forms import Screen
from crawler.signin.prober import Prober
from crawler.statuses import FetchError
from crawler.urls import without_route

MAX_FRUITLESS = 10  # sign-ins in a row after which nothing could be fetched


class Signer:
    def __init__(self, prober: Prober, *, wants_picture: bool = False) -> None:
        self.generation = 0  # grows with each session
        self.fruitless = 0  # for the caller to reset
        self.picture = b""  # of the last screen in the browser
        self.plain: PlainSurface | None = None  # with the last page that came without it
        self._prober = prober
        self._session = prober.session
        self._sign_in = prober.session.sign_in
        self._store = self._sign_in.store
        self._wants_picture = wants_picture
        self._grants_before = ""
        self._may_have_sent = False  # anything, since the password was typed

    def renew(self, cancel: threading.Event, generation: int, *, has_slot: bool = False) -> None:
        """Sign in, unless another thread has done so since `generation`. Raises SignInError.

        `has_slot` says that the caller holds a slot of the browsers' pool.
        """
        if self._sign_in.failure:
            raise SignInError(self._sign_in.failure)
        with ExitStack() as held:
            # The browser comes first, as the other thread may hold the only one while it waits for its turn here.
            if self._session.notes.get("uses_browser") and not has_slot and self._has_browser():
                held.enter_context(_browser_slot(cancel))
                has_slot = True
            held.enter_context(self._store.alone(cancel))
            if generation != self.generation:
                return
            try:
                self._try_once(cancel, has_slot=has_slot)
            except SignInError as error:
                if error.failure.is_lasting:
                    self._store.forbid_tries(error.failure)
                raise
            self.generation += 1
            self._session.notes["is_signed_in"] = True
            self._session.save()

    def _try_once(self, cancel: threading.Event, *, has_slot: bool) -> None:
        self.fruitless += 1
        if failure := self._store.failure():
            if failure != Failure.UNANSWERED or not self._was_let_in(cancel):
                raise SignInError(failure)
        elif self.fruitless > MAX_FRUITLESS:
            raise SignInError(Failure.NOT_KEPT)
        elif self._sign_in.page:
            self._use_form(cancel, has_slot=has_slot)
        else:
            self._use_cookies(cancel)
        self._store.allow_tries()

    def _was_let_in(self, cancel: threading.Event) -> bool:
        """Return whether a try that a pause or a crash cut short had worked after all."""
        self._prober.find_probe(cancel)
        return bool(self._prober.probe)

    def _use_cookies(self, cancel: threading.Event) -> None:
        prober = self._prober
        if self.generation or not self._session.cookies():
            raise SignInError(Failure.COOKIES_EXPIRED)
        had_probe = bool(prober.probe)
        if had_probe and prober.is_signed_in(cancel):
            return
        front = prober.find_probe(cancel)
        if not prober.probe and front.answer != "busy" and (had_probe or front.is_wall):
            raise SignInError(Failure.COOKIES_EXPIRED)

    def _use_form(self, cancel: threading.Event, *, has_slot: bool) -> None:
        session = self._session
        session.clear()
        session.is_signing_in = True
        try:
            with self._prober.requests(cancel) as fetch:
                before, after = self._fill_in(self._noting_sends(fetch), cancel, has_slot=has_slot)
        except ProxyDownError:
            if not self._may_have_sent:  # so the try is not used up
                self._store.allow_tries()
            raise
        except FetchError as error:
            raise SignInError(self._store.failure() or Failure.UNREACHABLE, str(error)) from None
        finally:
            session.is_signing_in = False
        if failure := failure_shown(before, after):
            raise SignInError(failure)
        session.notes["has_seen_sign_out"] = after.has_sign_out and not before.has_sign_out
        session.notes["form_page"] = before.url
        self._verify(cancel, landing=after.url if after.text and after.url != before.url else "")

    def _noting_sends(self, fetch: Fetch) -> Fetch:
        """Return a `fetch` that notes whether a request may have reached the site."""

        def noting(url: str, **request: Any) -> Exchange:
            has_left = True
            try:
                return fetch(url, **request)
            except ProxyDownError as error:
                has_left = error.may_have_sent
                raise
            finally:
                if has_left:
                    self._may_have_sent = True

        return noting

    def _verify(self, cancel: threading.Event, *, landing: str) -> None:
        """Catch a refusal that the site did not put into words."""
        prober = self._prober
        if prober.probe and prober.is_signed_in(cancel):
            return
        front = prober.find_probe(cancel, landing)
        if prober.is_confirmed:
            return
        has_earned_nothing = self._session.grants() == self._grants_before
        page = without_route(self._sign_in.page)
        if front.is_wall or (has_earned_nothing and prober.look_at(page, cancel).asks_to_sign_in):
            raise SignInError(Failure.WRONG_PASSWORD)

    def _fill_in(self, fetch: Fetch, cancel: threading.Event, *, has_slot: bool) -> tuple[Screen, Screen]:
        """Use a browser if the page has scripts, since they may add to the form, and there is no second try."""
        plain = self.plain = PlainSurface(fetch, self._sign_in, self._before_password)
        screen = plain.open()
        self._session.hide_password(plain.content.decode(errors="replace"))
        if plain.has_script and (has_slot or not self.generation) and self._has_browser():
            with nullcontext() if has_slot else _browser_slot(cancel):
                screens = self._fill_in_browser(fetch, cancel)
            if screens:
                return screens
            plain = self.plain = PlainSurface(fetch, self._sign_in, self._before_password)
            screen = plain.open()
        if plain.has_script and screen.status == 200 and not (screen.password_form or screen.name_form):
            raise SignInError(Failure.CAPTCHA if screen.has_captcha else Failure.NEEDS_BROWSER)
        return fill_in(plain, self._sign_in)

    def _fill_in_browser(self, fetch: Fetch, cancel: threading.Event) -> tuple[Screen, Screen] | None:
        from crawler.browser.sign_in import BrowserSurface  # a plain capture need not pay for loading it

        self._session.notes["uses_browser"] = True
        surface = BrowserSurface(self._prober, fetch, self._before_password, cancel)
        try:
            return surface.fill_in(with_picture=self._wants_picture)
        finally:
            self.picture = surface.picture

    def _before_password(self) -> None:
        self._grants_before = self._session.grants()
        self._may_have_sent = False
        self._store.forbid_tries(Failure.UNANSWERED)  # until the answer is in, a crash counts as the one try

    def _has_browser(self) -> bool:
        if self._prober.settings.engine == "plain":
            return False
        from crawler.browser.chromium import absence

        return not absence()


def _browser_slot(cancel: threading.Event) -> AbstractContextManager[None]:
    from crawler.browser import pool

    return pool.for_captures().slot(cancel)
