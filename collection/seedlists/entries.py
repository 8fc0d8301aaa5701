"""What one row says, checked against the collection's set-up."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from collection.models import Collection, Field, ProducerType, Seed
from collection.models.descriptions import Elements
from collection.nominations.proposals import MAX_NAME, Proposal
from collection.profiles import Profile
from collection.seedlists import contacts
from collection.seedlists.capture_columns import is_seed_type, profile_in
from collection.seedlists.cells import addresses_in, says_nothing, seeds_in, shown, tidy
from collection.seedlists.columns import FIELD, IGNORE, PARTS
from collection.seedlists.details import dublin_core, seed_reports
from collection.seedlists.reader import SheetRow
from collection.seedlists.value_mapping import Fact, Meanings, fact_of
from collection.sites.edits import MAX_NOTES
from collection.sites.seed_keys import seed_key
from collection.sites.seeds import MAX_SEEDS
from collection.sites.tags import clean_tags
from core.text import folded

_YES, _NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0")
PRIORITIES = dict.fromkeys((*_YES, "high"), True) | dict.fromkeys((*_NO, "normal", "medium", "low"), False)
STATUSES = dict.fromkeys((*_YES, "active", "approved", "nominated"), True)
STATUSES |= dict.fromkeys((*_NO, "inactive", "rejected"), False)
# In the column of names, where there is no address: a total, a unit, an empty seat, a footnote.
_NOT_A_NAME = re.compile(
    r"(grand |sub-?)?(totals?|sum|count)\b.{0,12}|[\[(<].*[\])>]|[\d\W]*|\*.*|(notes?|sources?):.*", re.I
)
_SENTENCE_WORDS = 9
_SINGLE = ("name", "first-name", "type", "frequency", "scope", "profile", "priority", "status")

Cells = dict[str, list[str]]  # by part


@dataclass(slots=True)
class Entry:
    """A row's site or, if its proposal has no URL, its producer."""

    sheet: str
    row: int
    proposal: Proposal
    other_sites: list[str] = field(default_factory=list)  # of the same producer
    number: str = ""  # rows that differ in it have different producers
    facts: dict[str, Fact] = field(default_factory=dict)  # by field, what tells the producer from a namesake
    rest: Fact | None = None  # and, where there is no address to do so, the cells that are left out
    shape: dict[str, Any] | None = None  # where the row gives only this part of a profile
    priority: bool | None = None  # None where the row does not say
    active: bool = True
    left_out: list[str] = field(default_factory=list)  # sentences on the cells that are not read
    elements: Elements | None = None  # for its record
    is_private: bool = False
    has_seed_type: bool = False  # one of Archive-It's

    @property
    def maker_name(self) -> str:
        """Return the name that its description offers for a producer that has none."""
        elements = self.elements or {}
        return next(iter(elements.get("creator") or elements.get("title") or []), "")[:MAX_NAME].strip()


def place_of(sheet: str, row: int) -> str:
    return f"{row} ({sheet})" if sheet else str(row)


