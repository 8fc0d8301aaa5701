"""The ways to narrow a list of records. Each turns the numbers of catalog.drill.facts into words, and back."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from decimal import Decimal
from heapq import nlargest
from typing import TYPE_CHECKING, Any, NamedTuple

from django.utils.dateparse import parse_date
from django.utils.translation import gettext as _

from catalog.drill.facts import Kind, heading_of, language_of, subject_number, value_number
from catalog.models import Record
from catalog.records.headings import DASH
from catalog.records.languages import name_of
from collection.models import Field, FieldValue, Term
from core.db.id_lists import among
from core.languages.formats import date_format
from core.text import folded

if TYPE_CHECKING:
    from catalog.drill.rows import Rows

FIELD_PREFIX = "by-"  # keeps a collection's own field keys apart from q, page and the like


class Value(NamedTuple):
    value: str  # in an address
    label: str


Groups = dict[Value, list[int]]  # the numbers that stand for each value, in the order in which they are offered


class Facet:
    max_options = 60  # until all are asked for

    def __init__(self, key: str, label: str, kind: Kind) -> None:
        self.key = key
        self.label = label
        self.kind = kind

    def groups(self, rows: "Rows") -> Groups:
        """Return the facet's values, including at least those that these rows have."""
        raise NotImplementedError

    def options(self, rows: "Rows", *, is_whole: bool) -> tuple[dict[Value, int], int]:
        """Return the commonest values with their counts, and how many are left out."""
        counts = self._counts(rows, self.groups(rows))
        shown = counts if is_whole else self._commonest(counts)
        return shown, len(counts) - len(shown)

    def named(self, rows: "Rows", text: str) -> tuple[Value, list[int]] | None:
        wanted = folded(text)
        alike = [group for group in self.groups(rows).items() if folded(group[0].value) == wanted]
        return next((group for group in alike if group[0].value == text), alike[0] if alike else None)

    def narrow(self, rows: "Rows", text: str) -> tuple[Value, "Rows"]:
        """Return the value that `text` names, and the rows that have it."""
        value, group = self.named(rows, text) or (None, [])
        kept = rows.within(self.kind, group)
        return (value if value and kept else Value(text, text)), kept  # a value that no public record has stays unknown

    def _counts(self, rows: "Rows", groups: Groups) -> dict[Value, int]:
        counts = rows.counts(self.kind)
        totals = {value: sum(counts.get(number, 0) for number in group) for value, group in groups.items()}
        return {value: total for value, total in totals.items() if total}

    def _commonest(self, counts: dict[Value, int]) -> dict[Value, int]:
        if len(counts) <= self.max_options:
            return counts
        return dict(nlargest(self.max_options, counts.items(), lambda pair: pair[1]))


class OneOf(Facet):
    """A collection or a producer type."""

    def __init__(self, kind: Kind, label: str, items: Iterable[Any]) -> None:
        super().__init__(kind.name.lower(), label, kind)
        self._items = items

    def groups(self, rows: "Rows") -> Groups:
        return {Value(item.slug, str(item)): [item.pk] for item in self._items}


class Letter(Facet):
    def __init__(self) -> None:
        super().__init__("letter", _("Name"), Kind.LETTER)

    def groups(self, rows: "Rows") -> Groups:
        letters = {Value(chr(code), chr(code).upper()): [code] for code in rows.counts(self.kind) if code}
        return letters | {Value("0", "#"): [0]}


class Language(Facet):
    def __init__(self) -> None:
        super().__init__("language", _("Language"), Kind.LANGUAGE)

    def groups(self, rows: "Rows") -> Groups:
        codes = {language_of(number): number for number in rows.counts(self.kind)}
        return {
            Value(code, name_of(code)): [codes[code]] for code in sorted(codes, key=lambda code: folded(name_of(code)))
        }


class Year(Facet):
    def __init__(self) -> None:
        super().__init__("year", _("Year captured"), Kind.YEAR)

    def groups(self, rows: "Rows") -> Groups:
        return {Value(str(year), str(year)): [year] for year in rows.counts(self.kind)}


