"""What a URL has in common with others: its shape, its family, and any hint that it is another view of a page."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote_plus

_HINT = re.compile(
    r"[/?&;=_](print(?:able|er|view|thread|page)?|(?:new)?reply(?:to(?:com)?)?|quote|(?:sort|order)(?:_?by)?|share"
    r"|e?mail(?:to)?|send(?:thread|topic)|log_?in|sign_?in|register|posting|subscribe|report|highlight|hilit"
    r"|export|ical|edit|diff|oldid|add[-_]to[-_]cart)(?=[/?&;=.]|$)",
    re.IGNORECASE,
)
_DATED = re.compile(r"calend|kalend|agenda|event|month|week|year|date|day|(19|20)\d\d[-/]\d\d?\b", re.IGNORECASE)
_WORD = re.compile(r"(?<![^\W_])[^\W\d_]++(?!\d)")
_DIGIT = re.compile(r"\d")
_SEPARATOR = re.compile("[&;]")
# One script often serves a whole site, and these parameters choose the kind of page.
_ROUTING = {"action", "act", "do", "view", "task", "mode", "format", "option", "op", "module", "mod", "controller"}
_NUMBERED, _SLUG = r"[^/?]*\d[^/?]*", "[^/?]+"


class Address(NamedTuple):
    url: str
    host: str
    path: tuple[str, ...]  # with a pattern for each segment that varies from page to page
    parameters: tuple[str, ...]  # their names, and the values of those in _ROUTING
    hint: str

    @staticmethod
    @lru_cache(2048)
    def of(url: str) -> "Address":
        location, _, query = url.partition("?")
        _, _, host, *segments = location.split("/")
        parameters = tuple(dict.fromkeys(map(_parameter, _SEPARATOR.split(query)))) if query else ()
        return Address(url, host, tuple(map(_segment, segments)), parameters, hint_in(url))

    @property
    def shape(self) -> int:
        return hash((self.host, self.path, self.parameters))

    @property
    def family(self) -> int:
        """Return a key wider than the shape: one script with any parameters, or all that lies in one top folder."""
        return hash((self.host, "?", self.path) if self.parameters else (self.host, "/", self.path[:-1][:1]))

    @property
    def view(self) -> int:
        return hash((self.host, self.hint, self.parameters))

    @property
    def is_dated(self) -> bool:
        return bool(_DATED.search(self.url.split("/", 3)[3]))

    @property
    def is_numbered(self) -> bool:
        return bool(_DIGIT.search(self.url.split("/", 3)[3]))

    def refines(self, via: str) -> bool:
        """Return whether this is the list at `via` with one more filter, such as &colour=red."""
        location, _, query = self.url.partition("?")
        earlier_location, _, earlier_query = via.partition("?")
        if not earlier_query or location != earlier_location:
            return False
        changed = set(query.split("&")) - set(earlier_query.split("&"))
        return "&" in query and not any(_DIGIT.search(unquote_plus(part.partition("=")[2])) for part in changed)

    def shape_pattern(self) -> str:
        names = (_escaped(name) if "=" in name else f"{_escaped(name)}[^&;]*" for name in self.parameters)
        query = r"\?" + "[&;]".join(f"({name}[&;])*{name}" if self._repeats else name for name in names)
        return f"{self._start(self.path)}{query if self.parameters else ''}$"

    def family_pattern(self) -> str:
        if self.parameters:
            return self._start(self.path) + r"\?" + "[^&]*&" * min(self.url.count("&"), 3)
        top = self.path[:-1][:1]
        return f"{self._start(top)}(/[^/?]*){{{len(self.path) - len(top)},}}$"

    def view_pattern(self) -> str:
        return f"(?i)^https?://{_escaped(self.host)}(/.*)?[/?&;=_]{self.hint}([/?&;=.]|$)"

    @property
    def _repeats(self) -> bool:
        return len(_SEPARATOR.split(self.url.partition("?")[2])) > len(self.parameters)

    def _start(self, path: tuple[str, ...]) -> str:
        parts = (part if part in (_NUMBERED, _SLUG) else _escaped(part) for part in (self.host, *path))
        return "^https?://" + "/".join(parts)


@lru_cache(4096)
def hint_in(url: str) -> str:
    """Return a word such as print or reply. It proves nothing, but makes us quicker to judge that a page is not new."""
    found = _HINT.search(url, url.index("/", 8))
    return found[1].lower() if found else ""


def words_in(url: str) -> set[str]:
    return set(_WORD.findall(unquote_plus(url.split("/", 3)[3]).lower()))


def _segment(segment: str) -> str:
    if _DIGIT.search(segment):
        return _NUMBERED
    return _SLUG if segment.count("-") > 1 or len(segment) > 24 else segment


def _parameter(part: str) -> str:
    name, equals, value = part.partition("=")
    if not equals and _DIGIT.search(name):
        return ""
    return part if name.lower() in _ROUTING and value.isalpha() else name


def _escaped(text: str) -> str:
    return re.sub(r"([.?*+^$|(){}\[\]\\])", r"\\\1", text)
