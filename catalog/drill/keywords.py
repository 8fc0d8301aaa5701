"""Turning what a reader typed into a filter on records."""

import re

from django.db.models import Q
from django.utils.translation import gettext as _

from catalog.fulltext.words import is_unspaced
from catalog.operators import SITE, TITLE, Meaning, Term, read, refuse
from catalog.site_names import sites_named
from collection.models import Site
from core.text import folded

MAX_KEYWORDS = 20
# Spelt out, since the two databases disagree on what \W is. A line break parts a record's fields.
_GAP = r"[ -/:-@\[-`{-~]+"
_EDGE = r"[\n -/:-@\[-`{-~]"
_CLOSING_PUNCTUATION = ",;"


def keywords_in(text: str) -> Q:
    """Return a filter on Record for what a reader typed. Raise ValidationError if it cannot be read."""
    count = 0

    def counted(term: Term) -> Q:
        nonlocal count
        count += len(term.text.split())
        if count > MAX_KEYWORDS:
            refuse(_("You can search for up to %(most)d words."), most=MAX_KEYWORDS)
        return _filter(term)

    meaning = Meaning(counted, Q.__invert__, lambda parts: Q(*parts), lambda parts: Q(*parts, _connector=Q.OR))
    return read(text, meaning) or Q()


def _filter(term: Term) -> Q:
    if term.field == SITE:
        return Q(site__in=sites_named(term, Site.objects.filter(published_at__isnull=False)).values("pk"))
    column = "sort_title" if term.field == TITLE else "keywords"
    text = folded(term.text).rstrip(_CLOSING_PUNCTUATION)
    if not (term.is_quoted or term.is_prefix):
        return Q((f"{column}__contains", text.partition("://")[2].removesuffix("/") or text))  # a pasted address
    words = [word for word in re.split(_GAP, text) if word]
    pattern = _GAP.join(words)
    if not any(map(is_unspaced, text)):
        pattern = f"(^|{_EDGE}){pattern}" + ("" if term.is_prefix else f"({_EDGE}|$)")
    # The plain tests come first, and spare most records the slow one.
    return Q(*((f"{column}__contains", word) for word in words), (f"{column}__regex", pattern))
