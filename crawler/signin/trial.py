"""Signing in once, only to show a curator what comes of it."""

import threading
from typing import NamedTuple

from crawler.browser.proxy import Answer
from crawler.browser.sign_in import picture_of
from crawler.guard import Guard
from crawler.politeness import Gate
from crawler.settings import Settings
from crawler.signin.credentials import SignIn
from crawler.signin.failures import SignInError
from crawler.signin.prober import Prober
from crawler.signin.session import Session
from crawler.signin.signer import Signer


class Trial(NamedTuple):
    error: SignInError | None
    is_confirmed: bool
    picture: bytes  # JPEG; none without a browser


def try_signing_in(sign_in: SignIn, settings: Settings, guard: Guard, gate: Gate, cancel: threading.Event) -> Trial:
    """Sign in as a capture would. The picture shows the site's first seed, or the page on which signing in failed."""
    prober = Prober(Session(sign_in, whole_domain=settings.scope == "domain"), settings, guard, gate)
    signer = Signer(prober, wants_picture=True)
    try:
        signer.renew(cancel, signer.generation)
    except SignInError as error:
        return Trial(error, False, signer.picture or _picture_of_failure(signer, prober, cancel))
    return Trial(None, prober.is_confirmed, picture_of(settings.seeds[0], prober, cancel))


def _picture_of_failure(signer: Signer, prober: Prober, cancel: threading.Event) -> bytes:
    if not prober.session.sign_in.page:
        return picture_of(prober.settings.seeds[0], prober, cancel)
    page = signer.plain
    if not page or not page.content:
        return b""
    return picture_of(page.screen.url, prober, cancel, Answer(200, [("Content-Type", page.content_type)], page.content))
