"""Reading the operators of a search. Both searches share them, and each says what a term means to it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, NoReturn, TypeVar

from django.core.exceptions import ValidationError
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from catalog.fulltext.words import WORD, tidy

MAX_CHARACTERS = 1000
MAX_DEPTH = 10  # of brackets
MAX_SITES = 10
SITE = "site"
TITLE = "title"

_FIELDS = {"site": SITE, "title": TITLE, "intitle": TITLE}
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_AS_TYPED = _FULL_WIDTH | str.maketrans(dict.fromkeys("“”„‟«»「」『』｢｣〝〞〟″", '"'))
_IN_HEBREW_WORD = re.compile('(?<=[א-ת])"(?=[א-ת])')  # where it marks an abbreviation
_TOKEN = re.compile(
    r"""(?P<open>\() | (?P<close>\))
    | (?P<operator>(?:OR|AND|NOT)(?![^\s()"]))
    | (?P<minus>[-‐‑−‒–—―](?=[^\s)]))
    | \+?(?P<field>[A-Za-z]+):(?=[^\s/]) | (?P<empty_field>(?i:site|title)):(?!\S)
    | "(?P<quoted>[^"]*)"(?P<suffix>[*~^]?)
    | ['‘‚](?P<single>\w[^"]*?)['’‘](?![^\s)])
    | (?P<bare>[^\s()"](?:[^\s()"]|\([^\s()"]*\))*)
    | (?P<stray>")""",
    re.VERBOSE,
)
_VALUE = re.compile(r'(?P<bare>[^\s()"]+)')  # of site:, where a colon or a minus is no operator
# What other search engines read as an operator.
_FOREIGN = re.compile(r"\|\|?|&&|(NEAR|AROUND|ADJ)([/(]?\d+\)?)?|[!~]\w.*|\w+(~[\d.]*|\^[\d.]+)|\w+\?\w+|\w+\|[\w|]+")
_JOINED_OPERATOR = re.compile(r"[,;+](-[^\W\d]|(site|title):)", re.IGNORECASE)

T = TypeVar("T")


class Term(NamedTuple):
    text: str
    field: str = ""
    is_quoted: bool = False
    is_prefix: bool = False


@dataclass
class Meaning(Generic[T]):
    """How a search builds its query from the parts. `term` may raise ValidationError."""

    term: Callable[[Term], T]
    negated: Callable[[T], T]
    all_of: Callable[[list[T]], T]
    any_of: Callable[[list[T]], T]


def read(text: str, meaning: Meaning[T]) -> T | None:
    """Return the query for the text, or None if it is blank. Raise ValidationError if it cannot be read."""
    if len(text) > MAX_CHARACTERS:
        refuse(_("A search can have up to %(most)d characters."), most=MAX_CHARACTERS)
    text = _IN_HEBREW_WORD.sub("״", tidy(text).translate(_AS_TYPED))
    if not text:
        return None
    tokens = _tokens(text)
    if not tokens:
        refuse(_("Only letters and digits are searched, and this has none."))
    reader = _Reader(tokens, meaning)
    query = reader.sequence("", 0)
    if reader.next_kind:
        refuse(_("A bracket is closed that was not opened."))
    return query


def refuse(message: str, **values: object) -> NoReturn:
    """Raise ValidationError. What it quotes from the search is cut short."""
    short = {name: Truncator(value).chars(40) if isinstance(value, str) else value for name, value in values.items()}
    raise ValidationError(message % short)


class _Token(NamedTuple):
    kind: str  # a bracket, OR, AND, NOT, field or term
    term: Term = Term("")


def _tokens(text: str) -> list[_Token]:
    tokens: list[_Token] = []
    is_attached = False  # to a minus or a field, which must not pass to a later word
    match = _TOKEN.search(text)
    while match:
        token = _token(match)
        if token.kind != "term" or WORD.search(token.term.text):
            tokens.append(token)
        elif is_attached or token.term.is_quoted or token.term.is_prefix:
            refuse(_("Only letters and digits are searched, and “%(text)s” has none."), text=match[0])
        is_attached = match.lastgroup in ("minus", "field")
        value = _VALUE.match(text, match.end()) if token == _Token("field", Term("", SITE)) else None
        match = value or _TOKEN.search(text, match.end())
    return tokens


def _token(match: re.Match[str]) -> _Token:
    kind = match.lastgroup
    if match.re is _VALUE:
        return _Token("term", Term(match[0]))
    if kind in ("open", "close", "operator"):
        return _Token(match[0])
    if kind == "minus":
        return _Token("NOT")
    if kind == "stray":
        refuse(_("A quotation mark is not closed. Add the second one, or take it out."))
    if kind == "empty_field":
        refuse(_("Put a word straight after “%(text)s”, with no space."), text=match[0])
    if kind == "field":
        if match["field"].lower() not in _FIELDS:
            message = _("“%(text)s” is not an operator here: only site: and title: are. To find it, put it in quotes.")
            refuse(message, text=match[0])
        return _Token("field", Term("", _FIELDS[match["field"].lower()]))
    if kind == "single":
        return _Token("term", _quoted(match["single"], ""))
    return _Token("term", _bare(match[0]) if kind == "bare" else _quoted(match["quoted"], match["suffix"]))


def _bare(text: str) -> Term:
    if text == "-":
        refuse(_("A minus must touch the word that it leaves out, as in -tax. If it is only a dash, take it out."))
    if _FOREIGN.fullmatch(text):
        message = _("“%(text)s” is not an operator here. Use OR, a minus or a final *, or put the words in quotes.")
        refuse(message, text=text)
    if _JOINED_OPERATOR.search(text):
        refuse(_("In “%(text)s”, put a space before the minus, site: or title:."), text=text)
    start = text.removesuffix("*")
    if "*" in start or (start != text and not WORD.search(start[-1:]) and start[-1:].isascii()):
        refuse(_("A * can only end a word, as in elect*."))
    return Term(start, is_prefix=start != text)


def _quoted(text: str, suffix: str) -> Term:
    if suffix or "*" in text:
        refuse(_("Words in quotes are found exactly, so “%(text)s” cannot be used there."), text=suffix or "*")
    return Term(text, is_quoted=True)


class _Reader(Generic[T]):
    """Reads tokens from left to right. OR binds more tightly than a space or AND, as in the large search engines."""

    def __init__(self, tokens: list[_Token], meaning: Meaning[T]) -> None:
        self._left = tokens[::-1]
        self._meaning = meaning
        self._sites = 0

    @property
    def next_kind(self) -> str:
        return self._left[-1].kind if self._left else ""

    def sequence(self, field: str, depth: int) -> T:
        parts = [self._choice(field, depth, "")]
        while self.next_kind not in ("", ")"):
            parts.append(self._choice(field, depth, "AND" if self._skip("AND") else ""))
        return self._meaning.all_of(parts) if len(parts) > 1 else parts[0]

    def _choice(self, field: str, depth: int, after: str) -> T:
        parts = [self._signed(field, depth, after)]
        while self._skip("OR"):
            parts.append(self._signed(field, depth, "OR"))
        return self._meaning.any_of(parts) if len(parts) > 1 else parts[0]

    def _signed(self, field: str, depth: int, after: str) -> T:
        if self._skip("NOT"):
            return self._meaning.negated(self._single(field, depth, "NOT"))
        return self._single(field, depth, after)

    def _single(self, field: str, depth: int, after: str) -> T:
        if self.next_kind == "field":
            if field:
                refuse(_("One of site: and title: cannot stand inside another."))
            field = self._left.pop().term.field
            return self._single(field, depth, f"{field}:")
        if self.next_kind == "term":
            return self._term(self._left.pop().term._replace(field=field))
        if not self._skip("("):
            self._refuse_gap(after, depth)
        if depth == MAX_DEPTH:
            refuse(_("Brackets can be up to %(most)d deep."), most=MAX_DEPTH)
        inner = self.sequence(field, depth + 1)
        if not self._skip(")"):
            refuse(_("A bracket is not closed."))
        return inner

    def _term(self, term: Term) -> T:
        self._sites += term.field == SITE
        if self._sites > MAX_SITES:
            refuse(_("A search can name up to %(most)d sites."), most=MAX_SITES)
        return self._meaning.term(term)

    def _refuse_gap(self, after: str, depth: int) -> NoReturn:
        """Say why there is no term where one is needed."""
        operator = self.next_kind if self.next_kind in ("OR", "AND") and not after else after
        if operator in ("OR", "AND"):
            message = _("%(text)s needs a word on each side. To find the word itself, put it in quotes.")
            refuse(message, text=operator)
        if operator == "NOT":
            refuse(_("A minus or NOT must be followed by the word to leave out."))
        if operator:
            refuse(_("Put a word straight after “%(text)s”, with no space."), text=operator)
        if not self.next_kind:
            refuse(_("A bracket is not closed."))
        if depth:
            refuse(_("There are no words between the brackets."))
        refuse(_("A bracket is closed that was not opened."))

    def _skip(self, kind: str) -> bool:
        is_next = self.next_kind == kind
        if is_next:
            self._left.pop()
        return is_next
