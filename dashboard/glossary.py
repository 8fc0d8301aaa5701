"""The manual's glossary, read so that each staff page can explain the words that it uses."""

import re
from functools import cache
from typing import NamedTuple

from django.conf import settings
from django.utils.safestring import SafeString

from collection.information import as_html

_ENTRY = re.compile(r"^\*\*(.+?)\.\*\* (.+?)(?=\n\n|\Z)", re.MULTILINE | re.DOTALL)
_FURTHER_READING = re.compile(r" ?See \[[^]]+\]\([^)]+\)(,? (and )?\[[^]]+\]\([^)]+\))*\.$")
_LINK = re.compile(r"\[([^]]+)\]\([^)]+\)")
_NOT_READ = re.compile(r"<(script|textarea|select|nav)\b.*?</\1>|<[^>]*>", re.DOTALL)
_WORD = re.compile(r"[a-z0-9]+(?:[-.][a-z0-9]+)*")
_LONGEST_TERM = 3  # words
_IRREGULAR = {"withhold": "withheld", "withdraw": "withdrawn", "nomination": "nominated"}
# A newcomer can guess these, so they are explained after the rest.
_EVERYDAY = {
    *("Administrator", "Alert", "Collection", "Contact", "Curator", "Domain", "Draft", "Index", "Open", "Owner"),
    *("Publish", "Reader", "Record", "Role", "Site", "Source", "Staff", "Store", "Suggestion", "Tag", "Term"),
    *("Today", "URL"),
}


class Entry(NamedTuple):
    term: str
    meaning: SafeString


@cache
def entries() -> list[Entry]:
    found = _ENTRY.findall(settings.GLOSSARY.read_text(encoding="utf-8"))
    return [Entry(term, as_html(_without_links(" ".join(text.split())))) for term, text in found]


def entries_used_in(markup: str) -> list[Entry]:
    """Return the entries for the words in a page's text, as they are first met, but everyday words last."""
    words = _WORD.findall(_NOT_READ.sub(" ", markup).lower())
    by_spelling = _by_spelling()
    first_words = _first_words()
    used: dict[Entry, None] = {}
    read_until = 0
    for start, word in enumerate(words):
        if start < read_until or word not in first_words:
            continue
        for length in range(_LONGEST_TERM, 0, -1):
            entry = by_spelling.get(" ".join(words[start : start + length]))
            if entry:
                used[entry] = None
                read_until = start + length
                break
    return sorted(used, key=lambda entry: entry.term in _EVERYDAY)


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


@cache
def _first_words() -> frozenset[str]:
    return frozenset(spelling.partition(" ")[0] for spelling in _by_spelling())
