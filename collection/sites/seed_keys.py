"""Telling whether two addresses are one seed."""

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils.translation import gettext

from crawler.platforms import platform_key
from crawler.urls import BadUrlError, host_of, parse_seed, route_of, target_of, without_route, without_www


def clean_seed(text: str) -> str:
    try:
        return parse_seed(text, with_route=True)
    except BadUrlError as error:
        raise ValidationError(gettext(error.wording), params=error.values) from None


def seed_key(url: str) -> str:
    """Return a key that ignores an address's scheme, www and trailing slash, and how an account is spelled."""
    if key := platform_key(url):
        return key + route_of(url)
    path, mark, query = target_of(url).partition("?")
    return without_www(host_of(url)) + path.rstrip("/") + mark + query + route_of(url)


def at_address(url: str) -> Q:
    """Return a filter for the seeds whose page is at this address, whatever their routes."""
    key = seed_key(without_route(url))
    return Q(key=key) | Q(key__startswith=f"{key}#")
