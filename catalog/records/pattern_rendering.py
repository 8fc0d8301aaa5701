"""Constructing a record's text from its site's fields, by the patterns of its producer type."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice, product
from typing import Any, NamedTuple

from django.contrib.humanize.templatetags.humanize import ordinal
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from catalog.models.records import MAX_ABSTRACT, MAX_ITEMS, MAX_TITLE
from catalog.records.headings import Name, Subject, parts_of, tidy_parts
from catalog.records.patterns import ANY_TERM, Pattern, Slot, fill, parse, parse_wordings, slots_in
from collection.models import Collection, Field, ProducerType, Site, Term
from collection.record_settings import set_record_patterns
from collection.schema.values import name_key
from core.text import folded, printable

MAX_PATTERN = 10_000
MAX_CACHED = 20_000
TEXTS = {"alternative_title": MAX_TITLE, "abstract": MAX_ABSTRACT, "publisher": MAX_TITLE}
LISTS = ("subjects", "places")
PATTERNS = (*TEXTS, *LISTS, "wordings")
COMMON = ("name", "address", "type", "collection", "year", "alternative-title")
STYLES = ("lower", "ordinal", "code", "listed")

_TITLE = name_key("alternative-title")
_YEAR = re.compile(r"\b(19|20)\d\d\b")
_NUMBERED = re.compile(r"(?:[^\W\d]+[- ])?0*([1-9]\d{0,5})")  # 24, 05 or LA-05
_SUFFIX = re.compile(r"(jr|sr|ii|iii|iv|esq|ph\.?d|m\.?d)\.?", re.IGNORECASE)


class Facts(NamedTuple):
    """What is known of one site."""

    name: str
    url: str
    values: Mapping[Field, list[str]]
    year: str | None = None  # if it is not the collection's

    @property
    def address(self) -> str:
        return Site(url=self.url).short_url

    @property
    def label(self) -> str:
        return (self.name or self.address)[:MAX_TITLE]


class Constructor:
    """Fills the patterns of one producer type, or of none. Sites share most values, so it caches its results."""

    def __init__(self, collection: Collection, kind: ProducerType | None, patterns: Mapping[str, str] | None = None):
        """Read `patterns`, or else the type's own. Raises ValidationError, by pattern, if one cannot be read."""
        self.fields = list(kind.fields.all()) if kind else []
        self._kind = kind
        self._fields = {name_key(field.label): field for field in self.fields}
        self._fields |= {name_key(field.key): field for field in self.fields}
        self._shared = {"type": kind.name if kind else "", "collection": collection.title, "year": year_of(collection)}
        terms = Term.objects.filter(vocabulary__in=[field.vocabulary_id for field in self.fields])
        self._aliases = {(pk, label): rest for pk, label, rest in terms.values_list("vocabulary", "label", "aliases")}
        self._terms: dict[tuple[object, ...], str] = {}
        self._made: dict[tuple[object, ...], dict[str, Any]] = {}
        self._read(patterns_of(kind) if patterns is None else patterns)

    def construct(self, facts: Facts, alternative_title: str | None = None) -> dict[str, Any]:
        """Return a record's fields. An alternative title that a cataloguer wrote is passed on to the abstract."""
        own = {slot: self._own_word(slot, facts) for slot in self._placeholders}
        # Where it is safe, sites that differ only in name and address share one text, with placeholders for those.
        shared = {slot: word and self._placeholders[slot] for slot, word in own.items()} if self._may_share else own
        values = [(field.pk, *texts) for field, texts in facts.values.items()]
        key = (alternative_title, facts.year, *shared.values(), *values)
        if key not in self._made:
            if len(self._made) > MAX_CACHED:
                self._made.clear()
            self._made[key] = self._make(shared, facts, alternative_title)
        made = self._made[key].copy()
        for name, limit in TEXTS.items():
            for slot, word in own.items():
                made[name] = made[name].replace(self._placeholders[slot], word)
            made[name] = made[name][:limit]
        kind = ""
        if self._kind:
            kind = "personal" if self._kind.personal else "corporate"
        return made | {"names": [Name(name=facts.name, kind=kind, role="")] if facts.name else []}

    def check(self) -> None:
        """Raise ValidationError for unknown names. Without this check they count as missing, like a deleted field."""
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
            "places": lambda text: [_heading([["index", line]]) for line in text.splitlines()],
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
        used = [slot for slots in self._slots.values() for slot in slots if slot.key not in self._fields]
        own = dict.fromkeys(slot for slot in used if slot.key in ("name", "address"))
        # Lone surrogates, which no stored text can hold.
        self._placeholders = {slot: chr(0xD800 + index) for index, slot in enumerate(own)}
        in_lists = (slot for name in LISTS for slot in self._slots[name])
        self._may_share = not any(slot.key in ("name", "address", _TITLE) for slot in in_lists)
        self._may_share &= not any(slot.key == _TITLE and slot.styles for slot in used)

    def _make(self, own: dict[Slot, str], facts: Facts, title: str | None) -> dict[str, Any]:
        common = self._shared.copy()
        if facts.year is not None:
            common["year"] = facts.year

        def words(slot: Slot) -> list[str]:
            if slot in own:
                found = [own[slot]]
            elif field := self._fields.get(slot.key):
                found = [self._term(value, slot.styles, field) for value in facts.values.get(field, [])]
            else:
                found = [self._word(common.get(slot.key, ""), slot.styles, [])]
            return list(dict.fromkeys(filter(None, found)))

        def text(name: str) -> str:
            return " ".join(fill(self._texts[name], lambda slot: _join_words(words(slot))).split())

        def lines(name: str) -> list[list[list[str]]]:
            return list({str(parts): parts for line in self._lists[name] for parts in line.filled(words)}.values())

        constructed = text("alternative_title")
        common[_TITLE] = (constructed if title is None else title).removesuffix(".")[:MAX_TITLE]
        return {
            "alternative_title": constructed,
            "abstract": text("abstract"),
            "subjects": [Subject(parts=parts, scheme="") for parts in lines("subjects")[:MAX_ITEMS]],
            "publisher": text("publisher"),
            "places": [parts[0][1] for parts in lines("places")[:MAX_ITEMS]],
        }

    def _own_word(self, slot: Slot, facts: Facts) -> str:
        text = facts.name if slot.key == "name" else facts.address
        if slot.key == "name" and self._kind and self._kind.personal and "listed" not in slot.styles:
            text = as_spoken(text)
        return self._word(text, slot.styles, [])

    def _term(self, value: str, styles: tuple[str, ...], field: Field) -> str:
        key = (value, styles, field.pk)
        if key not in self._terms:
            self._terms[key] = self._word(value, styles, self._aliases.get((field.vocabulary_id or 0, value), []))
        return self._terms[key]

    def _word(self, text: str, styles: tuple[str, ...], aliases: list[str]) -> str:
        for style in styles:
            if not text:
                break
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
        return text


