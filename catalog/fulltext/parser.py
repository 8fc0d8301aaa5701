"""Turning what a reader typed into a query of the full text."""

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from catalog.fulltext.syntax import MIN_PREFIX, AllOf, AnyOf, InTitle, Node, Not, OnSites, Phrase, Prefix, Word
from catalog.fulltext.words import is_unspaced, words_in
from catalog.operators import SITE, TITLE, Meaning, Term, read, refuse
from catalog.site_names import sites_named
from collection.models import Site
from core.db.id_lists import ids_of

MAX_WORDS = 50
MAX_PREFIXES = 5


def parse(text: str, sites: QuerySet[Site] | None = None) -> Node | None:
    """Return what the text asks for, or None if it is blank. Raise ValidationError if it cannot be read.

    `sites` are those that the reader may know of, among which site: chooses.
    """
    terms = _Terms(Site.objects.none() if sites is None else sites)
    return read(text, Meaning(terms.node, Not, _all_of, _any_of))


def _all_of(parts: list[Node]) -> Node:
    return AllOf(tuple(dict.fromkeys(parts)))


def _any_of(parts: list[Node]) -> Node:
    return AnyOf(tuple(dict.fromkeys(parts)))


class _Terms:
    """Makes the terms of one search, and counts them against its limits."""

    def __init__(self, sites: QuerySet[Site]) -> None:
        self._sites = sites
        self._words = 0
        self._prefixes = 0

    def node(self, term: Term) -> Node:
        if term.field == SITE:
            return OnSites(frozenset(ids_of(sites_named(term, self._sites))))
        part = self._part(term)
        return InTitle(part) if term.field == TITLE else part

    def _part(self, term: Term) -> Word | Phrase | Prefix:
        words = words_in(term.text)
        self._words += len(words)
        if self._words > MAX_WORDS:
            refuse(_("You can search for up to %(most)d words."), most=MAX_WORDS)
        if term.is_prefix and not is_unspaced(words[-1]):  # such signs are found at the start of any word
            return self._prefix(words)
        return Phrase(tuple(words)) if term.is_quoted or len(words) > 1 else Word(words[0])

    def _prefix(self, words: list[str]) -> Prefix:
        self._prefixes += 1
        if len(words) > 1:
            refuse(_("A * cannot follow words that are joined by punctuation. Put a space between them."))
        if len(words[0]) < MIN_PREFIX:
            refuse(_("Give at least %(least)d letters before a *."), least=MIN_PREFIX)
        if self._prefixes > MAX_PREFIXES:
            refuse(_("A search can have up to %(most)d words that end in *."), most=MAX_PREFIXES)
        return Prefix(words[0])
