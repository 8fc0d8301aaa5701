"""Telling whether two addresses are one seed."""

from django.core.exceptions import ValidationError

from crawler.platforms import platform_key
from crawler.urls import BadUrlError, host_of, parse_seed, target_of, without_www


def clean_seed(text: str) -> str:
    try:
        return parse_seed(text)
    except BadUrlError as error:
        raise ValidationError(str(error)) from None


def seed_key(url: str) -> str:
    """Return a key that ignores an address's scheme, www and trailing slash, and how an account is spelled."""
    if key := platform_key(url):
        return key
    path, mark, query = target_of(url).partition("?")
    return without_www(host_of(url)) + path.rstrip("/") + mark + query