class Subjects(Facet):
    """Subject headings. There are thousands, so only those that may be shown are read, each from one record."""

    max_options = 10

    def __init__(self) -> None:
        super().__init__("subject", _("Subject"), Kind.SUBJECT)

    def groups(self, rows: "Rows") -> Groups:
        return self._worded(rows, list(rows.counts(self.kind)))

    def options(self, rows: "Rows", *, is_whole: bool) -> tuple[dict[Value, int], int]:
        if is_whole:
            return super().options(rows, is_whole=True)
        counts = rows.counts(self.kind)
        likely = nlargest(
            3 * self.max_options, counts, counts.__getitem__
        )  # more, so that the alphabet settles max_options ties
        return self._commonest(self._counts(rows, self._worded(rows, likely))), max(len(counts) - self.max_options, 0)

    def named(self, rows: "Rows", text: str) -> tuple[Value, list[int]] | None:
        return next(iter(self._worded(rows, [subject_number(text)]).items()), None)

    def _worded(self, rows: "Rows", numbers: list[int]) -> Groups:
        sites = rows.examples(self.kind, numbers)
        lists = Record.objects.filter(site__in=among(sites)).values_list("subjects", flat=True) if sites else []
        texts = {subject_number(text): text for text in sorted({heading_of(each) for one in lists for each in one})}
        found = sorted((number for number in numbers if number in texts), key=lambda number: folded(texts[number]))
        return {Value(texts[number], texts[number].replace(DASH, "\N{EM DASH}")): [number] for number in found}


class Spellings:
    """By field, each value with its other spellings. Facets' are loaded together, since a page needs them all."""

    def __init__(self, fields: Iterable[Field]) -> None:
        self._facets = [field for field in fields if field.is_facet]
        self._loaded: dict[int, dict[str, list[str]]] = {}

    def of(self, field: Field) -> dict[str, list[str]]:
        if field.pk not in self._loaded:
            fields = self._facets if field.is_facet else [field]
            terms: dict[int, dict[str, list[str]]] = defaultdict(dict)
            if vocabularies := [each.vocabulary_id for each in fields if each.vocabulary_id]:
                found = Term.objects.filter(vocabulary__in=vocabularies).order_by()
                for vocabulary, label, aliases in found.values_list("vocabulary", "label", "aliases"):
                    terms[vocabulary][label] = aliases
            self._loaded |= {each.pk: terms[each.vocabulary_id] if each.vocabulary_id else {} for each in fields}
            if typed := [each for each in fields if not each.vocabulary_id]:
                for pk, text in FieldValue.objects.filter(field__in=typed).values_list("field", "text").distinct():
                    self._loaded[pk][text] = []
        return self._loaded[field.pk]


class OfField(Facet):
    """A renamed or merged term's old labels become aliases. Shared links hold them, and records do until refreshed."""

    def __init__(self, field: Field, source: Spellings) -> None:
        super().__init__(FIELD_PREFIX + field.key, field.label, Kind.VALUE)
        self.field = field
        self._source = source

    def groups(self, rows: "Rows") -> Groups:
        texts = self._source.of(self.field)
        order: Callable[[str], Any] = Decimal if self.field.kind == Field.Kind.NUMBER else _in_natural_order
        return {
            Value(text, self.shown(text)): [value_number(self.field.pk, each) for each in (text, *texts[text])]
            for text in sorted(texts, key=order)
        }

    def named(self, rows: "Rows", text: str) -> tuple[Value, list[int]] | None:
        if group := super().named(rows, text):
            return group
        labels = {folded(alias): label for label, aliases in self._source.of(self.field).items() for alias in aliases}
        return super().named(rows, labels.get(folded(text), text))

    def shown(self, text: str) -> str:
        day = parse_date(text) if self.field.kind == Field.Kind.DATE else None
        return date_format(day, "j M Y") if day else text


def _in_natural_order(text: str) -> tuple[str, str]:
    """Return a sort key that puts 9 before 10."""
    return text.zfill(20) if text.isdigit() else folded(text), text
