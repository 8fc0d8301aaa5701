"""Constructing a record's text from its site's fields, by the patterns of its producer type."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice, product
from typing import Any, NamedTuple

from django.contrib.humanize.templatetags.humanize import ordinal
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from catalog.headings import Name, Subject, one_line, parts_of, tidy_parts
from catalog.models.records import MAX_ABSTRACT, MAX_ITEMS, MAX_TITLE
from catalog.patterns import ANY_TERM, Pattern, Slot, fill, parse, parse_wordings, slots_in
from collection.describing import set_record_patterns
from collection.models import Collection, Field, ProducerType, Term
from collection.text import folded, printable
from collection.values import name_key

MAX_PATTERN = 10_000
TEXTS, LISTS = ("alternative_title", "abstract", "publisher"), ("subjects", "places")
PATTERNS = (*TEXTS, *LISTS, "wordings")
COMMON = ("name", "address", "type", "collection", "year", "alternative-title")
STYLES = ("lower", "ordinal", "code", "listed")

_YEAR = re.compile(r"\b(19|20)\d\d\b")
_NUMBERED = re.compile(r"(?:[^\W\d]+[- ])?0*([1-9]\d{0,5})")  # 24, 05 or LA-05
_SUFFIX = re.compile(r"(jr|sr|ii|iii|iv|esq|ph\.?d|m\.?d)\.?", re.IGNORECASE)


class Facts(NamedTuple):
    """What is known of one site."""

    name: str
    address: str
    values: Mapping[Field, list[str]]


class Constructor:
    """For the sites of one producer type, or of none. Sites share most values, so it remembers what it has worded."""

    def __init__(self, collection: Collection, kind: ProducerType | None, patterns: Mapping[str, str] | None = None):
        """`patterns` stand in for the type's own. Raises ValidationError, by pattern, if one cannot be read."""
        self.fields = list(kind.fields.all()) if kind else []
        self._kind = kind
        self._fields = {name_key(field.label): field for field in self.fields}
        self._fields |= {name_key(field.key): field for field in self.fields}
        self._shared = {"type": kind.name if kind else "", "collection": collection.title, "year": year_of(collection)}
        terms = Term.objects.filter(vocabulary__in=[field.vocabulary_id for field in self.fields])
        self._aliases = {(pk, label): rest for pk, label, rest in terms.values_list("vocabulary", "label", "aliases")}
        self._worded: dict[tuple[Slot, str], str] = {}
        self._made: dict[tuple[object, ...], list[list[list[str]]]] = {}
        self._read(patterns_of(kind) if patterns is None else patterns)

    def construct(self, facts: Facts, alternative_title: str | None = None) -> dict[str, Any]:
        """Values for a record's fields. An alternative title that a cataloguer wrote is passed on to the abstract."""
        common = self._shared | {"name": facts.name, "address": facts.address}
        known: dict[Slot, list[str]] = {}

        def words(slot: Slot) -> list[str]:
            if slot not in known:
                if field := self._fields.get(slot.key):
                    known[slot] = self._styled(slot, facts.values.get(field, []), field)
                else:
                    known[slot] = self._styled(slot, [common.get(slot.key, "")], None)
            return known[slot]

        def text(name: str, limit: int) -> str:
            return " ".join(fill(self._texts[name], lambda slot: _in_a_row(words(slot))).split())[:limit]

        constructed = text("alternative_title", MAX_TITLE)
        title = constructed if alternative_title is None else alternative_title
        common["alternativetitle"] = title.removesuffix(".")
        known.pop(Slot("alternativetitle", ()), None)
        kind = ("personal" if self._kind.personal else "corporate") if self._kind else ""
        return {
            "alternative_title": constructed,
            "names": [Name(name=facts.name, kind=kind, role="")] if facts.name else [],
            "abstract": text("abstract", MAX_ABSTRACT),
            "subjects": [Subject(parts=parts, scheme="") for parts in self._lines("subjects", words)],
            "publisher": text("publisher", MAX_TITLE),
            "places": [parts[0][1] for parts in self._lines("places", words)],
        }

    def check(self) -> None:
        """Raises ValidationError for names that mean nothing. Otherwise they count as missing, like a deleted field."""
        keys, styles = {*self._fields, *map(name_key, COMMON)}, {*STYLES, *self._wordings}
        errors = {}
        for name, slots in self._slots.items():
            for slot in slots:
                if slot.key not in keys:
                    offered = ", ".join(f"{{{key}}}" for key in (*(field.key for field in self.fields), *COMMON))
                    details = {"key": slot.key, "offered": offered}
                    errors[name] = _("There is no field {%(key)s}. Choose from %(offered)s.") % details
                elif unknown := [style for style in slot.styles if style not in styles]:
                    errors[name] = _("There is no style “%s”. Correct it, or add it under Wordings.") % unknown[0]
        if errors:
            raise ValidationError(errors)

    def _read(self, patterns: Mapping[str, str]) -> None:
        readers: dict[str, Callable[[str], Any]] = dict.fromkeys(TEXTS, parse) | {
            "subjects": lambda text: [_heading(parts_of(line)) for line in text.splitlines()],
            "places": lambda text: [_heading([["place", line]]) for line in text.splitlines()],
            "wordings": parse_wordings,
        }
        read, errors = {}, {}
        for name, reader in readers.items():
            try:
                read[name] = reader(printable(patterns.get(name, "")))
            except ValidationError as error:
                errors[name] = error
        if errors:
            raise ValidationError(errors)
        self._wordings = read["wordings"]
        self._texts: dict[str, Pattern] = {name: read[name] for name in TEXTS}
        self._lists: dict[str, list[_Heading]] = {name: read[name] for name in LISTS}
        self._slots = {name: list(slots_in(pattern)) for name, pattern in self._texts.items()}
        for name, lines in self._lists.items():
            self._slots[name] = list(dict.fromkeys(slot for line in lines for slot in line.slots))

    def _lines(self, name: str, words: Callable[[Slot], list[str]]) -> list[list[list[str]]]:
        key = (name, *(tuple(words(slot)) for slot in self._slots[name]))
        if key not in self._made:
            if len(self._made) > 10_000:
                self._made.clear()
            made = {str(parts): parts for line in self._lists[name] for parts in line.filled(words)}
            self._made[key] = list(made.values())[:MAX_ITEMS]
        return self._made[key]

    def _styled(self, slot: Slot, values: list[str], field: Field | None) -> list[str]:
        if not field and slot.key == "name" and self._kind and self._kind.personal and "listed" not in slot.styles:
            values = [as_spoken(name) for name in values]
        if not slot.styles:
            return [value for value in values if value]
        for value in values:
            if value and (slot, value) not in self._worded:
                aliases = self._aliases.get((field.vocabulary_id, value), []) if field else []
                self._worded[slot, value] = self._word(value, slot.styles, aliases)
        return list(dict.fromkeys(filter(None, (self._worded[slot, value] for value in values if value))))

    def _word(self, text: str, styles: tuple[str, ...], aliases: list[str]) -> str:
        for style in styles:
            if table := self._wordings.get(style):
                # A renamed term keeps its old label as an alias, and so its wording.
                listed = next((key for key in map(folded, (text, *aliases)) if key in table), ANY_TERM)
                text = table.get(listed, ANY_TERM).replace(ANY_TERM, text)[:MAX_TITLE]
            elif style == "lower":
                text = text.lower()
            elif style == "code":
                text = min((text, *aliases), key=len)
            elif style == "ordinal" and (numbered := _NUMBERED.fullmatch(text)):
                text = str(ordinal(int(numbered[1])))
            if not text:
                break
        return text


