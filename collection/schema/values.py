"""Reading what people type as a field's values, and listing the values that a site has."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from collection.models import Collection, Field, FieldValue, Producer, ProducerType, Site, Term
from core.text import folded, printable
from core.value_parsing import SpellingError, read_date, read_number, read_yes_no

Value = Term | str
Values = dict[Field, list[Value]]

MAX_TEXT = 500
_READERS: dict[str, Callable[[str], str]] = {
    Field.Kind.NUMBER: read_number,
    Field.Kind.DATE: read_date,
    Field.Kind.YES_NO: read_yes_no,
}


class UnknownTermsError(ValidationError):
    """`texts` are not in the vocabulary of `field`. collection.schema.vocabularies can add them."""

    def __init__(self, field: Field, texts: list[str]) -> None:
        message = _("“%(text)s” is not a term for %(field)s.")
        super().__init__(" ".join(message % {"text": text, "field": field.label} for text in texts))
        self.field, self.texts = field, texts


def name_key(name: str) -> str:
    """Return a key for the name of a column, field or type that ignores spacing and capitals."""
    return re.sub(r"[\W_]+", "", folded(name)) or folded(name)


class Schema:
    """A collection's producer types, fields and terms, loaded once to read many rows."""

    def __init__(self, collection: Collection) -> None:
        self.types = list(collection.producer_types.prefetch_related("fields"))
        fields = [field for kind in self.types for field in kind.fields.all()]
        # Slugs and keys outlast renaming, so a present name goes before them.
        self._types = {name_key(kind.slug): kind for kind in self.types}
        self._types |= {name_key(kind.name): kind for kind in self.types}
        self._fields = {(field.producer_type_id, name_key(field.key)): field for field in fields}
        self._fields |= {(field.producer_type_id, name_key(field.label)): field for field in fields}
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
        """Return the values in a text, where semicolons separate terms. Raise UnknownTermsError or ValidationError."""
        if not text.strip():
            return []
        if field.kind != Field.Kind.TERMS:
            return [read_plain(field, text)]
        parts = [part for piece in text.split(";") for part in self._parts(field, piece.strip()) if part]
        found = {part: self.term(field, part) for part in parts}
        if unknown := [part for part, term in found.items() if not term]:
            raise UnknownTermsError(field, unknown)
        terms = list(dict.fromkeys(term for term in found.values() if term))
        if len(terms) > field.most:
            details = {"field": field.label, "text": text, "most": field.most}
            raise ValidationError(_("%(field)s takes at most %(most)d, but “%(text)s” names more.") % details)
        return [*terms]

    def term(self, field: Field, text: str) -> Term | None:
        return self._terms.get((field.vocabulary_id or 0, folded(text)))

    def _parts(self, field: Field, text: str) -> list[str]:
        """Split at commas and the like, but only if every part is a term, because a term may contain them."""
        if self.term(field, text):
            return [text]
        parts = [part.strip() for part in re.split(r"[,|/\n]", text) if part.strip()]
        return parts if parts and all(self.term(field, part) for part in parts) else [text]


def read_plain(field: Field, text: str) -> str:
    """Return the value of a field that does not take terms."""
    text = printable(text).strip()
    if len(text) > MAX_TEXT:
        details = {"field": field.label, "limit": MAX_TEXT}
        raise ValidationError(_("%(field)s is longer than %(limit)d characters.") % details)
    try:
        return _READERS.get(field.kind, str)(text)
    except SpellingError as error:
        raise ValidationError(f"{field.label} {error}") from None


def rows_for(owner: Site | Producer, values: Values) -> list[FieldValue]:
    """Return unsaved rows that give a site and its producer these values. A producer alone takes only its own."""
    site, producer = (owner, owner.producer) if isinstance(owner, Site) else (None, owner)
    return [
        FieldValue(
            field=field,
            **({"site": site} if _is_of_site(field) else {"producer": producer}),
            **({"term": value} if isinstance(value, Term) else {"text": value}),
        )
        for field, chosen in values.items()
        if site or not _is_of_site(field)
        for value in chosen
    ]


def stored_values(owner: Site | Producer) -> Values:
    """Return the values of a producer, or of a site and its producer."""
    values: Values = {}
    for row in _rows_of(owner).select_related("field", "term").order_by("field__position", "field", "pk"):
        values.setdefault(row.field, []).append(row.term or row.text)
    return values


@transaction.atomic
def set_values(owner: Site | Producer, values: Values) -> list[Field]:
    """Replace the values of these fields, and drop any of a type that the producer no longer has.

    Return the fields that changed. The caller writes the timeline and sends `sites_changed`.
    """
    producer = owner.producer if isinstance(owner, Site) else owner
    before = stored_values(owner)
    wanted: Values = {field: [] for field in before if field.producer_type_id != producer.type_id}
    wanted |= {field: chosen for field, chosen in values.items() if owner != producer or not _is_of_site(field)}
    changed = {field: chosen for field, chosen in wanted.items() if set(chosen) != set(before.get(field, []))}
    _rows_of(owner).filter(field__in=changed).delete()
    FieldValue.objects.filter(site__producer=producer).exclude(field__producer_type=producer.type_id).delete()
    FieldValue.objects.bulk_create(rows_for(owner, changed))
    return list(changed)


def sites_holding(rows: QuerySet[FieldValue]) -> list[int]:
    """Return the ids of the sites that have these values, themselves or through their producers."""
    holders = Q(pk__in=rows.values("site")) | Q(producer__in=rows.values("producer"))
    return list(Site.objects.filter(holders).values_list("pk", flat=True))


def _is_of_site(field: Field) -> bool:
    return field.about == Field.About.SITE


def _rows_of(owner: Site | Producer) -> QuerySet[FieldValue]:
    if isinstance(owner, Site):
        return FieldValue.objects.filter(Q(site=owner) | Q(producer=owner.producer_id))
    return FieldValue.objects.filter(producer=owner)


def values_of(sites: Iterable[Site]) -> dict[int, dict[Field, list[str]]]:
    """Return, by site id, each field's values as text, in the order of the fields. It takes two queries."""
    by_owner: dict[tuple[int | None, int | None], list[int]] = defaultdict(list)
    found: dict[int, dict[Field, list[str]]] = {}
    for site in sites:
        found[site.pk] = {}
        by_owner[site.pk, None].append(site.pk)
        by_owner[None, site.producer_id].append(site.pk)
    rows = FieldValue.objects.filter(Q(site__in=found) | Q(producer__in=[pk for _site, pk in by_owner if pk]))
    ordered = rows.order_by("field__position", "field", "pk")
    texts = list(ordered.values_list("site", "producer", "field", Coalesce("term__label", "text")))
    fields = Field.objects.in_bulk({field_id for _site, _producer, field_id, _text in texts})
    for site_id, producer_id, field_id, text in texts:
        for pk in by_owner[site_id, producer_id]:
            found[pk].setdefault(fields[field_id], []).append(text)
    return found
