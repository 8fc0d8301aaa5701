"""From a list's words to the collection's own: producer types, terms, frequencies and scopes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from collection.models import Bucket, Collection, Field, ProducerType, Term
from collection.profiles import SHORTCUTS
from collection.schema.values import Schema, UnknownTermsError, Value, name_key
from collection.schema.vocabularies import MAX_TERM
from collection.seedlists.capture_columns import Frequencies, shape_named
from collection.seedlists.cells import says_nothing, shown, tidy
from collection.seedlists.columns import FIELD, PARTS
from collection.seedlists.options import ADD, Options
from core.text import folded

T = TypeVar("T")
Fact = frozenset[str]

_UNKNOWN = {
    "type": gettext_lazy("“%s” is not a producer type of this collection."),
    "frequency": gettext_lazy("“%s” is not a frequency of this collection."),
    "scope": gettext_lazy("“%s” does not say what to capture. Use file, page, directory, host or domain."),
}


@lru_cache(4096)
def fact_of(*values: str) -> Fact:
    """Return a field's values in a form that can be compared."""
    return frozenset(map(folded, values))


@dataclass
class Unknown:
    """A value that the collection lacks, the rows that have it, and what was decided."""

    part: str
    label: str  # of the part or field
    text: str
    meaning: str | None  # see Options.meanings; None while undecided
    of_field: Field | None = None
    rows: list[str] = field(default_factory=list)


class Meanings:
    """Looks up a list's values. Each look-up raises ValidationError for a value that is unknown and undecided."""

    def __init__(self, collection: Collection, options: Options) -> None:
        self.schema = Schema(collection)
        self.frequencies = Frequencies(collection)
        self.fields: dict[str, dict[int, Field]] = {}  # by part, then by producer type
        for kind in self.schema.types:
            for own in kind.fields.all():
                self.fields.setdefault(FIELD + name_key(own.label), {}).setdefault(kind.pk, own)
        self.row = ""  # the one being read
        self.unknown: dict[tuple[str, str], Unknown] = {}
        self.spellings: dict[tuple[int, str], Term] = {}  # for the vocabularies to learn
        self._decided = {(part, folded(text)): meaning for (part, text), meaning in options.meanings.items()}
        self._add_terms = options.add_terms
        self._types = {name_key(name): kind for kind in self.schema.types for name in (kind.slug, kind.name)}
        self._new_terms: dict[tuple[int | None, str], Term] = {}
        self._known: dict[tuple[object, str], Any] = {}  # long lists repeat a few values

    def label_of(self, part: str) -> str:
        return next(iter(self.fields[part].values())).label if part in self.fields else str(PARTS[part].label)

    def type_named(self, text: str) -> ProducerType | None:
        key = name_key(text)
        return self._types.get(key) or self._types.get(key.removesuffix("s"))

    def producer_type(self, text: str) -> ProducerType | None:
        return self._look_up("type", text, self.type_named)

    def bucket(self, text: str) -> Bucket | None:
        return self._look_up("frequency", text, self.frequencies.named)

    def shape(self, text: str) -> dict[str, Any] | None:
        return self._look_up("scope", text, shape_named)

    def values(self, part: str, own: Field, text: str) -> list[Value]:
        """Return the values in a cell. A term that is to be added is unsaved."""
        if (own.pk, text) not in self._known:
            try:
                self._known[own.pk, text] = self.schema.read(own, text)
            except UnknownTermsError:
                return self._terms(part, own, text)
            except ValidationError:
                if not says_nothing(text):
                    raise
                return []
        return self._known[own.pk, text]

    def fact(self, part: str, text: str) -> Fact | None:
        """Return a value that is compared but not stored, because the row's type is unknown or lacks the field."""
        own = next(iter(self.fields[part].values()))
        if own.about != Field.About.PRODUCER or says_nothing(text):
            return None
        try:
            return fact_of(*map(str, self.schema.read(own, text)))
        except ValidationError:
            return fact_of(text)

    def choices_for(self, unknown: Unknown) -> list[tuple[str, str]]:
        """Return the values that an unknown one could be taken to mean."""
        if unknown.part == "scope":
            return [(name, shortcut.label) for name, shortcut in SHORTCUTS.items()]
        known: Any = self.schema.types if unknown.part == "type" else self.frequencies.stored
        if unknown.of_field:
            known = Term.objects.filter(vocabulary=unknown.of_field.vocabulary_id)
        return [(str(one), str(one)) for one in known]

    def _look_up(self, part: str, text: str, find: Callable[[str], T | None]) -> T | None:
        if found := self._known.get((part, text)) or find(text):
            self._known[part, text] = found
            return found
        meaning = "" if says_nothing(text) else self._meaning(part, text)
        if meaning == "":
            return None
        found = find(meaning) if meaning else None
        if not found:
            raise ValidationError(_UNKNOWN[part] % shown(meaning or text))
        return found

    def _terms(self, part: str, own: Field, text: str) -> list[Value]:
        found: dict[str, Value] = {}
        lacking = []
        for piece in map(tidy, text.split(";")):
            try:
                terms = self.schema.read(own, piece if self.schema.term(own, piece) else piece.rstrip("."))
            except UnknownTermsError:
                meaning = "" if says_nothing(piece) else self._meaning(part, piece, own)
                if meaning == "":
                    continue
                term = self._term(own, piece, meaning) if meaning else None
                terms = [term] if term else []
                if not term:
                    lacking.append(shown(piece if meaning in (None, ADD) else str(meaning)))
            found |= {str(term): term for term in terms}
        if lacking:
            raise UnknownTermsError(own, lacking)
        if len(found) > own.most:
            details = {"field": own.label, "text": shown(text), "most": own.most}
            raise ValidationError(_("%(field)s takes at most %(most)d, but “%(text)s” names more.") % details)
        return list(found.values())

    def _term(self, own: Field, text: str, meaning: str) -> Term | None:
        if len(text) > MAX_TERM:
            return None
        if meaning == ADD:
            key = own.vocabulary_id, folded(text)
            return self._new_terms.setdefault(key, Term(vocabulary_id=own.vocabulary_id or 0, label=text))
        if term := self.schema.term(own, meaning):
            self.spellings.setdefault((term.vocabulary_id, text), term)
        return term

    def _meaning(self, part: str, text: str, own: Field | None = None) -> str | None:
        key = part, folded(text)
        if key not in self.unknown:
            usual = ADD if own and self._add_terms else None
            meaning = self._decided.get(key, self._decided.get(("", key[1]), usual))
            self.unknown[key] = Unknown(part, self.label_of(part), text, meaning, own)
        self.unknown[key].rows.append(self.row)
        return self.unknown[key].meaning
