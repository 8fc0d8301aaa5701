"""Changing vocabularies and their terms. Within a vocabulary, each spelling names one term."""

from collections.abc import Iterable, Sequence

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Min, QuerySet
from django.utils.translation import gettext as _

from collection.background.renames import pass_on
from collection.models import Collection, FieldValue, Term, Vocabulary
from collection.schema.values import sites_holding
from collection.timeline import Actor
from core.text import folded, printable

MAX_TERM = 200  # characters
MAX_TERMS = 5000


@transaction.atomic
def save_vocabulary(vocabulary: Vocabulary) -> None:
    Collection.objects.select_for_update().get(pk=vocabulary.collection_id)
    if _named(vocabulary.collection, vocabulary.name) not in (None, vocabulary):
        raise ValidationError({"name": _("The collection already has a vocabulary with this name.")})
    vocabulary.save()


def vocabulary_named(collection: Collection, name: str) -> Vocabulary:
    """Return the vocabulary with this name, creating it if the collection lacks it."""
    return _named(collection, name) or collection.vocabularies.create(name=name)


def delete_vocabulary(vocabulary: Vocabulary) -> None:
    if field := vocabulary.fields.first():
        message = _("The field %(field)s of %(type)s takes its terms from here. Change or delete that field first.")
        raise ValidationError(message % {"field": field, "type": field.producer_type})
    vocabulary.delete()


def add_term(vocabulary: Vocabulary, label: str) -> Term:
    """Add a term and return it, or return the term that already has this spelling."""
    return add_terms(vocabulary, [label])[0]


@transaction.atomic
def add_terms(vocabulary: Vocabulary, labels: Sequence[str]) -> list[Term]:
    """Add the terms that the vocabulary lacks, and return each label's term."""
    known = _spellings(vocabulary)
    terms = [known.setdefault(folded(label), Term(vocabulary=vocabulary, label=label)) for label in map(_clean, labels)]
    new = [term for term in known.values() if not term.pk]
    if new and len(new) + vocabulary.terms.count() > MAX_TERMS:
        raise ValidationError(_("A vocabulary has at most 5,000 terms. Use a text field for more."))
    Term.objects.bulk_create(new)
    return terms


@transaction.atomic
def add_alias(term: Term, alias: str) -> None:
    """Make `alias` mean this term in the lists that are imported from now on."""
    alias = _clean(alias)
    _refuse_taken(term, [alias])
    term.refresh_from_db()
    term.aliases = _distinct(term.label, [*term.aliases, alias])
    term.save(update_fields=["aliases"])


@transaction.atomic
def change_term(term: Term, actor: Actor, label: str, aliases: Iterable[str]) -> None:
    """Change a term's spellings. A former label becomes an alias, so that older lists still import."""
    label = _clean(label)
    aliases = [_clean(alias) for alias in aliases]
    for name, spellings in (("label", [label]), ("aliases", aliases)):
        try:
            _refuse_taken(term, spellings)
        except ValidationError as error:
            raise ValidationError({name: error}) from None
    term.refresh_from_db()
    former = term.label
    term.label = label
    term.aliases = _distinct(label, [*aliases, former])
    term.save()
    if former != label:
        line = _("The term “%(old)s” was renamed “%(new)s”") % {"old": former, "new": label}
        _tell_sites(term, sites_holding(term.field_values.all()), actor, line)


@transaction.atomic
def merge_terms(terms: Iterable[Term], kept: Term, actor: Actor) -> None:
    """Replace `terms` with `kept` wherever they are used, and make their spellings its aliases."""
    Vocabulary.objects.select_for_update().get(pk=kept.vocabulary_id)
    merged = list(Term.objects.filter(pk__in=[term.pk for term in terms]).exclude(pk=kept.pk))
    if any(term.vocabulary_id != kept.vocabulary_id for term in merged):
        raise ValidationError(_("Only terms of one vocabulary can be merged."))
    kept.refresh_from_db()
    lines = {}
    for term in merged:
        line = _("The term “%(old)s” was merged into “%(new)s”") % {"old": term, "new": kept}
        lines[line] = sites_holding(term.field_values.all())
        term.field_values.update(term=kept)
        kept.aliases += [term.label, *term.aliases]
        term.delete()
    kept.aliases = _distinct(kept.label, kept.aliases)
    kept.save(update_fields=["aliases"])
    drop_repeats(kept.field_values.all())
    for line, site_ids in lines.items():
        _tell_sites(kept, site_ids, actor, line)


def _tell_sites(term: Term, site_ids: list[int], actor: Actor, line: str) -> None:
    pass_on(term.vocabulary.collection, site_ids, actor, _("Updating the sites that have the term “%s”") % term, line)


@transaction.atomic
def delete_terms(terms: Sequence[Term]) -> None:
    chosen = Term.objects.filter(pk__in=[term.pk for term in terms])
    if used := chosen.exclude(field_values=None).first():
        message = _("“%(term)s” is in use, so nothing was deleted. Merge it into another term instead.")
        raise ValidationError(message % {"term": used})
    chosen.delete()


def drop_repeats(rows: QuerySet[FieldValue]) -> None:
    """Delete the repeated values that remain where two terms have become one."""
    firsts = rows.values("field", "site", "producer", "term").annotate(first=Min("pk")).values("first")
    rows.exclude(pk__in=firsts).delete()


def _named(collection: Collection, name: str) -> Vocabulary | None:
    return next((each for each in collection.vocabularies.all() if folded(each.name) == folded(name)), None)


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
    """Lock the vocabulary, so that two people cannot give one spelling to two terms. Return its terms by spelling."""
    Vocabulary.objects.select_for_update().get(pk=vocabulary.pk)
    terms = Term.objects.filter(vocabulary=vocabulary)
    return {folded(spelling): term for term in terms for spelling in (*term.aliases, term.label)}


def _refuse_taken(term: Term, spellings: Iterable[str]) -> None:
    known = _spellings(term.vocabulary)
    for spelling in spellings:
        other = known.get(folded(spelling), term)
        if other != term:
            message = _("“%(text)s” already means the term “%(other)s”. If they are the same, merge them.")
            raise ValidationError(message % {"text": spelling, "other": other})


def _distinct(label: str, aliases: Iterable[str]) -> list[str]:
    first = {folded(label): label}
    for alias in aliases:
        first.setdefault(folded(alias), alias)
    return list(first.values())[1:]
