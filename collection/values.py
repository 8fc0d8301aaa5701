"""Reading what people type as a field's values, and listing the values that a site has."""

import re
from collections import defaultdict
from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils.translation import gettext as _

from collection.models import Collection, Field, FieldValue, ProducerType, Site, Term
from collection.text import folded

Value = Term | str
Values = dict[Field, list[Value]]

MAX_TEXT = 500
_YES_NO = dict.fromkeys(("yes", "y", "true", "1", "x"), "Yes") | dict.fromkeys(("no", "n", "false", "0"), "No")


def name_key(name: str) -> str:
    """For matching the name of a column, field or type, however it is spaced or capitalised."""
    return re.sub(r"[\W_]+", "", folded(name))


class Schema:
    """A collection's producer types, fields and terms, loaded once to read many rows."""

    def __init__(self, collection: Collection) -> None:
        self.types = list(collection.producer_types.prefetch_related("fields"))
        self._types = {name_key(name): kind for kind in self.types for name in (kind.slug, kind.name)}
        self._fields = {
            (kind.pk, name_key(name)): field
            for kind in self.types
            for field in kind.fields.all()
            for name in (field.key, field.label)
        }
        terms = list(Term.objects.filter(vocabulary__collection=collection))
        self._terms = {(term.vocabulary_id, folded(alias)): term for term in terms for alias in term.aliases}
        self._terms |= {(term.vocabulary_id, folded(term.label)): term for term in terms}

    def producer_type(self, name: str) -> ProducerType:
        if found := self._types.get(name_key(name)):
            return found
        names = ", ".join(kind.name for kind in self.types) or _("none")
        message = _("“%(name)s” is not a producer type of this collection. It has: %(names)s.")
        raise ValidationError(message % {"name": name, "names": names})

    def field(self, kind: ProducerType, name: str) -> Field | None:
        return self._fields.get((kind.pk, name_key(name)))

    def read(self, field: Field, text: str) -> list[Value]:
        """Several terms are separated by semicolons."""
        details = {"field": field.label, "text": text, "most": field.most, "limit": MAX_TEXT}
        if field.kind == Field.Kind.TERMS:
            terms = list(dict.fromkeys(self._term(field, part.strip()) for part in text.split(";") if part.strip()))
            if len(terms) > field.most:
                raise ValidationError(_("%(field)s takes at most %(most)d, but “%(text)s” names more.") % details)
            return [*terms]
        if field.kind == Field.Kind.YES_NO:
            if folded(text) not in _YES_NO:
                raise ValidationError(_("%(field)s must be yes or no, not “%(text)s”.") % details)
            return [_YES_NO[folded(text)]]
        if len(text) > MAX_TEXT:
            raise ValidationError(_("%(field)s is longer than %(limit)d characters.") % details)
        return [text]

    def _term(self, field: Field, text: str) -> Term:
        if found := self._terms.get((field.vocabulary_id or 0, folded(text))):
            return found
        raise ValidationError(_("“%(text)s” is not a term for %(field)s.") % {"text": text, "field": field.label})


def rows_for(site: Site, values: Values) -> list[FieldValue]:
    """Unsaved rows that give a site and its producer these values."""
    return [
        FieldValue(
            field=field,
            **({"site": site} if field.about == Field.About.SITE else {"producer": site.producer}),
            **({"term": value} if isinstance(value, Term) else {"text": value}),
        )
        for field, chosen in values.items()
        for value in chosen
    ]


def values_of(sites: Iterable[Site]) -> dict[int, dict[Field, list[str]]]:
    """By site id, each field's values as text, in the order of the fields. One query for any number of sites."""
    by_owner: dict[tuple[int | None, int | None], list[int]] = defaultdict(list)
    found: dict[int, dict[Field, list[str]]] = {}
    for site in sites:
        found[site.pk] = {}
        by_owner[site.pk, None].append(site.pk)
        by_owner[None, site.producer_id].append(site.pk)
    rows = FieldValue.objects.filter(Q(site__in=found) | Q(producer__in=[pk for _site, pk in by_owner if pk]))
    for row in rows.select_related("field", "term").order_by("field__position", "field", "pk"):
        for pk in by_owner[row.site_id, row.producer_id]:
            found[pk].setdefault(row.field, []).append(str(row))
    return found