class EntryReader:
    def __init__(
        self, collection: Collection, meanings: Meanings, default_type: ProducerType | None, source: str
    ) -> None:
        self._collection = collection
        self._meanings = meanings
        self._default_type = default_type
        self._source = source[:300]
        self._profile_in = lru_cache(256)(profile_in)
        self.stored_type: Callable[[str], ProducerType | None] = lambda seed_key: None
        self.is_stored: Callable[[str], bool] = lambda seed_key: False
        self.describing: dict[str, str] = {}  # by part, the element that it fills
        self.unplaced: dict[str, int] = defaultdict(int)  # by field, the rows whose type does not have it

    def usual_profile(self, kind: ProducerType | None) -> Profile | None:
        return (kind and kind.default_profile) or self._collection.default_profile

    def read(self, sheet: str, row: SheetRow, parts: list[str]) -> Entry:
        """Return the row's entry. Raise ValidationError with every reason why the row cannot be imported."""
        cells: Cells = {}
        for part, text in zip_longest(parts, row.cells, fillvalue=""):
            cells.setdefault(part, []).append(text)
        self._meanings.row = place_of(sheet, row.number)
        entry = Entry(sheet, row.number, Proposal(""), number=_first(cells, "producer-number"))
        if self.describing:
            self._describe(entry, cells)
        self._identify(entry, cells)
        self._classify(entry, cells)
        reasons: list[str] = []
        for part in cells:
            try:
                if part.startswith(FIELD):
                    self._fill_field(entry, part, cells[part])
                elif part != IGNORE and any(cells[part]):
                    self._fill(entry, part, cells)
            except ValidationError as error:
                reasons += error.messages
        if reasons:
            raise ValidationError(list(dict.fromkeys(reasons)))
        entry.left_out += _unread(entry, cells)
        if not entry.proposal.url and not entry.number:
            entry.rest = frozenset(map(folded, filter(None, cells.get(IGNORE, []))))
        return entry

    def _describe(self, entry: Entry, cells: Cells) -> None:
        given = {key: dublin_core.values_in(key, cells.pop(part, [])) for part, key in self.describing.items()}
        entry.elements = {key: values for key, values in given.items() if values}

    def _identify(self, entry: Entry, cells: Cells) -> None:
        proposal = entry.proposal
        urls = [url for text in cells.get("url", []) for url in addresses_in(text)]
        entry.other_sites = [url for text in cells.get("other-site", []) for url in addresses_in(text)]
        seeds = [seed for text in cells.get("seeds", []) for seed in seeds_in(text)]
        if seeds or len(urls) > 1:
            by_key = {seed_key(seed.url): seed for seed in (*(Seed(url=url) for url in urls), *seeds)}
            if len(by_key) > MAX_SEEDS:
                raise ValidationError(_("A site has at most %(most)d seeds.") % {"most": MAX_SEEDS})
            for key, seed in by_key.items():
                seed.key = key
            proposal.seeds = list(by_key.values())
            urls = [proposal.seeds[0].url]
        if not urls and entry.other_sites:
            urls = [entry.other_sites.pop(0)]
        proposal.url = urls[0] if urls else ""
        names = (tidy(_first(cells, part)) for part in ("name", "first-name") if part in cells)
        proposal.name = ", ".join(name for name in names if name and (entry.number or not says_nothing(name)))
        if entry.elements and "name" not in cells and not self.is_stored(proposal.key):
            proposal.name = entry.maker_name
        if len(proposal.name) > MAX_NAME:
            raise ValidationError(_("The name is longer than %(limit)d characters.") % {"limit": MAX_NAME})
        if proposal.url or (entry.number and proposal.name):
            return
        if not proposal.name:
            text = _first(cells, "url")
            raise ValidationError(_("“%s” is not a web address.") % text if text else _("The row has no web address."))
        is_sentence = len(proposal.name.split()) >= _SENTENCE_WORDS and proposal.name.endswith((".", "!", "?"))
        if is_sentence or _NOT_A_NAME.fullmatch(proposal.name):
            message = _("The row has no web address, and “%s” is not a producer's name.")
            raise ValidationError(message % shown(proposal.name))

    def _classify(self, entry: Entry, cells: Cells) -> None:
        text = _first(cells, "type")
        named = self._meanings.producer_type(text) if text else None
        entry.proposal.producer_type = named or self.stored_type(entry.proposal.key) or self._default_type

    def _fill_field(self, entry: Entry, part: str, texts: list[str]) -> None:
        text = "; ".join(dict.fromkeys(filter(None, texts)))
        if not text:
            return
        kind = entry.proposal.producer_type
        own = self._meanings.fields[part].get(kind.pk if kind else 0)
        if not own:
            self.unplaced[part] += 1
            if not says_nothing(text):
                details = {"field": self._meanings.label_of(part), "text": shown(text)}
                entry.left_out.append(_("%(field)s “%(text)s” needs a producer type that has this field.") % details)
            if fact := self._meanings.fact(part, text):
                entry.facts[part] = fact
        elif values := self._meanings.values(part, own, text):
            entry.proposal.values[own] = values
            if own.about == Field.About.PRODUCER:
                entry.facts[part] = fact_of(*map(str, values))

    def _fill(self, entry: Entry, part: str, cells: Cells) -> None:
        proposal = entry.proposal
        match part:
            case "reason" | "notes":
                text = "\n".join(filter(None, cells[part]))
                setattr(proposal, part, text)
                if len(text) > MAX_NOTES:
                    raise ValidationError(_("A note or a reason has at most %s characters.") % f"{MAX_NOTES:,}")
            case "tags":
                proposal.tags = clean_tags(cells[part])
            case "frequency":
                proposal.bucket = self._meanings.bucket(_first(cells, part))
            case "scope" | "profile":
                details = _first(cells, "profile")
                start = self._profile_in(details) if details else self.usual_profile(proposal.producer_type)
                shape = self._shape(entry, cells)
                if shape or details:
                    proposal.profile = replace(start or Profile(), **(shape or {}))
                    entry.shape = None if details else shape
            case "priority":
                entry.priority = _answer(PRIORITIES, _first(cells, part), _("High priority is yes or no, not “%s”."))
                proposal.high_priority = bool(entry.priority)
            case "status":
                message = _("A site is active or inactive, not “%s”.")
                entry.active = _answer(STATUSES, _first(cells, part), message) is not False
            case "access" | "private":
                is_private, doubts = seed_reports.read_privacy(part, cells[part])
                entry.is_private |= is_private
                entry.left_out += doubts
            case _ if part in contacts.PARTS and not proposal.contacts:
                proposal.contacts = contacts.contacts_in(cells, self._source)

    def _shape(self, entry: Entry, cells: Cells) -> dict[str, Any] | None:
        text = _first(cells, "scope")
        shape = self._meanings.shape(text)
        entry.has_seed_type = is_seed_type(text)
        if shape and entry.has_seed_type and entry.proposal.url and shape["scope"] == "directory":
            shape, lost = seed_reports.standard_scope(shape, _first(cells, "url"), entry.proposal.url)
            if lost and lost not in entry.left_out:
                entry.left_out.append(lost)
        return shape


def _unread(entry: Entry, cells: Cells) -> Iterator[str]:
    """Yield a sentence for each cell that a column was meant to take, but that has no place."""
    for part in _SINGLE:
        for text in list(dict.fromkeys(filter(None, cells.get(part, []))))[1:]:
            details = {"label": PARTS[part].label, "text": shown(text)}
            yield _("“%(text)s” is in a second column for “%(label)s”.") % details
    if not entry.proposal.contacts:
        for text in cells.get("contact", []) + cells.get("contact-name", []):
            if not says_nothing(text):
                yield _("The contact “%s” has no address or number.") % shown(text)


def _first(cells: Cells, part: str) -> str:
    return next(filter(None, cells[part]), "") if part in cells else ""


def _answer(answers: dict[str, bool], text: str, message: str) -> bool | None:
    if folded(text) not in answers and not says_nothing(text):
        raise ValidationError(message % shown(text))
    return answers.get(folded(text))
