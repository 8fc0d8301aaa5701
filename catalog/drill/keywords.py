"""Turning what a reader typed into a filter on records."""

import re
from collections import defaultdict
from itertools import chain
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _

from access.policy.decision import Viewer
from access.policy.listings import shown_listings
from catalog.fulltext.words import is_unspaced
from catalog.operators import SITE, TITLE, Meaning, Term, read, refuse
from catalog.site_names import sites_named
from collection.models import Collection, Site
from collection.schema.values import values_of
from core.batches import batches
from core.db.id_lists import among
from core.text import folded

MAX_KEYWORDS = 20
# Spelt out, since the two databases disagree on what \W is. A line break parts a record's fields.
_GAP = r"[ -/:-@\[-`{-~]+"
_EDGE = r"[\n -/:-@\[-`{-~]"
_CLOSING_PUNCTUATION = ",;"


def keywords_in(text: str, viewer: Viewer, collection: Collection | None) -> Q:
    """Return a filter on Record for what a reader typed. Raise ValidationError if it cannot be read."""
    count = 0
    listed = _words_of_listings(viewer, collection) if text else {}

    def counted(term: Term) -> Q:
        nonlocal count
        count += len(term.text.split())
        if count > MAX_KEYWORDS:
            refuse(_("You can search for up to %(most)d words."), most=MAX_KEYWORDS)
        return _filter(term, listed)

    meaning = Meaning(counted, Q.__invert__, lambda parts: Q(*parts), lambda parts: Q(*parts, _connector=Q.OR))
    return read(text, meaning) or Q()


def _words_of_listings(viewer: Viewer, collection: Collection | None) -> dict[str, set[int]]:
    """Return the names and field values that listings give sites, each with those sites.

    A record does not store them, or a search would tell of a dark collection.
    """
    shown = shown_listings(viewer).filter(collection=collection) if collection else shown_listings(viewer)
    rows: list[Any] = list(shown.values_list("pk", "producer_id", "listing_of", "keywords", named=True))
    sites = defaultdict(set)
    for batch in batches(rows):
        values = values_of(batch)
        for listing in batch:
            for text in chain(listing.keywords.splitlines(), *values[listing.pk].values()):
                sites[text].add(listing.listing_of)
    found: dict[str, set[int]] = defaultdict(set)
    for text, ids in sites.items():
        found[folded(text)] |= ids
    return found


def _filter(term: Term, listed: dict[str, set[int]]) -> Q:
    if term.field == SITE:
        return Q(site__in=sites_named(term, Site.objects.filter(published_at__isnull=False)).values("pk"))
    words, pattern = _wanted(term)
    column = "sort_title" if term.field == TITLE else "keywords"
    # The plain tests come first, and spare most records the slow one.
    test = Q(*((f"{column}__contains", word) for word in words))
    if pattern:
        test &= Q((f"{column}__regex", pattern))
    if term.field == TITLE:
        return test
    texts = [text for text in listed if all(word in text for word in words) and re.search(pattern, text)]
    return test | Q(site__in=among(set().union(*(listed[text] for text in texts)))) if texts else test


def _wanted(term: Term) -> tuple[list[str], str]:
    """Return the words that a text must contain, and a pattern that it must match, which may be empty."""
    text = folded(term.text).rstrip(_CLOSING_PUNCTUATION)
    if not (term.is_quoted or term.is_prefix):
        return [text.partition("://")[2].removesuffix("/") or text], ""  # a pasted address
    words = [word for word in re.split(_GAP, text) if word]
    pattern = _GAP.join(words)
    if not any(map(is_unspaced, text)):
        pattern = f"(^|{_EDGE}){pattern}" + ("" if term.is_prefix else f"({_EDGE}|$)")
    return words, pattern
