"""Archive-It's seed report: which seeds are private, and what a seed's last slash says of its scope."""

import re
from typing import Any

from django.utils.translation import gettext as _

from collection.schema.values import name_key
from collection.seedlists.cells import says_nothing, shown
from crawler.platforms import platform_of
from crawler.urls import domain_of, host_of, target_of

_YES = ("true", "yes", "y", "1", "x")
_NO = ("false", "no", "n", "0")
_PUBLIC = ("public", "open", "visible", "publiclyvisible")
_PRIVATE = ("private", "restricted", "closed", "hidden", "staff", "staffonly", "notpublic", "dark")
_BY_WORD = dict.fromkeys(_PUBLIC, False) | dict.fromkeys(_PRIVATE, True)
# By part, and then by cell: whether the seed is private.
PRIVACY = {
    "access": _BY_WORD | dict.fromkeys(_YES, False) | dict.fromkeys(_NO, True),
    "private": _BY_WORD | dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False),
}
_BARE_HOST = re.compile(r"https?://(?!www\.)[^\s/?#]+", re.IGNORECASE)


def read_privacy(part: str, cells: list[str]) -> tuple[bool, list[str]]:
    """Return whether the cells make a seed private, and a sentence on each that is unclear. Doubt closes it."""
    answers = {text: PRIVACY[part].get(name_key(text)) for text in cells if text}
    unclear = [text for text, answer in answers.items() if answer is None and not says_nothing(text)]
    message = _("“%s” is neither public nor private, so the site is taken to be private.")
    return bool(unclear) or any(answers.values()), [message % shown(text) for text in unclear]


def standard_scope(shape: dict[str, Any], typed: str, url: str) -> tuple[dict[str, Any], str]:
    """Return a Standard seed's shape, and a sentence on any part of its scope in Archive-It that is not kept.

    There a bare host with no last slash takes in its subdomains. A path with none takes in the folder above it for
    one of its two crawlers, and a report does not say which was used.
    """
    if platform_of(url):
        return shape, ""
    host = host_of(url)
    if _BARE_HOST.fullmatch(typed) and host[-1].isalpha():
        if host == domain_of(host):
            return shape | {"scope": "domain"}, ""
        return shape, _("The subdomains of %s, which Archive-It takes in when a seed has no last slash.") % host
    target = target_of(url)
    name = target.rpartition("/")[2]
    if name and "." not in name and "?" not in target:
        message = _("The rest of %s, which Archive-It's standard crawler takes in when a seed has no last slash.")
        return shape, message % url.removesuffix(name)
    return shape, ""
