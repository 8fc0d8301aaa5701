"""The sites that a reader means by site:."""

import re
from contextlib import suppress

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from catalog.operators import Term, refuse
from collection.models import Site
from core.text import folded

_ADDRESS = re.compile(r"(?:https?://)?(?:\*?\.|www\.)?(?P<host>[^/\s*]+)(?P<path>/[^\s*]*)?")


def sites_named(term: Term, sites: QuerySet[Site]) -> QuerySet[Site]:
    """Return those of the sites that have had this name, or an address in this domain and folder."""
    text = term.text.strip().lower()
    address = _ADDRESS.fullmatch(text)
    if term.is_prefix or "*" in (address["host"] if address else text):
        refuse(_("A * cannot be used with site:. A domain includes those below it, as in site:example.org."))
    if not address or "." not in text:
        return sites.filter(*(Q(keywords__contains=word) for word in folded(text).split()))
    host = address["host"]
    with suppress(UnicodeError):
        host = host.encode("idna").decode()
    path = folded(address["path"] or "").rstrip("/")
    found = sites.filter(_is_at(host + path, "/?# " if path else "/: "))
    if path and not found.exists():
        message = _("No site begins at “%(text)s”. site: chooses whole sites, so try site:%(host)s.")
        refuse(message, text=term.text, host=address["host"])
    return found


def _is_at(address: str, endings: str) -> Q:
    starts = [f"//{address}", f".{address}"]
    tests = [Q(keywords__contains=start + ending) for start in starts for ending in endings]
    tests += [Q(keywords__endswith=start) for start in starts]
    return Q(keywords__contains=address) & Q(*tests, _connector=Q.OR)
