"""A site's password, sign-in or pasted cookies. They are stored encrypted, and only captures read them."""

import logging
import secrets
import shutil
from collections.abc import Iterable
from functools import partial
from typing import Any

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_variables

from collection.models import Site, SitePassword
from collection.sites.listings import require_home
from collection.sites.states import lock
from collection.timeline import Actor, note
from core.batches import batches
from core.sealing import key_for, seal, unseal
from crawler.fetcher import Credentials
from crawler.signin.credentials import SignIn, parse_sign_in_page
from crawler.signin.failures import Failure, explain_failure
from crawler.signin.pasted_cookies import BadCookiesError, PastedCookie, parse_cookies
from crawler.signin.store import Store
from crawler.urls import BadUrlError, host_of, without_www

MAX_LENGTH = 500
SEALED_FOR = "site passwords"

Method = SitePassword.Method

logger = logging.getLogger(__name__)


@sensitive_variables()
@transaction.atomic
def set_password(
    site: Site, username: str, password: str, actor: Actor, *, sign_in_page: str = "", cookies: str = ""
) -> SitePassword:
    """Store a user name and password, which are for basic authentication unless there is a page. Or store cookies."""
    require_home(site)
    if cookies and (username or password):
        raise ValidationError({"cookies": _("Give either cookies, or a user name and a password.")})
    if cookies:
        stored = SitePassword(method=Method.COOKIES, sealed=_sealed("", "", _cookies_in(cookies, site)))
    else:
        _check_pair(username, password, is_basic=not sign_in_page)
        stored = SitePassword(sealed=_sealed(username, password))
        if sign_in_page:
            stored.method = Method.FORM
            stored.sign_in_page = _page_in(sign_in_page, site)
    stored.site = site
    stored.hosts = sorted(_hosts(_seeds(site)))
    stored.stamp = secrets.token_hex(16)
    stored.set_by = actor
    lock(site)
    was_there = discard(site)
    stored.save()
    note([site.pk], actor, "password-set", _what_was_stored(stored, was_there=was_there))
    return stored


@transaction.atomic
def remove_password(site: Site, actor: Actor) -> None:
    if discard(site):
        note([site.pk], actor, "password-removed", _("Password removed"))


def discard(site: Site) -> bool:
    """Delete what is stored for a site, with any session that it has led to. Return whether there was anything."""
    stored = SitePassword.objects.filter(site=site).first()
    if not stored:
        return False
    if stored.signs_in:
        transaction.on_commit(partial(shutil.rmtree, _store(stored).folder, ignore_errors=True))
    stored.delete()
    return True


@sensitive_variables()
def credentials_for(site_ids: Iterable[int]) -> dict[int, Credentials]:
    """Return, by site id, the credentials of the sites that have any. Those for signing in are a `SignIn`."""
    found: dict[int, Credentials] = {}
    for batch in batches(site_ids):
        for stored in SitePassword.objects.filter(site__in=batch).prefetch_related("site__seeds"):
            if stored.signs_in and _own_seeds(stored):
                found[stored.site_id] = _sign_in(stored)
            elif problem := problem_with(stored):
                logger.warning("Site %d is captured without its password. %s", stored.site_id, problem)
            else:
                found[stored.site_id] = Credentials(*_opened(stored))
    return found


def problem_with(stored: SitePassword) -> str:
    """Return why captures cannot use the password, or not everywhere, or "" if they can."""
    if stored.failure:
        return _("Captures of this site are stopped. %s") % explain_failure(stored.failure)
    if others := _hosts(_seeds(stored.site)) - set(stored.hosts):
        message = _("The password was not entered for %(hosts)s, where the site now has a seed. Enter it again.")
        return message % {"hosts": ", ".join(sorted(others))}
    try:
        _opened(stored)
    except InvalidToken:
        return _("The password cannot be read, as the archive's secret key has changed. Enter it again.")
    return ""


@transaction.atomic
def note_failure(site_id: int, result: str) -> None:
    """Record a failure that a capture, a patch or a trial reports, unless the sign-in has been changed since."""
    stored = SitePassword.objects.filter(site=site_id, failure="").first()
    if not stored or not stored.signs_in or _store(stored).failure() != result:
        return
    if SitePassword.objects.filter(pk=stored.pk, failure="").update(failure=result):
        note([site_id], None, "sign-in-failed", _("Signing in failed. %s") % explain_failure(result))


def allow_another_try(stored: SitePassword) -> None:
    SitePassword.objects.filter(pk=stored.pk).update(failure="")
    _store(stored).allow_tries()


def _check_pair(username: str, password: str, *, is_basic: bool) -> None:
    for name, given in (("username", username), ("password", password)):
        if not given:
            raise ValidationError({name: _("Give a user name and a password, or else cookies.")})
    if is_basic and ":" in username:
        raise ValidationError(
            {"username": _("The user name cannot contain a colon, because basic authentication does not allow it.")}
        )


def _page_in(text: str, site: Site) -> str:
    try:
        return parse_sign_in_page(text, site.url)
    except BadUrlError as error:
        raise ValidationError({"sign_in_page": str(error)}) from None


def _cookies_in(text: str, site: Site) -> list[PastedCookie]:
    try:
        return parse_cookies(text, _seeds(site) or [site.url])
    except BadCookiesError as error:
        raise ValidationError({"cookies": str(error)}) from None


def _what_was_stored(stored: SitePassword, *, was_there: bool) -> str:
    if stored.method == Method.COOKIES:
        return _("Cookies stored, for signing in")
    if stored.method == Method.FORM:
        return _("Password stored, for signing in at %s") % host_of(stored.sign_in_page)
    return _("Password replaced") if was_there else _("Password stored")


@sensitive_variables()
def _sign_in(stored: SitePassword) -> SignIn:
    failure = Failure(stored.failure) if stored.failure else None
    try:
        username, password, *pasted = _opened(stored)
    except InvalidToken:
        return SignIn("", "", store=_store(stored), seeds=_own_seeds(stored), failure=Failure.UNREADABLE)
    return SignIn(
        username,
        password,
        store=_store(stored),
        seeds=_own_seeds(stored),
        page=stored.sign_in_page,
        cookies=[PastedCookie(*cookie) for cookies in pasted for cookie in cookies],
        failure=failure,
    )


def _seeds(site: Site) -> list[str]:
    return [seed.url for seed in site.seeds.all() if not seed.has_ended]


def _own_seeds(stored: SitePassword) -> list[str]:
    """Return the seeds on the hosts for which it was entered."""
    return [seed for seed in _seeds(stored.site) if without_www(host_of(seed)) in stored.hosts]


def _hosts(seeds: list[str]) -> set[str]:
    return {without_www(host_of(seed)) for seed in seeds}


def _store(stored: SitePassword) -> Store:
    return Store(settings.SESSIONS_DIR / stored.stamp, key_for(SEALED_FOR))


def _sealed(*values: Any) -> str:
    return seal(SEALED_FOR, values)


def _opened(stored: SitePassword) -> list[Any]:
    return unseal(SEALED_FOR, stored.sealed)
