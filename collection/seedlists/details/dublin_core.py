"""Dublin Core in a list: the headings that name an element, and the values in its cells."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from collection.models.descriptions import ELEMENTS, OWN_FIELD, Elements
from collection.seedlists.cells import says_nothing, tidy
from core.text import folded

DC = "dc:"  # begins the name of a part, such as dc:title
RECORD_FIELD = "record-field"  # the part of a column that becomes a field of the record, under its own heading

_PREFIX = re.compile(r"(https?://purl\.org/dc/(elements/1\.1|terms)/|(dcterms|dct|dce|dc|dublin ?core)[\s.:_-]+)")
_NUMBER_OR_LANGUAGE = re.compile(r"(\[[^\]]*\]|@[a-z_-]+|\(s\)|[\s._#(-]*\d+\)?)+$")
_QUALIFIER = re.compile(r"[.:]")
_TERMS = {name: name for name in ELEMENTS} | {f"{name}s": name for name in ELEMENTS} | {"abstract": "description"}
_TERMS |= {"alternativetitle": "alternative", "titlealternative": "alternative", "contributorauthor": "creator"}
# DCMI's narrower terms. Without a prefix, these words often mean something else.
_REFINEMENTS = {
    "coverage": "spatial",
    "date": "created issued modified available valid datecopyrighted",
    "description": "tableofcontents",
    "format": "extent medium",
    "relation": "ispartof haspart isversionof hasversion references isreferencedby replaces isreplacedby",
    "rights": "license rightsholder accessrights",
}
_PREFIXED_TERMS = _TERMS | {term: name for name, terms in _REFINEMENTS.items() for term in terms.split()}
_PREFIXED_TERMS |= {"temporal": "period", "coveragetemporal": "period"}
_STAFF_ONLY = "descriptionprovenance"  # repositories keep depositors' addresses in it

# A title or a sentence may hold a semicolon or a bar, and a name or a subject a comma.
_BETWEEN_TEXTS = re.compile(r"\|\|")
_BETWEEN_ITEMS = re.compile(r"[;|\n]")
_SEPARATORS = dict.fromkeys(("creator", "contributor", "subject", "coverage", "period", "type"), _BETWEEN_ITEMS)
_SEPARATORS |= dict.fromkeys(("identifier", "relation", "source"), re.compile(r";\s|[|\n]"))
_SEPARATORS["language"] = re.compile(r"[;|\n,/]")


class Heading(NamedTuple):
    element: str
    is_prefixed: bool  # as dc:title is, and so beyond doubt


@lru_cache(4096)
def element_named(text: str) -> Heading | None:
    """Return the element that a heading names, such as Subject, Subject 2, dc.subject.lcsh or dcterms:subject."""
    if len(text) > 80:
        return None
    words = _NUMBER_OR_LANGUAGE.sub("", folded(text))
    prefix = _PREFIX.match(words)
    words = words[prefix.end() :] if prefix else words
    key = re.sub(r"[\W_]+", "", words)
    if not prefix:
        return Heading(_TERMS[key], False) if key in _TERMS and key not in ("alternative", "period") else None
    element = _PREFIXED_TERMS.get(key) or _TERMS.get(_QUALIFIER.split(words)[0])
    return Heading(element, True) if element and key != _STAFF_ONLY else None


def is_prefixed(text: str) -> bool:
    heading = element_named(text)
    return bool(heading and heading.is_prefixed)


def key_of(part: str) -> str:
    """Return the key under which a column's values are stored, or "" if the column describes nothing."""
    if part.startswith(RECORD_FIELD):
        return OWN_FIELD + part.removeprefix(RECORD_FIELD)
    return part.removeprefix(DC) if part.startswith(DC) else ""


def values_in(key: str, cells: Iterable[str]) -> list[str]:
    """Return the values in an element's cells, each once."""
    separator = _SEPARATORS.get(key, _BETWEEN_TEXTS)
    pieces = (piece for cell in cells for piece in separator.split(cell))
    keeps_lines = key in ("description", "rights")
    texts = (piece.replace("\r\n", "\n").strip() if keeps_lines else tidy(piece) for piece in pieces)
    return list(dict.fromkeys(text for text in texts if not says_nothing(text) or (key, text) == ("language", "no")))


def joined(first: Elements, more: Elements) -> Elements:
    return {key: list(dict.fromkeys([*first.get(key, []), *more.get(key, [])])) for key in first | more}
