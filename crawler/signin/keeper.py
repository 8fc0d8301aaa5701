"""Keeping a capture signed in: signing in before it starts, noticing a sign-out, and signing in again."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from crawler.fetcher import Exchange
from crawler.frontier import Candidate, Hop
from crawler.guard import Guard
from crawler.links import Link
from crawler.outcome import CONFIRMED, UNCONFIRMED
from crawler.politeness import Gate
from crawler.settings import Settings
from crawler.signin import links
from crawler.signin.credentials import SignIn
from crawler.signin.failures import Failure, SignInError
from crawler.signin.prober import Prober
from crawler.signin.session import Session
from crawler.signin.signer import Signer
from crawler.signin.signs import Signs
from crawler.statuses import Cancelled, FetchError, Status

RENEWALS_FOR_A_URL = 2  # after which it is taken for one that signs out
MAX_BLIND = 2  # sign-ins that closed pages prompt while there is no probe


class Keeper:
    """Both of a capture's threads use it. When signing in fails, it sets `error` and raises Cancelled."""

    def __init__(
        self, sign_in: SignIn, settings: Settings, guard: Guard, gate: Gate, priority: int, spool: Path
    ) -> None:
        self.session = Session(sign_in, whole_domain=settings.scope == "domain")
        self.error: SignInError | None = None
        self._sign_in = sign_in
        self._seeds = settings.seeds
        self._prober = Prober(self.session, settings, guard, gate, priority, spool)
        self._signer = Signer(self._prober)
        self.make_fetcher = self._prober.make_fetcher
        self._known_rules: dict[int, str] = {}  # by address, since another link to it may say nothing
        self._blind = 0
        self._has_tried_sign_out = False
        self._doubted: int | None = None  # the generation in which the browser was first asked to sign in

    @property
    def result(self) -> str:
        """Return the value for `Outcome.sign_in`."""
        if self.error:
            return self.error.failure.value
        return CONFIRMED if self._prober.is_confirmed else UNCONFIRMED

    def rule_against(self, candidate: Candidate, label: str = "", *, is_marked: bool = False) -> str:
        """Return why a signed-in capture does not request an address, if it does not."""
        url = candidate.url
        if not self.session.is_own(url) or url in self._seeds:
            return ""
        rule = links.rule_against(url, candidate.seed, candidate.last_hop, label, is_marked=is_marked)
        if rule == "sign-out":
            self._known_rules[hash(url)] = rule
        if hash(url) in self._known_rules:
            return self._known_rules[hash(url)]
        if candidate.is_seed and rule == "administration":
            return ""
        if not rule and candidate.last_hop != Hop.EMBED and links.is_sign_in(url, self._prober.sign_in_pages):
            return "sign-in"
        return rule

    def heed(self, candidate: Candidate, link: Link) -> None:
        """Remember that an address acts or signs out, if the markup of a link to it says so."""
        rule = links.rule_against(candidate.url, candidate.seed, Hop.LINK, link.hint) if link.hint else ""
        if rule in ("action", "sign-out"):
            self._known_rules.setdefault(hash(candidate.url), rule)

    def begin(self, cancel: threading.Event, *, resumes: bool) -> None:
        """Sign in or, after a pause, go on with the saved session if it is still good."""
        has_session = resumes and self.session.notes.get("is_signed_in") and not self._sign_in.failure
        with self._noting_failure():
            if has_session and self._prober.is_signed_in(cancel):
                self._signer.generation += 1
            else:
                self._signer.renew(cancel, self._signer.generation)

    def checked(
        self, fetch: Callable[[], Exchange], cancel: threading.Event, *, has_slot: bool = False, is_guess: bool = False
    ) -> Exchange:
        """Fetch, and return only what was fetched while signed in.

        `has_slot` says that the caller holds a browser. With `is_guess`, a missing file raises no doubt.
        """
        for renewals in range(RENEWALS_FOR_A_URL + 1):
            generation = self._signer.generation
            exchange = fetch()
            if is_guess and exchange.status == 404:
                return exchange
            with ExitStack() as unless_kept:
                unless_kept.callback(exchange.body.close)
                with self._noting_failure():
                    if not self._was_signed_out(exchange, generation, cancel, is_renewed=bool(renewals)):
                        unless_kept.pop_all()
                        return exchange
                    self._signer.renew(cancel, generation, has_slot=has_slot)
        message = "The site signs the crawler out at this address, so it was left out."
        raise FetchError(Status.BLOCKED, message, "sign-out")

    def doubts(self, exchange: Exchange) -> bool:
        """Return whether an answer to the browser may be one for strangers, and remember that for `recovers`."""
        if not self.session.is_own(exchange.url):
            return False
        signs = self._prober.signs(exchange)
        if signs.is_wall and self._doubted is None:
            self._doubted = self._signer.generation
        if signs.answer == "ok" and "json" in exchange.mime and exchange.request_head.startswith(b"GET "):
            self._prober.remember(exchange.url, signs)
        return signs.is_wall

    def recovers(self, cancel: threading.Event) -> bool:
        """After a rendering, sign in again if it was made while signed out. Return whether it was."""
        generation = self._doubted
        self._doubted = None
        with self._noting_failure():
            if generation is None or not self._has_lapsed(generation, Signs("forbidden"), cancel):
                return False
            self._signer.renew(cancel, generation, has_slot=True)
        return True

    def confirm(self, cancel: threading.Event) -> None:
        """At the end, look for proof that the capture was signed in, if none has turned up."""
        if not self._prober.is_confirmed:
            self._prober.try_remembered(cancel)

    def _was_signed_out(self, exchange: Exchange, generation: int, cancel: threading.Event, is_renewed: bool) -> bool:
        if not self.session.is_own(exchange.url):
            return False
        prober = self._prober
        signs = prober.signs(exchange)
        probe = prober.probe
        is_doubtful = probe.doubts(signs) if probe else signs.is_wall
        if is_doubtful and self._has_lapsed(generation, signs, cancel):
            return True
        self._signer.fruitless = 0
        if probe or signs.answer != "ok":
            return False
        if is_renewed or (signs.has_sign_out and not self._has_tried_sign_out):
            self._has_tried_sign_out |= signs.has_sign_out
            prober.try_as_probe(exchange.url, signs, cancel)
        elif signs.is_page or "json" in exchange.mime:
            prober.remember(exchange.url, signs)
        return False

    def _has_lapsed(self, generation: int, doubtful: Signs, cancel: threading.Event) -> bool:
        """Return whether the session that got a doubtful answer had ended."""
        prober = self._prober
        if generation != self._signer.generation:
            return True
        if self._blind < MAX_BLIND or doubtful.asks_to_sign_in:
            prober.try_remembered(cancel)
        if prober.probe:
            return not prober.is_signed_in(cancel) or generation != self._signer.generation
        self._blind += 1
        if prober.is_confirmed:
            return self._blind <= MAX_BLIND
        if doubtful.asks_to_sign_in:  # it has never worked, so another try could lock the account
            failure = Failure.WRONG_PASSWORD if self._sign_in.page else Failure.COOKIES_EXPIRED
            self._sign_in.store.forbid_tries(failure)
            raise SignInError(failure)
        return False

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        if self.error:
            raise Cancelled
        try:
            yield
        except SignInError as error:
            self.error = error
            raise Cancelled from None
