"""The ways to narrow a list of records."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db.models.functions import Coalesce
from django.utils.dateparse import parse_date
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from catalog.headings import DASH
from catalog.idlists import IdList
from catalog.languages import name_of
from catalog.models import Heading
from collection.models import Field, FieldValue, Term
from collection.text import folded

if TYPE_CHECKING:
    from catalog.drill.rows import Rows

FIELD_PREFIX = "by-"  # keeps a collection's own field keys apart from q, page and the like


class Value(NamedTuple):
    value: str  # in an address
    label: str


Groups = dict[Value, str]  # in the order in which they are offered; see `Rows`


class Facet:
    most = 60  # options, until all are asked for

    def __init__(self, key: str, label: str, column: str) -> None:
        self.key, self.label, self.column = key, label, column
        self._groups: Groups | None = None

    def load(self, rows: "Rows") -> Groups:
        raise NotImplementedError

    def groups(self, rows: "Rows") -> Groups:
        """Loaded once, since rows only ever get fewer."""
        if self._groups is None:
            self._groups = self.load(rows)
        return self._groups

    def counts(self, rows: "Rows") -> dict[Value, int]:
        groups = self.groups(rows)
        counted = zip(groups, rows.counts(self.column, list(groups.values())), strict=True)
        return {value: count for value, count in counted if count}

    def named(self, groups: Groups, text: str) -> Value | None:
        wanted = folded(text)
        alike = [value for value in groups if folded(value.value) == wanted]
        return next((value for value in alike if value.value == text), alike[0] if alike else None)

    def narrow(self, rows: "Rows", text: str) -> tuple[Value, "Rows"]:
        """The value that `text` names, and the rows that have it."""
        groups = self.groups(rows)
        value = self.named(groups, text)
        kept = rows.within(self.column, groups[value] if value else "")
        return value if value and kept else Value(text, text), kept  # a value that no public record has stays unknown


class OneOf(Facet):
    """A collection or a producer type, whose id the rows hold."""

    def __init__(self, key: str, label: str, items: Iterable[Any]) -> None:
        super().__init__(key, label, key)
        self._items = items

    def load(self, rows: "Rows") -> Groups:
        return {Value(item.slug, str(item)): str(item.pk) for item in self._items}


class Letter(Facet):
    def __init__(self) -> None:
        super().__init__("letter", _("Name"), "initial")

    def load(self, rows: "Rows") -> Groups:
        codes = defaultdict(list)
        for first in sorted(map(chr, rows.distinct(self.column)), key=lambda first: not first.isalpha()):
            codes[Value(first, first.upper()) if first.isalpha() else Value("0", "#")].append(str(ord(first)))
        return {value: ",".join(each) for value, each in codes.items()}


class Headings(Facet):
    def __init__(self, kind: Heading.Kind, label: str, most: int = Facet.most) -> None:
        super().__init__(kind.value, label, "record")
        self.most = most

    def load(self, rows: "Rows") -> Groups:
        found = Heading.objects.filter(kind=self.key).values_list("text").annotate(ids=IdList("record"))
        if self.key == Heading.Kind.LANGUAGE:
            return {Value(code, name_of(code)): ids for code, ids in sorted(found, key=lambda row: name_of(row[0]))}
        return {Value(text, _with_dashes(text)): ids for text, ids in sorted(found, key=lambda row: folded(row[0]))}


class FieldGroups:
    """By field, who has each value. The fields that are facets are loaded together, since a page needs them all."""

    def __init__(self, fields: Iterable[Field]) -> None:
        self._facets = [field for field in fields if field.is_facet]
        self._loaded: dict[int, dict[str, str]] = {}

    def of(self, field: Field) -> dict[str, str]:
        if field.pk not in self._loaded:
            fields = self._facets if field.is_facet else [field]
            terms = Term.objects.filter(vocabulary__in=[each.vocabulary_id for each in fields if each.vocabulary_id])
            labels = dict(terms.order_by().values_list("pk", "label"))
            self._loaded |= {each.pk: {} for each in fields}
            values = FieldValue.objects.filter(field__in=fields).values_list("field", "term", "text")
            for pk, term, text, ids in values.annotate(ids=IdList(Coalesce("producer", "site"))):
                self._loaded[pk][labels.get(term, text)] = ids
        return self._loaded[field.pk]


class OfField(Facet):
    def __init__(self, field: Field, source: FieldGroups) -> None:
        super().__init__(FIELD_PREFIX + field.key, field.label, field.about)
        self.field, self._source = field, source

    def load(self, rows: "Rows") -> Groups:
        texts = self._source.of(self.field)
        order: Callable[[str], Any] = Decimal if self.field.kind == Field.Kind.NUMBER else _in_natural_order
        return {Value(text, self.shown(text)): texts[text] for text in sorted(texts, key=order)}

    def named(self, groups: Groups, text: str) -> Value | None:
        """A shared link outlasts the renaming or merging of a term, whose old labels become aliases."""
        if value := super().named(groups, text):
            return value
        terms = Term.objects.filter(vocabulary=self.field.vocabulary_id)
        labels = {folded(alias): term.label for term in terms for alias in term.aliases}
        return super().named(groups, labels.get(folded(text), text))

    def shown(self, text: str) -> str:
        day = parse_date(text) if self.field.kind == Field.Kind.DATE else None
        return date_format(day, "j M Y") if day else text


def _with_dashes(heading: str) -> str:
    return heading.replace(DASH, "\N{EM DASH}")


def _in_natural_order(text: str) -> tuple[str, str]:
    """So that 9 comes before 10."""
    return text.zfill(20) if text.isdigit() else folded(text), text
