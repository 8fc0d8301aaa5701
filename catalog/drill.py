"""Drill search: each choice narrows the records, and the choices that remain show their counts.

The whole state is the query string, whose order is the order of the choices.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Coalesce, Substr
from django.utils.translation import gettext as _

from catalog.models import Record
from collection.models import Collection, Field, FieldValue, ProducerType, Term
from collection.text import folded

MAX_KEYWORDS = 20
FIELD_PREFIX = "by-"  # keeps a collection's own field keys apart from q, page and the like


class Option(NamedTuple):
    label: str
    count: int  # type: ignore[assignment]
    href: str


class Facet(NamedTuple):
    key: str
    label: str
    options: list[Option]


@dataclass
class Step:
    key: str
    value: str
    label: str
    shown: str
    count: int = 0
    href: str = ""  # back to this step
    without: str = ""  # the search less this step


class Drill:
    """Within a collection, or with None across all of them. Parameters that are no facet are passed over."""

    def __init__(self, records: QuerySet[Record], collection: Collection | None, choices: dict[str, str]) -> None:
        self.records, self._collection = records, collection
        self.total = self.count = records.count()
        self.producer_type: ProducerType | None = None
        self._fields: dict[str, Field] = {}
        if collection and "type" in choices:
            self.producer_type = collection.producer_types.filter(slug=choices["type"]).first()
        if self.producer_type:
            self._fields = {FIELD_PREFIX + field.key: field for field in self.producer_type.fields.all()}
        self.steps: list[Step] = []
        for key, value in choices.items():
            if value.strip() and (narrowing := self._narrowing(key, value.strip())):
                step, test = narrowing
                self.records = self.records.filter(test)
                step.count = self.count = self.records.count()
                self.steps.append(step)
        for place, step in enumerate(self.steps):
            step.href = _href(self.steps[: place + 1])
            dependent = self._fields if step.key == "type" else {}
            step.without = _href([other for other in self.steps if other is not step and other.key not in dependent])

    @property
    def columns(self) -> list[Field]:
        return [field for field in self._fields.values() if field.is_column]

    def facets(self) -> list[Facet]:
        chosen = {step.key for step in self.steps}
        offered = (
            Facet(key, label, [Option(shown, count, _href(self.steps, (key, value))) for value, shown, count in rows])
            for key, label, rows in self._offers()
            if key not in chosen
        )
        return [facet for facet in offered if facet.options]

    def _narrowing(self, key: str, value: str) -> tuple[Step, Q] | None:
        if key == "q":
            words = folded(value).split()[:MAX_KEYWORDS]
            tests = (Q(keywords__contains=word) | Q(site__keywords__contains=word) for word in words)
            return Step(key, value, _("Keywords"), value), Q(*tests)
        if key == "type" and self._collection:
            step = Step(key, value, _("Producer type"), str(self.producer_type or value))
            return step, Q(site__producer__type__slug=value)
        if key == "letter":
            return Step(key, value, _("Name begins with"), value.upper()), Q(sort_name__startswith=folded(value))
        if field := self._fields.get(key):
            value = _present_label(field, value)
            owners = FieldValue.objects.filter(Q(term__label=value) | Q(text=value), field=field).values(field.about)
            return Step(key, value, field.label, value), Q(**{f"{_owner(field)}__in": owners})
        return None

    def _offers(self) -> Iterator[tuple[str, str, Iterator[tuple[str, str, int]]]]:
        """The rows are lazy, so a facet that is already chosen costs no query."""
        if self._collection:
            yield "type", _("Producer type"), self._types()
        for key, field in self._fields.items():
            if field.is_facet:
                yield key, field.label, self._values(field)
        yield "letter", _("Name"), self._letters()

    def _types(self) -> Iterator[tuple[str, str, int]]:
        kind = "site__producer__type"
        typed = self.records.exclude(**{kind: None}).values_list(f"{kind}__slug", f"{kind}__name")
        yield from typed.annotate(Count("pk")).order_by(f"{kind}__position")

    def _values(self, field: Field) -> Iterator[tuple[str, str, int]]:
        path = f"{_owner(field)}__field_values"
        valued = self.records.filter(**{f"{path}__field": field})
        labelled = valued.annotate(label=Coalesce(f"{path}__term__label", f"{path}__text"))
        for label, count in labelled.values_list("label").annotate(Count("pk")).order_by("label"):
            yield label, label, count

    def _letters(self) -> Iterator[tuple[str, str, int]]:
        initials = self.records.annotate(letter=Substr("sort_name", 1, 1)).values_list("letter")
        for letter, count in initials.annotate(Count("pk")).order_by("letter"):
            if letter.isalnum():
                yield letter, letter.upper(), count


def _present_label(field: Field, text: str) -> str:
    """So that a shared link outlasts the renaming or merging of a term, whose old labels become aliases."""
    terms = list(Term.objects.filter(vocabulary=field.vocabulary_id)) if field.vocabulary_id else []
    labels = {alias: term.label for term in terms for alias in term.aliases} | {
        term.label: term.label for term in terms
    }
    return labels.get(text, text)


def _owner(field: Field) -> str:
    return "site" if field.about == Field.About.SITE else "site__producer"


def _href(steps: list[Step], *more: tuple[str, str]) -> str:
    return "?" + urlencode([*((step.key, step.value) for step in steps), *more])
