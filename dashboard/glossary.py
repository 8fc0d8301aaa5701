"""The manual's glossary, read so that each staff page can explain the words that it uses."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from django.conf import settings
from django.utils.safestring import SafeString

from collection.information import as_html

_ENTRY = re.compile(r"^\*\*(.+?)\.\*\* (.+?)(?=\n\n|\Z)", re.MULTILINE | re.DOTALL)
_FURTHER_READING = re.compile(r" ?See \[[^]]+\]\([^)]+\)(,? (and )?\[[^]]+\]\([^)]+\))*\.$")
_LINK = re.compile(r"\[([^]]+)\]\([^)]+\)")
_WORD = re.compile(r"[a-z0-9]+(?:[-.][a-z0-9]+)*", re.IGNORECASE)
_LONGEST_TERM = 3  # words
_IRREGULAR = {"withhold": "withheld", "withdraw": "withdrawn", "nomination": "nominated"}
# A newcomer can guess these, or they often have their ordinary sense. They are not underlined, and come last.
_EVERYDAY = {
    *("Administrator", "Alert", "Collection", "Contact", "Curator", "Domain", "Draft", "Index", "Open", "Owner"),
    *("Publish", "Reader", "Record", "Role", "Site", "Source", "Staff", "Store", "Suggestion", "Tag", "Term"),
    *("Today", "URL", "API", "Archive now", "Audit log", "Feed", "Field", "Home", "Merge", "Timeline"),
    *("Finding aid", "Geographic coverage", "Sign-in"),
}


class Entry(NamedTuple):
    term: str
    meaning: SafeString


class Use(NamedTuple):
    entry: Entry
    text: str  # in which its word stands, from `start` to `end`
    start: int
    end: int

    @property
    def is_everyday(self) -> bool:
        return self.entry.term in _EVERYDAY


@cache
def entries() -> list[Entry]:
    found = _ENTRY.findall(settings.GLOSSARY.read_text(encoding="utf-8"))
    return [Entry(term, as_html(_without_links(" ".join(text.split())))) for term, text in found]


def uses_in(texts: Iterable[str]) -> list[Use]:
    """Return the first use of each entry in these texts, in their order, but everyday words last."""
    first: dict[Entry, Use] = {}
    for text in texts:
        for use in _uses_in(text):
            first.setdefault(use.entry, use)
    return sorted(first.values(), key=lambda use: use.is_everyday)


def _uses_in(text: str) -> Iterator[Use]:
    words = list(_WORD.finditer(text))
    start = 0
    while start < len(words):
        for length in range(_LONGEST_TERM, 0, -1):
            run = words[start : start + length]
            entry = _by_spelling().get(" ".join(word[0].lower() for word in run))
            if entry:
                yield Use(entry, text, run[0].start(), run[-1].end())
                break
        start += length


def _without_links(text: str) -> str:
    """The manual is not served, so its links would lead nowhere."""
    return _LINK.sub(r"\1", _FURTHER_READING.sub("", text))


@cache
def _by_spelling() -> dict[str, Entry]:
    exact = {}
    inflected = {}
    for entry in entries():
        for name in re.findall(r"[^,()]+", entry.term.lower()):  # "CDX, CDXJ" and "Quality assurance (QA)" have two
            spelling = " ".join(_WORD.findall(name))
            exact[spelling] = entry
            # “Stored” and “opening” have nothing to do with the entries Store and Open.
            forms = [spelling + "s"] if entry.term in _EVERYDAY - {"Publish"} else _inflections(spelling)
            inflected.update(dict.fromkeys(forms, entry))
    return inflected | exact


def _inflections(word: str) -> list[str]:
    stem = word.removesuffix("e")
    plural = word[:-1] + "ies" if re.search("[^aeiou]y$", word) else word + "s"
    return [plural, word + "es", stem + "ed", stem + "ing", _IRREGULAR.get(word, word)]