class _Heading(NamedTuple):
    parts: list[tuple[str, Pattern]]
    slots: list[Slot]

    def filled(self, words: Callable[[Slot], list[str]]) -> Iterator[list[list[str]]]:
        """Yield a heading for each of a field's values, or none if a value outside brackets is missing."""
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
    """Return the type's patterns. One that was never given any has its facets' terms for subjects."""
    if not kind:
        return {}
    if kind.record_patterns:
        return kind.record_patterns
    facets = (field for field in kind.fields.all() if field.is_facet and field.vocabulary_id)
    return {"subjects": "\n".join(f"{{{field.key}}}" for field in facets)}


@transaction.atomic
def set_patterns(kind: ProducerType, changes: Mapping[str, str]) -> None:
    """Save the patterns, or raise ValidationError by pattern. catalog.receivers then refreshes the type's records."""
    kind.refresh_from_db(fields=["record_patterns"], from_queryset=ProducerType.objects.select_for_update())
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
    """Return the name with the given names first: Martin Luther King, Jr."""
    family, *rest = (part.strip() for part in name.split(","))
    if not rest or _SUFFIX.fullmatch(rest[0]):
        return name
    suffixes = [part for part in rest[1:] if part and not part[0].isdigit()]  # years of birth and death are no part
    return ", ".join([f"{rest[0]} {family}".strip(), *suffixes])


def _join_words(words: list[str]) -> str:
    if len(words) < 2:
        return words[0] if words else ""
    return _("%(others)s and %(last)s") % {"others": ", ".join(words[:-1]), "last": words[-1]}
