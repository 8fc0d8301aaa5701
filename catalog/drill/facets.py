"""The ways to narrow a list of records."""

from collections import Counter
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cached_property
from itertools import compress, repeat
from operator import itemgetter
from typing import Any, NamedTuple

from django.utils.dateparse import parse_date
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from catalog.idlists import IdList
from catalog.languages import name_of
from catalog.models import Heading
from collection.models import Field, FieldValue, Term
from collection.text import folded

FIELD_PREFIX = "by-"  # keeps a collection's own field keys apart from q, page and the like

# A row stands for a record. Rows sort by name as they are. What a search needs besides is added at the end.
ROW = ("sort_name", "pk", "site", "site__producer", "site__collection", "site__producer__type", "language")
NAME, RECORD, SITE, PRODUCER, COLLECTION, TYPE, LANGUAGE = range(len(ROW))
Row = tuple[Any, ...]


class Value(NamedTuple):
    value: str  # in an address
    label: str


class Facet:
    key: str
    label: str
    most = 60  # options, until all are asked for

    def counts(self, rows: list[Row]) -> dict[Value, int]:
        """In the order in which they are offered. None is zero."""
        raise NotImplementedError

    def narrow(self, rows: list[Row], text: str) -> tuple[Value, list[Row]]:
        """The value that `text` names, and the rows that have it."""
        raise NotImplementedError

    def ranks(self, rows: list[Row]) -> Iterable[int]:
        """For each row, the place of its first value in the order of the options, from 1; or 0 if it has none."""
        raise NotImplementedError


class InRow(Facet):
    """A value that the row itself holds. `values` are in order, by what the row holds."""

    def __init__(self, key: str, label: str, place: int, values: dict[Any, Value]) -> None:
        self.key, self.label, self._place, self._values = key, label, place, values

    def held(self, rows: list[Row]) -> Iterable[Any]:
        return map(itemgetter(self._place), rows)

    def values(self, held: Iterable[Any]) -> dict[Any, Value]:
        return self._values

    def counts(self, rows: list[Row]) -> dict[Value, int]:
        found, counts = Counter(self.held(rows)), Counter[Value]()
        for held, value in self.values(found).items():
            counts[value] += found[held]
        return +counts

    def narrow(self, rows: list[Row], text: str) -> tuple[Value, list[Row]]:
        held = list(self.held(rows))
        named = {one: value for one, value in self.values(set(held)).items() if folded(value.value) == folded(text)}
        return next(iter(named.values()), Value(text, text)), list(compress(rows, map(named.__contains__, held)))

    def ranks(self, rows: list[Row]) -> Iterable[int]:
        held = list(self.held(rows))
        ordered = sorted(self.values(set(held)).items(), key=lambda pair: folded(pair[1].label))
        return map({one: rank for rank, (one, _value) in enumerate(ordered, 1)}.get, held, repeat(0))


class Language(InRow):
    def __init__(self) -> None:
        super().__init__("language", _("Language"), LANGUAGE, {})

    def values(self, held: Iterable[str]) -> dict[str, Value]:
        return {code: Value(code, name_of(code)) for code in sorted(filter(None, held), key=name_of)}


class Letter(InRow):
    def __init__(self) -> None:
        super().__init__("letter", _("Name"), NAME, {})

    def held(self, rows: list[Row]) -> Iterable[str]:
        return map(itemgetter(slice(1)), super().held(rows))

    def values(self, held: Iterable[str]) -> dict[str, Value]:
        ordered = sorted(held, key=lambda first: (not first.isalpha(), first))
        return {first: Value(first, first.upper()) if first.isalpha() else Value("0", "#") for first in ordered}


class Listed(Facet):
    """Values that another table holds, of which a record may have several. `place` is that of their owner's id."""

    place: int

    def load(self) -> dict[Value, list[int]]:
        """In order, each value with its owners."""
        raise NotImplementedError

    @cached_property
    def owners(self) -> dict[Value, list[int]]:
        return self.load()

    def named(self, text: str) -> Value:
        wanted = folded(text)
        alike = (value for value in self.owners if folded(value.value) == wanted)
        return next((value for value in self.owners if value.value == text), None) or next(alike, Value(text, text))

    def counts(self, rows: list[Row]) -> dict[Value, int]:
        records_of = Counter(map(itemgetter(self.place), rows)).get  # a producer may have several sites
        counts = ((value, sum(map(records_of, ids, repeat(0)))) for value, ids in self.owners.items())
        return {value: count for value, count in counts if count}

    def narrow(self, rows: list[Row], text: str) -> tuple[Value, list[Row]]:
        value = self.named(text)
        has_it = set(self.owners.get(value, ())).__contains__
        kept = list(compress(rows, map(has_it, map(itemgetter(self.place), rows))))
        return value if kept else Value(text, text), kept  # or its spelling would tell of a record that is not public

    def ranks(self, rows: list[Row]) -> Iterable[int]:
        first: dict[int, int] = {}
        for rank, ids in reversed(list(enumerate(self.owners.values(), 1))):
            first.update(zip(ids, repeat(rank)))
        return map(first.get, map(itemgetter(self.place), rows), repeat(0))


class Headings(Listed):
    place = RECORD

    def __init__(self, kind: Heading.Kind, label: str, most: int) -> None:
        self.key, self.label, self.most = kind.value, label, most

    def load(self) -> dict[Value, list[int]]:
        rows = Heading.objects.filter(kind=self.key).values_list("text").annotate(ids=IdList("record"))
        return {Value(text, text): ids for text, ids in sorted(rows, key=lambda row: folded(row[0]))}


class OfField(Listed):
    def __init__(self, field: Field) -> None:
        self.field, self.key, self.label = field, FIELD_PREFIX + field.key, field.label
        self.place = SITE if field.about == Field.About.SITE else PRODUCER

    def load(self) -> dict[Value, list[int]]:
        field = self.field
        groups = FieldValue.objects.filter(field=field).values_list("term", "text").annotate(ids=IdList(field.about))
        terms = Term.objects.filter(vocabulary=field.vocabulary_id).values_list("pk", "label")
        labels = dict(terms) if field.vocabulary_id else {}
        rows = [(labels.get(term, text), ids) for term, text, ids in groups]
        order: Callable[[str], Any] = Decimal if field.kind == Field.Kind.NUMBER else _in_natural_order
        return {Value(text, self.shown(text)): ids for text, ids in sorted(rows, key=lambda row: order(row[0]))}

    def named(self, text: str) -> Value:
        """A shared link outlasts the renaming or merging of a term, whose old labels become aliases."""
        if (value := super().named(text)) in self.owners or not self.field.vocabulary_id:
            return value
        terms = Term.objects.filter(vocabulary=self.field.vocabulary_id)
        return super().named(next((term.label for term in terms if folded(text) in map(folded, term.aliases)), text))

    def shown(self, text: str) -> str:
        day = parse_date(text) if self.field.kind == Field.Kind.DATE else None
        return date_format(day, "j M Y") if day else text


def _in_natural_order(text: str) -> tuple[str, str]:
    """So that 9 comes before 10."""
    return text.zfill(20) if text.isdigit() else folded(text), text
