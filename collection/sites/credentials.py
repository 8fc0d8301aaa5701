"""Passwords for sites behind basic authentication. They are stored encrypted, and only captures read them."""

import json
import logging
from base64 import urlsafe_b64encode
from collections.abc import Iterable

from cryptography.fernet import Fernet, InvalidToken
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_variables

from collection.models import Site, SitePassword
from collection.timeline import Actor, note
from core.batches import batches
from crawler.fetcher import Credentials
from crawler.urls import host_of, without_www

MAX_LENGTH = 500

logger = logging.getLogger(__name__)


@sensitive_variables()
@transaction.atomic
def set_password(site: Site, username: str, password: str, actor: Actor) -> None:
    if ":" in username:
        raise ValidationError(
            {"username": _("The user name cannot contain a colon, because basic authentication does not allow it.")}
        )
    sealed = _cipher().encrypt(json.dumps([username, password]).encode()).decode()
    details = {"sealed": sealed, "hosts": sorted(_hosts(site)), "set_by": actor}
    _stored, is_new = SitePassword.objects.update_or_create(site=site, defaults=details)
    note([site.pk], actor, "password-set", _("Password stored") if is_new else _("Password replaced"))


@transaction.atomic
def remove_password(site: Site, actor: Actor) -> None:
    if SitePassword.objects.filter(site=site).delete()[0]:
        note([site.pk], actor, "password-removed", _("Password removed"))


def credentials_for(site_ids: Iterable[int]) -> dict[int, Credentials]:
    """Return, by site id, the credentials of the sites that have a usable password."""
    found = {}
    for batch in batches(site_ids):
        for stored in SitePassword.objects.filter(site__in=batch).prefetch_related("site__seeds"):
            if problem := problem_with(stored):
                logger.warning("Site %d is captured without its password. %s", stored.site_id, problem)
            else:
                found[stored.site_id] = _opened(stored)
    return found


def problem_with(stored: SitePassword) -> str:
    """Return why captures cannot use the password, or "" if they can."""
    if others := _hosts(stored.site) - set(stored.hosts):
        message = _("The password was not entered for %(hosts)s, where the site now has a seed. Enter it again.")
        return message % {"hosts": ", ".join(sorted(others))}
    try:
        _opened(stored)
    except InvalidToken:
        return _("The password cannot be read, as the archive's secret key has changed. Enter it again.")
    return ""


def _hosts(site: Site) -> set[str]:
    return {without_www(host_of(seed.url)) for seed in site.seeds.all() if not seed.has_ended}


def _opened(stored: SitePassword) -> Credentials:
    return Credentials(*json.loads(_cipher().decrypt(stored.sealed)))


def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("site passwords", "", algorithm="sha256").digest()))