class _Heading(NamedTuple):
    parts: list[tuple[str, Pattern]]
    slots: list[Slot]

    def filled(self, words: Callable[[Slot], list[str]]) -> Iterator[list[list[str]]]:
        """One for each of a field's values. Without a value that stands outside brackets, there is none."""
        needed = {piece for _kind, pattern in self.parts for piece in pattern if isinstance(piece, Slot)}
        choices = (words(slot) or ([] if slot in needed else [""]) for slot in self.slots)
        for chosen in islice(product(*choices), MAX_ITEMS):
            value_of = dict(zip(self.slots, chosen, strict=True)).__getitem__
            if parts := tidy_parts([kind, fill(pattern, value_of)[:MAX_TITLE]] for kind, pattern in self.parts):
                yield parts


def _heading(parts: list[list[str]]) -> _Heading:
    parsed = [(kind, parse(text)) for kind, text in parts]
    return _Heading(parsed, list(dict.fromkeys(slot for _kind, pattern in parsed for slot in slots_in(pattern))))


def patterns_of(kind: ProducerType | None) -> dict[str, str]:
    """A type that was never given any has its facets' terms for subjects."""
    if not kind or kind.record_patterns:
        return kind.record_patterns if kind else {}
    facets = (field for field in kind.fields.all() if field.is_facet and field.vocabulary_id)
    return {"subjects": "\n".join(f"{{{field.key}}}" for field in facets)}


@transaction.atomic
def set_patterns(kind: ProducerType, changes: Mapping[str, str]) -> None:
    """Raises ValidationError, by pattern. catalog.receivers then has the type's records made afresh."""
    patterns = dict.fromkeys(PATTERNS, "") | patterns_of(kind)
    patterns |= {name: printable(text).replace("\r\n", "\n").strip() for name, text in changes.items()}
    Constructor(kind.collection, kind, patterns).check()
    set_record_patterns(kind, patterns)


def year_of(collection: Collection) -> str:
    if collection.key_date:
        return str(collection.key_date.year)
    if named := _YEAR.search(collection.title):
        return named[0]
    return str((collection.ends_on or collection.starts_on or collection.created_at).year)


def as_spoken(name: str) -> str:
    """With the given names first: Martin Luther King, Jr."""
    family, *rest = (part.strip() for part in name.split(","))
    if not rest or _SUFFIX.fullmatch(rest[0]):
        return name
    suffixes = [part for part in rest[1:] if part and not part[0].isdigit()]  # years of birth and death are no part
    return one_line(", ".join([f"{rest[0]} {family}", *suffixes]))


def _in_a_row(words: list[str]) -> str:
    if len(words) < 2:
        return words[0] if words else ""
    return _("%(others)s and %(last)s") % {"others": ", ".join(words[:-1]), "last": words[-1]}
