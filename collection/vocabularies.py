"""Changing vocabularies and their terms. Within a vocabulary, each spelling names one term."""

from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from collection.models import Term, Vocabulary
from collection.text import folded, printable

MAX_TERM = 200


@transaction.atomic
def add_term(vocabulary: Vocabulary, label: str) -> Term:
    """Returns the term that has this spelling already, if one has."""
    label = _clean(label)
    return _spellings(vocabulary).get(folded(label)) or vocabulary.terms.create(label=label)


@transaction.atomic
def add_alias(term: Term, alias: str) -> None:
    """From now on, lists that say `alias` mean this term."""
    alias = _clean(alias)
    _refuse_taken(term, [alias])
    term.refresh_from_db()
    term.aliases = _distinct(term.label, [*term.aliases, alias])
    term.save(update_fields=["aliases"])


def _clean(spelling: str) -> str:
    spelling = " ".join(printable(spelling).split())
    if not spelling:
        raise ValidationError(_("A term cannot be empty."))
    if len(spelling) > MAX_TERM:
        raise ValidationError(_("A term has at most %(limit)d characters.") % {"limit": MAX_TERM})
    if ";" in spelling:
        raise ValidationError(_("“%(text)s” has a semicolon, which separates terms in lists.") % {"text": spelling})
    return spelling


def _spellings(vocabulary: Vocabulary) -> dict[str, Term]:
    """Also locks the vocabulary, so that two people cannot give one spelling to two terms."""
    Vocabulary.objects.select_for_update().get(pk=vocabulary.pk)
    terms = Term.objects.filter(vocabulary=vocabulary)
    return {folded(spelling): term for term in terms for spelling in (*term.aliases, term.label)}


def _refuse_taken(term: Term, spellings: Iterable[str]) -> None:
    known = _spellings(term.vocabulary)
    for spelling in spellings:
        if (other := known.get(folded(spelling), term)) != term:
            message = _("“%(text)s” already means the term “%(other)s”. If they are the same, merge them.")
            raise ValidationError(message % {"text": spelling, "other": other})


def _distinct(label: str, aliases: Iterable[str]) -> list[str]:
    first = {folded(label): label}
    for alias in aliases:
        first.setdefault(folded(alias), alias)
    return list(first.values())[1:]
